predicate lsm_circuit(array[int] of var int: x, int: first);

predicate fzn_circuit(array[int] of var int: x) = length(x) = 0 \/ lsm_circuit(x, min(index_set(x)));
