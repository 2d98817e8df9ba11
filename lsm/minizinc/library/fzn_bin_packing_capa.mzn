include "lsm_load.mzn";

predicate fzn_bin_packing_capa(array[int] of int: c, array[int] of var int: bin, array[int] of int: w) =
  forall(b in bin)(b in index_set(c)) /\ forall(b in index_set(c))(lsm_load_of(bin, w, b) <= c[b]);
