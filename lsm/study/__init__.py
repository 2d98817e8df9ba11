"""What a model compiles to, how methods compare on it, and their exact chains on a small one."""
