% `load` is the weight of the items whose bin is `b`.
predicate lsm_load(array[int] of var int: bin, array[int] of int: w, int: b, var int: load);

function var int: lsm_load_of(array[int] of var int: bin, array[int] of int: w, int: b) :: promise_total =
  let { var 0..sum(w): load; constraint lsm_load(bin, w, b, load) } in load;
