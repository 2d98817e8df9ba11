"""Other solvers. Each library is imported on use, in the process that runs it."""
