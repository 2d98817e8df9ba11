% No two rectangles share any area.
predicate lsm_diffn(
  array[int] of var int: x, array[int] of var int: y, array[int] of var int: dx, array[int] of var int: dy
);

% With `strict`, a rectangle without area must stay out of the others too.
predicate lsm_apart(
  array[int] of var int: x, array[int] of var int: y, array[int] of var int: dx, array[int] of var int: dy,
  bool: strict
) =
  let {
    array[index_set(x)] of int: least = array1d(index_set(x), [min(lb(dx[i]), lb(dy[i])) | i in index_set(x)]);
    set of int: plain = {i | i in index_set(x) where least[i] >= bool2int(strict)};
  } in
  lsm_diffn([x[i] | i in plain], [y[i] | i in plain], [dx[i] | i in plain], [dy[i] | i in plain]) /\
  forall(i, j in index_set(x) where i < j /\ not (i in plain /\ j in plain))(
    (not strict /\ (dx[i] = 0 \/ dx[j] = 0 \/ dy[i] = 0 \/ dy[j] = 0)) \/
    x[i] + dx[i] <= x[j] \/ y[i] + dy[i] <= y[j] \/ x[j] + dx[j] <= x[i] \/ y[j] + dy[j] <= y[i]
  );
