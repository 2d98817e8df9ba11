"""The subcommands of `lsm`. Heavy modules load inside them, so that help appears at once."""
