% Lexicographic order as a function of the items, where the standard library leaves Booleans to be searched.
predicate lsm_lex(array[int] of var int: x, array[int] of var int: y, bool: if_equal) =
  let {
    int: n = min(length(x), length(y));
    array[1..n + 1] of var bool: rest;
  } in
  rest[1] /\ rest[n + 1] = (length(x) < length(y) \/ (length(x) = length(y) /\ if_equal)) /\
  forall(i in 1..n)(rest[i] = (x[i] < y[i] \/ (x[i] <= y[i] /\ rest[i + 1])));
