predicate lsm_subcircuit(array[int] of var int: x, int: first);

predicate fzn_subcircuit(array[int] of var int: x) = length(x) = 0 \/ lsm_subcircuit(x, min(index_set(x)));
