"""Well-typed random expressions, grown from templates.

In a template `<int>` is a hole for an expression of that kind, `$i` is a fresh name, and `<int:$i;a[$i]>`
also lets the hole use those integers. The templates keep clear of what the language leaves open: a `real` is
a float in every branch, a `dyadic` is exact wherever rounding would matter, and data alone never makes a
value undefined.
"""

import re

HOLE = re.compile(r"<(\w+)(?::([^>]*))?>")

# `var` stands for an integer variable. The model adds those as it declares them.
LEAVES = {
    "var": [],
    "int": ["<var>", "<var>", "<var>", "<digit>", "(-<count>)"],
    "bool": ["(<var> <comparison> <int>)"],
    "real": ["<dyadic>", "(0.1 * <var>)", "(<var> / 3)", "0.3", "2.5e-1"],
    "dyadic": ["(<var> * 0.25)", "(<var> / 2)", "(<var> - 1.5)"],
    "set": ["{0, 2}", "(1..3)", "{3, -1, 3, 0}", "(0..2 | {4})", "((-1..3) - {1})", "((0..3) & {3, 1, 7})"],
    "list": ["[<var>, <int>]", "[2, 0, 2]", "[<int>, <var>, <int>]"],
    "date": ["(date(2028, 2, 28) + <var>)", 'date("2028-02-29")'],
    "digit": ["0", "1", "2", "3"],
    "count": ["1", "2", "3"],
    "comparison": ["==", "!=", "<", "<=", ">", ">="],
    "quantifier": ["any", "all"],
    "extreme": ["min", "max"],
    "rounding": ["floor", "ceil", "round"],
}

FORMS = {
    "int": [
        "(<int> + <int>)",
        "(<int> - <int> - <int>)",
        "(<int> * <int>)",
        "(<int> + <count> * <int>)",
        "(-<int>)",
        "(<int> // <count>)",
        "(<int> % (-<count>))",
        "(<int> // (1 + abs(<int>)))",
        "(-<var> ** 2)",
        "(<int> % 5 - 2) ** <digit>",
        "2 ** (<int> % 3)",
        "abs(<int>)",
        "<extreme>(<int>, <int>)",
        "<extreme>(<list> + [<int>])",
        "<extreme>([<int:$i> for $i in <set> if <bool:$i>] + [0])",
        "<rounding>(<dyadic>)",
        "round(hypot(<int>, <int>))",
        "<bool>",
        "(<bool> * <int>)",
        "(<int> if <bool> else <int>)",
        "sum(<list>)",
        "sum(<int:$i> for $i in <set>)",
        "sum(<int:$i> for $i in <list> if <bool:$i>)",
        "sum(<bool:$i;$j> for $i in 0..2 for $j in $i..2 if $i != $j)",
        "sum($i * $j for ($i, $j) in pairwise(<list>))",
        "sum(<int:$i> for $i in 1..<int> % 3)",
        "len(<list>)",
        "len(set(<list>))",
        "len(<set>)",
        "[4, -1, 2][<int> % 3]",
        "[[1, 5], [-2, 0]][<int> % 2][<bool>]",
        "[<int>, <int>][<int> % 2]",
        "(<int>, <int>)[1]",
        "sum($i * $j for $i, $j in enumerate(<list>))",
        "sum(<int:$i;$j> for $i, $j in zip(<list>, <list>))",
        "sorted(<list> + [<int>])[0]",
        "sum($i * $j for $i, $j in enumerate(sorted(<list>, key=lambda $k: <int:$k>, reverse=<bool>)))",
        "sum(<int:$r.length;$r.value> for $r in runs(<list>) if <bool:$r.start>)",
        "sum(abs($n - 2) + $w for $w, $n in runs([<bool>, <bool>, <bool>, <bool>]))",
        "(weekday(<date>) + day(<date>))",
        "(<date> - <date>)",
        "(year(<date>) - 2028 + month(<date>) + week(<date>))",
        "sum($i * $j for $i, $j in enumerate(reversed(<list>), start=<digit>))",
        "sum(<int:$i> for $i in range(<digit>, <int> % 6, <count>))",
        'sum(<int:$i> for $i in range(3) if str($i) != "<digit>")',
    ],
    "bool": [
        *["(<int> <comparison> <int>)"] * 4,
        "(<int> <comparison> <int> <comparison> <int>)",
        "(<real> <comparison> <real>)",
        "(<real> <comparison> <int>)",
        "(<bool> == <bool>)",
        "(<bool> != <bool>)",
        "(not <bool>)",
        "(not <bool>)",
        "(<bool> and <bool>)",
        "(<bool> or <bool>)",
        "(not <bool> or <bool> and <bool>)",
        "(<bool> -> <bool>)",
        "(<bool> or <bool> -> <bool> -> <bool>)",
        "(<bool> if <bool> else <bool>)",
        "(<bool> or false)",
        "(true and <bool>)",
        "[<bool>, <bool>][<int> % 2]",
        "<quantifier>([<bool>, <bool>])",
        "<quantifier>(<bool:$i> for $i in <set>)",
        "<quantifier>(<bool:$i> for $i in <list> if <bool:$i>)",
        "(<int> in <set>)",
        "(<int> not in <list>)",
        "((<int>, <int>) == (<int>, <int>))",
        "((<var>, <int>) in {(0, 1), (1, 1), (2, 0)})",
        "(<date> <comparison> <date>)",
        "(<date> in (<date>..date(2028, 3, 2) step 2))",
        "all($r.length <comparison> 2 or not $r.inner for $r in runs([<bool>, <bool>, <bool>, <bool>]))",
        "NoOverlap2D([(<int>, 0, 2, <var>), (1, <var>, <int>, 2), (<var>, <var>, 1, 1)])",
        "AllDifferent(<list>)",
        "AllDifferent(<int:$i> for $i in 0..2 if <bool:$i>)",
        "Table([<int>, <int>], [(0, 1), (2, 2), (1, 0)])",
        "Table((<var>, <int>, <var>), [[1, 1, 1], [0, <digit>, 2]])",
    ],
    "real": [
        "(<real> + <real>)",
        "(<real> - <int>)",
        "(<real> * <int>)",
        "(<int> / (0.5 + abs(<real>)))",
        "abs(<real>)",
        "(0.5 * <var>) ** 2",
        "sqrt(abs(<int>))",
        "exp(<int> % 3)",
        "log(1 + abs(<real>))",
        "log(1 + abs(<int>), 2.5)",
        "hypot(<real>, <int>)",
        "<extreme>(<real>, <real>)",
        "(<real> if <bool> else <real>)",
        "(0.1 + sum(<real:$i> for $i in 0..2 if <bool:$i>))",
        "[0.5, -1.25, 0.1][<int> % 3]",
        "<dyadic>",
    ],
    "dyadic": ["(<int> / 4)", "(<int> * -0.5)", "(<dyadic> % 0.75)", "(<dyadic> // 0.5)"],
    "date": ["(<date> - <int> % 9)", "<extreme>(<date>, <date>)", "(<date> if <bool> else <date>)"],
    "set": [
        "(<int> % 3..4 step <count>)",
        "(3..<int> % 3 step -2)",
        "{<int>, <int>}",
        "{<int:$i> for $i in 0..2 if <bool:$i>}",
        "(set(<list>) - {1})",
    ],
    "list": [
        "[<int:$i> for $i in 0..2]",
        "[<int:$i> for $i in 1..3 if <bool:$i>]",
        "(<list> + <list>)",
        "<list>[<int> % 3:]",
        "<list>[:-1]",
        "<list>[::-<count>]",
        "sorted(<list>)",
    ],
}

