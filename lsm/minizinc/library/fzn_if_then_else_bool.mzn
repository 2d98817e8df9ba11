predicate fzn_if_then_else_bool(array[int] of var bool: c, array[int] of bool: x, var bool: y) =
  y = exists(i in index_set(c))(c[i] /\ x[i] /\ forall(j in index_set(c) where j < i)(not c[j]));
