include "fzn_disjunctive.mzn";

% Only a task that can be empty needs more than the plain constraint.
predicate fzn_disjunctive_strict(array[int] of var int: s, array[int] of var int: d) =
  fzn_disjunctive(s, d) /\
  forall(i, j in index_set(d) where i < j /\ min(lb(d[i]), lb(d[j])) <= 0)(
    s[i] + d[i] <= s[j] \/ s[j] + d[j] <= s[i]
  );
