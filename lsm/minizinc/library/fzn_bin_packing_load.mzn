include "lsm_load.mzn";

predicate fzn_bin_packing_load(array[int] of var int: load, array[int] of var int: bin, array[int] of int: w) =
  forall(b in bin)(b in index_set(load)) /\ forall(b in index_set(load))(lsm_load(bin, w, b, load[b]));
