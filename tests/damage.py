"""Seeded damage to valid models and data, of the kinds that people and programs really do."""

import io
import json
import re
import zipfile

_TOKEN = re.compile(r'\d+\.\d+|\w+|"[^"\n]*"|\.\.|[<>=!]=|->|\*\*|//|\s+|.', re.DOTALL)
_NUMBERS = [0, 0, 0, 1, 1, 2, 3, -1, -7, 0.5, 1e-12, 10**6, 2**31, 10**15, 2**62, -(2**63), 10**30, 1e300]
_ODDITIES = ["", "nan", "1e999", "-0", "9" * 5000, "٣", "²", "é", "\0", "\r", "\n", '"', "[", "#", "-", "x"]
_KIN = [
    ["<=", ">=", "==", "!=", "<", ">"],
    ["+", "-", "*", "/", "//", "%", "**"],
    ["and", "or", "->"],
    ["sum", "min", "max", "len", "any", "all", "set", "sorted", "AllDifferent"],
    ["abs", "sqrt", "round", "floor", "ceil", "log", "exp"],
    ["cycle", "pairwise", "enumerate", "runs"],
    ["minimize", "maximize"],
    ["constraint", "soft"],
    ["permutation", "list"],
    ["Partition", "Disjoint"],
    ["Tree", "Connected"],
    ["graph", "digraph"],
    ["int", "float"],
]


def reworded(text, random):
    """A model that likely still compiles, but means something else."""
    tokens = _TOKEN.findall(re.sub(r"#.*", "", text))
    options = {at: kin for at, token in enumerate(tokens) for kin in _KIN if token in kin}
    options |= {at: _NUMBERS for at, token in enumerate(tokens) if token[0].isdigit()}
    if options:
        at = random.choice(list(options))
        tokens[at] = str(random.choice(options[at]))
    return "".join(tokens)


def garbled(text, random):
    tokens = _TOKEN.findall(text) or [""]
    if random.random() < 0.2:
        tokens = text.splitlines(keepends=True) or [""]
    at = random.choice([at for at, token in enumerate(tokens) if token != " "] or [0])
    match random.randrange(10):
        case 0:
            del tokens[at : at + random.randint(1, 3)]
        case 1:
            del tokens[at:]
        case 2:
            tokens.insert(at, random.choice(tokens))
        case 3:
            tokens[at] = random.choice(_ODDITIES)
        case 4 | 5:
            alike = [token for token in tokens if token[:1].isalpha() == tokens[at][:1].isalpha()]
            tokens[at] = random.choice(alike)
        case _:
            numbers = [at for at, token in enumerate(tokens) if token[:1].isdigit()]
            tokens[random.choice(numbers or [at])] = str(random.choice(_NUMBERS))
    return "".join(tokens)


def scrambled(content, random):
    """Bytes with a few changed. In a workbook, mostly the text of one of its parts."""
    if content.startswith(b"PK") and zipfile.is_zipfile(io.BytesIO(content)) and random.random() < 0.9:
        return _repacked(content, random)
    if content.startswith(b"\x93NUMPY") and random.random() < 0.5:
        return garbled(content.decode("latin-1"), random).encode("latin-1", "replace")
    at = random.randrange(len(content) + 1)
    return content[:at] + random.choice([b"", random.randbytes(2) + content[at + 2 :]])


def _repacked(content, random):
    packed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(packed, "w") as new:
        victim = random.choice([name for name in old.namelist() if re.search("sheet|Strings|book", name)])
        for name in old.namelist():
            new.writestr(name, garbled(old.read(name).decode(), random) if name == victim else old.read(name))
    return packed.getvalue()


def strained(data, random):
    """JSON data of much the same form, with extreme numbers or sizes."""
    number, size, rate = random.choice(_NUMBERS), random.randrange(4), random.choice([0.1, 0.5, 1])
    change = random.choice([lambda old: number, lambda old: old * number, lambda old: -old, lambda old: 0])
    shrinks = random.random() < 0.3
    victims = list(data) if shrinks or random.random() < 0.2 else random.sample(list(data), min(len(data), 1))

    def visit(value):
        if isinstance(value, list):
            return [visit(item) for item in (value[:size] if shrinks else value)]
        if isinstance(value, dict):
            keys = list(value)[:size] if shrinks and all(map(str.isdigit, value)) else value
            return {key: visit(value[key]) for key in keys}
        return (
            change(value) if type(value) in (int, float) and not shrinks and random.random() < rate else value
        )

    return {name: visit(value) if name in victims else value for name, value in data.items()}


def misshapen(text, random):
    """Valid JSON in which one value is of another kind."""
    holder = [json.loads(text)]
    parent, key = holder, 0
    while isinstance(parent[key], list | dict) and parent[key] and random.random() < 0.85:
        parent = parent[key]
        key = random.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
    others = [None, True, "", "a", "\ud800", "2027-02-30", [], {}, [[]], [None], {"a": 1}, [parent[key]] * 2]
    parent[key] = random.choice(random.choice([others, others, _NUMBERS]))
    return json.dumps(holder[0])