# Each is undefined for some values of `$v`, a variable, and comes with the guard that makes it safe.
PARTIAL = [
    ("(<int> // $v)", "$v != 0"),
    ("(<int> % ($v - 1))", "$v != 1"),
    ("floor(6 / $v)", "$v != 0"),
    ("[3, 0, 1][$v]", "0 <= $v <= 2"),
    ("[<int>, <int>][$v]", "$v in 0..1"),
    ("floor(sqrt($v))", "$v >= 0"),
    ("ceil(log($v))", "$v > 0"),
    ("position([2, 0, 1], $v)", "$v in {0, 1, 2}"),
    ("<extreme>(<int:$k> for $k in 1..3 if $k <= $v)", "$v >= 1"),
]
GUARDED = [
    ("bool", "({guard} -> {partial} <comparison> <int>)"),
    ("bool", "({guard} and {partial} <comparison> <int>)"),
    ("bool", "(not {guard} or {partial} <comparison> <int>)"),
    ("bool", "all(({guard} if $i == 0 else {partial} > <int>) for $i in 0..1)"),
    ("int", "({partial} if {guard} else <int>)"),
    ("int", "sum({partial} + $i for $i in 0..1 if {guard})"),
]


class Grammar:
    def __init__(self, rng, unguarded=False):
        self.rng = rng
        self.unguarded = unguarded
        self.leaves = {kind: list(templates) for kind, templates in LEAVES.items()}
        self.forms = {kind: list(templates) for kind, templates in FORMS.items()}
        self.partial = list(PARTIAL)
        self.names = 0

    def add_leaves(self, kind, *templates):
        self.leaves.setdefault(kind, []).extend(templates)

    def add_forms(self, kind, *templates):
        # Repeated, or a model's own variables would drown among the general forms.
        self.forms.setdefault(kind, []).extend(templates * 3)

    def fill(self, template, depth=2, bound=()):
        self.names += 1
        if "$v" in template:
            template = template.replace("$v", self.expand("var", 0, ()))
        template = re.sub(r"\$(\w)", rf"\g<1>{self.names}", template)

        def fill_hole(hole):
            kind, extra = hole.groups()
            return self.expand(kind, depth, (*bound, *extra.split(";")) if extra else bound)

        return HOLE.sub(fill_hole, template)

    def expand(self, kind, depth, bound):
        rng = self.rng
        if depth > 0 and kind in self.forms and rng.random() < 0.8:
            return self.fill(self.form(kind), depth - 1, bound)
        if kind == "int" and bound and rng.random() < 0.5:
            return rng.choice(bound)
        return self.fill(rng.choice(self.leaves[kind]), 0, bound)

    def form(self, kind):
        partial, guard = self.rng.choice(self.partial)
        guarded = [template for result, template in GUARDED if result == kind]
        if kind == "int" and self.unguarded and self.rng.random() < 0.2:
            return partial
        if guarded and self.rng.random() < 0.07:
            return self.rng.choice(guarded).format(partial=partial, guard=guard)
        return self.rng.choice(self.forms[kind])
