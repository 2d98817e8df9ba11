include "lsm_load.mzn";

predicate fzn_bin_packing(int: c, array[int] of var int: bin, array[int] of int: w) =
  forall(b in dom_array(bin))(lsm_load_of(bin, w, b) <= c);
