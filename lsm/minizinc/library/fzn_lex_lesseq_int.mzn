include "lsm_lex.mzn";

predicate fzn_lex_lesseq_int(array[int] of var int: x, array[int] of var int: y) =
  lsm_lex(array1d(x), array1d(y), true);
