"""FlatZinc as a model, and lsm as a solver for MiniZinc."""
