"""The specialists' models with data of degenerate sizes and numbers, and perhaps further statements."""

from lsm import models

_AMOUNTS = [
    *[range(1, 30)] * 4,
    *([0], [1], [0, 1], [0, 0, 0, 5], range(-9, 10), range(-9, 0)),
    *([1, 2, 10**9], range(10**9, 10**9 + 9), range(10**13), [0, 1, 2**52], [3, 10**16]),
]
_STATEMENTS = [
    "constraint {} <= {}",
    "constraint {} != {}",
    "constraint {} + 1 == {}",
    "soft {} >= {} penalty 7",
    "minimize {} - {}",
    "maximize abs({} - {})",
    "var extra: 0..3  constraint {} + extra >= {}",
]


def odd_instance(random):
    """A model's text and its data."""
    size, few = random.choice([0, 1, 2, 3, 5, 8, 11, 11, 12, 12, 13, 17, 30]), random.choice([1, 1, 2, 3, 5])
    members = range(size)

    def numbers(*shape, amounts=None):
        amounts = amounts or random.choice(_AMOUNTS)
        return (
            [numbers(*shape[1:], amounts=amounts) for _ in range(shape[0])]
            if shape
            else random.choice(amounts)
        )

    def pairs():
        density = random.choice([0, 0.1, 0.3, 1])
        return [(a, b) for b in members for a in range(b) if random.random() < density]

    def network():
        edges = sorted(
            {*pairs(), *((random.randrange(b), b) for b in members[1 : random.choice([-1, 99, 99])])}
        )
        edges += [(0, 0)] * (size > 0 and random.random() < 0.2)
        return {
            "nodes": [*members],
            "edges": [[*e, w] for e, w in zip(edges, numbers(len(edges)), strict=True)],
        }

    name = random.choice(list(_TERMS))
    dist = numbers(size, size)
    if random.random() < 0.5:
        dist = [[dist[min(a, b)][max(a, b)] for b in members] for a in members]
    match name:
        case "tsp":
            data = {"dist": dist}
        case "tsp_points":
            scale = random.choice([1, 1, 1e-9, 0.37])
            data = {axis: [scale * number for number in numbers(size)] for axis in "xy"}
        case "cvrp" | "vrptw":
            data = {
                "depot": 0,
                "dist": dist,
                "demand": numbers(size),
                "capacity": 5 * numbers(),
                "vehicles": few,
            }
            if name == "vrptw":
                ready, slack = numbers(size), random.choice([0, 50, 10**4, 10**14])
                due = [max(0, time) + abs(max(dist[0])) + slack for time in ready]
                data |= {"ready": ready, "due": due, "service": numbers(size)}
        case "steiner":
            data = {"G": network(), "terminals": random.sample(members, random.randint(0, size))}
        case "bounded_tree":
            data = {"G": network(), "ports": few}
        case "districts":
            data = {"G": network(), "k": few, "population": numbers(size)}
        case "jobshop":
            machine = numbers(size, few, amounts=range(few))
            data = {"jobs": size, "machines": few, "machine": machine, "duration": numbers(size, few)}
        case "flexible_jobshop":
            data = {"jobs": size, "steps": 2, "machines": few, "duration": numbers(size, 2, few)}
        case "flowshop":
            data = {"jobs": size, "machines": few, "duration": numbers(size, few)}
        case "rcpsp":
            use, arcs = numbers(size, few), pairs()
            capacity = [
                abs(max(column)) * random.choice([0, 1, 1, 1, 2]) for column in zip(*use, strict=True)
            ]
            successors = [[b for a, b in arcs if a == task] for task in members]
            data = {"duration": numbers(size), "use": use, "capacity": capacity, "successors": successors}

    text = models.source(name)
    if name in _RESPELLINGS and random.random() < 0.5:
        text = text.replace(*random.choice(_RESPELLINGS[name]))
    for statement in random.sample(_STATEMENTS, random.choice([0, 0, 1, 2]) if size > 2 else 0):
        terms = (random.choice(_TERMS[name]).format(random.randrange(1, size)) for _ in range(2))
        text += "\n" + statement.format(*terms)
    return text, data


_OF_TOURS = ["tour[{}]", "position(tour, {})", "{}"]
_OF_ROUTES = ["len(route[1])", "({} in route[1])", "route[vehicles][0]", "{}"]
_OF_TREES = ["degree(G, link, {})", "sum(link)", "2"]
_TERMS = {
    "tsp": _OF_TOURS,
    "tsp_points": _OF_TOURS,
    "cvrp": _OF_ROUTES,
    "vrptw": [*_OF_ROUTES, "start[{}]"],
    "steiner": [*_OF_TREES, "used[{}]"],
    "bounded_tree": _OF_TREES,
    "districts": ["district[{}]", "1"],
    "jobshop": ["start[{}, 1]", "finish[{}, machines]", "{}"],
    "flexible_jobshop": ["start[{}, 1]", "machine[{}, 2]", "{}"],
    "flowshop": ["order[{}]", "done[{}, 1]", "done[position(order, {}), machines]", "{}"],
    "rcpsp": ["start[{}]", "{}"],
}
_RESPELLINGS = {
    "tsp": [("cycle", "pairwise"), ("minimize", "maximize"), ("sum(dist", "sum(0.1 * dist")],
    "tsp_points": [("cycle", "pairwise"), ("minimize", "maximize"), ("round", ""), ("hypot", "max")],
    "cvrp": [
        ("Partition", "Disjoint"),
        (" + [depot]", ""),
        ("minimize", "maximize"),
        ("constraint load", "soft load"),
    ],
    "vrptw": [
        ("Partition", "Disjoint"),
        ("constraint home", "soft home"),
        ("minimize", "minimize sum(start) +"),
    ],
    "steiner": [("Tree", "Connected"), ("constraint served", "soft served"), ("minimize", "maximize")],
    "bounded_tree": [("Tree", "Connected"), ("<=", "=="), ("minimize", "maximize")],
    "jobshop": [
        ("max(", "sum("),
        ("<=", "=="),
        ("minimize", "maximize"),
        ("max(finish)", "sum(abs(f - 9) for f in finish)"),
    ],
    "flexible_jobshop": [("max(", "sum("), ("<=", "=="), ("> 0", ">= 0")],
    "flowshop": [
        ("done[jobs - 1, machines]", "sum(done)"),
        ("max(", "min("),
        ("minimize", "maximize"),
        ("m] + max", "m] * 0.5 + max"),
    ],
    "rcpsp": [("max(", "sum("), ("<=", "=="), ("<=", ">="), ("minimize", "maximize")],
}
