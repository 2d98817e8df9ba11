"""A solver library that gives Gecode its own global constraints.

The one that comes with Gecode 6.2 is older than MiniZinc 2.6, which ignores much of it and fails on the rest.
With it Gecode would get decompositions, and be a straw man.
"""

import json
import re
import shutil
import subprocess
from pathlib import Path

PREFIX = "native_"  # keeps Gecode's names apart from the standard library's, until the FlatZinc is written
_TYPES = {"I": "array[int] of var int", "B": "array[int] of var bool", "K": "array[int] of int"}
_TYPES |= {"i": "var int", "k": "int", "s": "set of int", "M": "array[int, int] of int"}
_FIRST = "min(index_set({}))"

# For each global its parameters a, b, c..., and Gecode's predicate with its parameters and arguments.
_GLOBALS = {
    "all_different_int": ("I", "all_different_int", "I", "a"),
    "among": ("iIs", "among", "iIs", "a, b, c"),
    "bin_packing_load": ("IIK", "gecode_bin_packing_load", "IIKk", f"a, b, c, {_FIRST.format('a')}"),
    "circuit": ("I", "gecode_circuit", "kI", f"0, [x - {_FIRST.format('a')} | x in a]"),
    "count_eq": ("Iii", "count", "Iii", "a, b, c"),
    "cumulative": ("IIIi", "cumulatives", "IIIi", "a, b, c, d"),
    "diffn": ("IIII", "gecode_nooverlap", "IIII", "a, c, b, d"),
    "disjunctive": ("II", "cumulatives", "IIIi", "a, b, [1 | x in a], 1"),
    "global_cardinality": ("IKI", "gecode_global_cardinality", "IKI", "a, b, c"),
    "global_cardinality_low_up": ("IKKK", "global_cardinality_low_up", "IKKK", "a, b, c, d"),
    "inverse": ("II", "inverse_offsets", "IkIk", f"a, {_FIRST.format('b')}, b, {_FIRST.format('a')}"),
    "lex_less_bool": ("BB", "array_bool_lt", "BB", "a, b"),
    "lex_less_int": ("II", "array_int_lt", "II", "a, b"),
    "lex_lesseq_bool": ("BB", "array_bool_lq", "BB", "a, b"),
    "lex_lesseq_int": ("II", "array_int_lq", "II", "a, b"),
    "nvalue": ("iI", "nvalue", "iI", "a, b"),
    "regular": ("IkkMks", "gecode_regular", "IkkKks", "a, b, c, array1d(d), e, f"),
    "table_int": ("IM", "gecode_table_int", "IK", "a, array1d(b)"),
    "value_precede_int": ("kkI", "gecode_precede", "Ikk", "c, a, b"),
}
_STRICT = """include "fzn_disjunctive.mzn";
predicate fzn_disjunctive_strict(array[int] of var int: s, array[int] of var int: d) =
  if lb_array(d) > 0 then fzn_disjunctive(s, d)
  else forall(i, j in index_set(d) where i < j)(s[i] + d[i] <= s[j] \\/ s[j] + d[j] <= s[i]) endif;
"""


def _parameters(letters: str) -> str:
    return ", ".join(f"{_TYPES[letter]}: {name}" for letter, name in zip(letters, "abcdef", strict=False))


def write_configuration(path: Path) -> None:
    """The solver's configuration, with the library in a folder beside it."""
    folders = json.loads(subprocess.check_output(["minizinc", "--config-dirs"]))
    (library := path.with_suffix("")).mkdir(exist_ok=True)
    for name in ("redefinitions.mzn", "redefinitions-2.0.mzn"):
        shutil.copy(Path(folders["mznStdlibDir"], "gecode", name), library)
    for name, (letters, native, native_letters, arguments) in _GLOBALS.items():
        (library / f"{native}.native.mzn").write_text(
            f"predicate {PREFIX}{native}({_parameters(native_letters)});"
        )
        body = f"predicate fzn_{name}({_parameters(letters)}) = {PREFIX}{native}({arguments});"
        (library / f"fzn_{name}.mzn").write_text(f'include "{native}.native.mzn"; {body}')
    (library / "fzn_disjunctive_strict.mzn").write_text(_STRICT)
    solver = {"id": "bench.gecode", "name": "Gecode", "version": "6", "executable": "fzn-gecode"}
    path.write_text(json.dumps(solver | {"mznlib": str(library.resolve())}))


def rename(fzn: Path) -> None:
    fzn.write_text(re.sub(rf"^(constraint|predicate) {PREFIX}", r"\1 ", fzn.read_text(), flags=re.MULTILINE))
