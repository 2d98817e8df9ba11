% After a symbol that is not allowed, the automaton goes on from the state that this symbol most often leads
% to. So each fault counts once, and what follows it is still judged.
predicate fzn_regular_set(
  array[int] of var int: x, int: Q, set of int: S, array[int, int] of int: d, int: q0, set of int: F
) =
  let {
    array[S] of int: usual = array1d(S, [
      let { array[int] of int: to = [d[q, s] | q in 1..Q where d[q, s] > 0] } in
      if length(to) = 0 then q0 else to[arg_max([count(to, q) | q in to])] endif
      | s in S
    ]);
    array[int] of int: next = [if d[q, s] > 0 then d[q, s] else usual[s] endif | q in 1..Q, s in S];
    array[int] of bool: allowed = [d[q, s] > 0 | q in 1..Q, s in S];
    array[int] of var int: word = array1d(x);
    array[0..length(x)] of var 1..Q: state;
  } in
  state[0] = q0 /\ state[length(x)] in F /\
  forall(i in 1..length(x))(
    let { var 1..length(next): step = (state[i - 1] - 1) * card(S) + word[i] - min(S) + 1 } in
    word[i] in S /\ array_bool_element(step, allowed, true) /\ array_int_element(step, next, state[i])
  );
