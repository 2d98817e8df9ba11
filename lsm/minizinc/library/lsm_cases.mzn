% `y` is the first `x` whose `c` holds. The last `c` always does.
predicate lsm_cases(array[int] of var bool: c, array[int] of var int: x, var int: y);
