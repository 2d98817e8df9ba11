predicate lsm_inverse(array[int] of var int: f, array[int] of var int: g, int: f_first, int: g_first);

predicate fzn_inverse(array[int] of var int: f, array[int] of var int: invf) =
  if length(f) != length(invf) then false
  elseif length(f) = 0 then true
  else lsm_inverse(f, invf, min(index_set(f)), min(index_set(invf)))
  endif;
