include "lsm_cases.mzn";

predicate fzn_if_then_else_var_int(array[int] of var bool: c, array[int] of var int: x, var int: y) =
  lsm_cases(c, x, y);
