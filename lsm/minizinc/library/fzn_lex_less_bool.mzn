include "lsm_lex.mzn";

predicate fzn_lex_less_bool(array[int] of var bool: x, array[int] of var bool: y) =
  lsm_lex(array1d(x), array1d(y), false);
