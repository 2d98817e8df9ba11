% These prune a tree search, but only stand in the way of a local one.
predicate symmetry_breaking_constraint(var bool: b) = true;

% These stay, since some models have variables that get their values from nothing else.
predicate redundant_constraint(var bool: b) = b;

% An index is shifted without the annotation `domain`, which would only punch holes that hold anyway.
predicate array_var_bool_element_nonshifted(var int: i, array[int] of var bool: x, var bool: y) =
  array_var_bool_element(i + 1 - min(index_set(x)), array1d(x), y);
predicate array_var_int_element_nonshifted(var int: i, array[int] of var int: x, var int: y) =
  array_var_int_element(i + 1 - min(index_set(x)), array1d(x), y);
predicate array_var_float_element_nonshifted(var int: i, array[int] of var float: x, var float: y) =
  array_var_float_element(i + 1 - min(index_set(x)), array1d(x), y);
predicate array_var_set_element_nonshifted(var int: i, array[int] of var set of int: x, var set of int: y) =
  array_var_set_element(i + 1 - min(index_set(x)), array1d(x), y);
