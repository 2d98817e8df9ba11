"""Reassigning a data centre's processes to machines."""

import numpy as np
from numpy.random import Generator

from bench.family import MODELS, Answer, Data, Family, require, require_values
from bench.peers import cpsat

RESOURCES, SITES, OVERLOAD_COST = 4, 4, 10


def generate(rng: Generator, processes: int) -> Data:
    """After the ROADEF challenge of 2012. Today's assignment is allowed, but loads machines unevenly."""
    machines, services = 6 + processes // 12, 1 + processes // 5
    service, site = np.arange(processes) % services, np.arange(machines) % SITES
    current = np.zeros(processes, int)
    for replicas in service == np.arange(services)[:, None]:
        current[replicas] = rng.choice(machines, replicas.sum(), replace=False)
    need = 1 + rng.exponential(10, (processes, 1)) * rng.uniform(2, 18, (processes, RESOURCES))
    need = need.astype(int)
    share = need.sum(axis=0) / machines * rng.uniform(0.6, 1.4, (machines, 1))
    return {
        "need": need,
        "capacity": np.maximum(1.25 * share, np.eye(machines)[current].T @ need).astype(int),
        "safe": (0.98 * share).astype(int),
        "service": service,
        "current": current,
        "move_cost": rng.integers(20, 200, processes),
        "site": site,
        "spread": np.array([len(set(site[current[service == s]])) for s in range(services)]),
    }


def check(data: Data, answer: Answer) -> int:
    machines = len(data["site"])
    require_values(answer, len(data["need"]), range(machines))
    host = np.array(answer)
    use = np.eye(machines, dtype=int)[host].T @ data["need"]
    require((use <= data["capacity"]).all(), "no machine is over its capacity")
    for service, spread in enumerate(data["spread"]):
        hosts = host[data["service"] == service]
        require(len(set(hosts)) == len(hosts), "replicas share no machine")
        require(len(set(data["site"][hosts])) >= spread, "each service is at enough sites")
    return int(
        OVERLOAD_COST * (use - data["safe"]).clip(0).sum() + data["move_cost"] @ (host != data["current"])
    )


def for_cpsat(model: cpsat.Model, data: Data) -> cpsat.Reader:
    """Today's assignment is given as a hint."""
    runs_on = cpsat.choices(model, len(data["need"]), len(data["site"]))
    overload = cpsat.integers(model, data["capacity"] - data["safe"])
    for (machine, resource), safe in np.ndenumerate(data["safe"]):
        use = cpsat.dot(data["need"][:, resource], runs_on[:, machine])
        model.add(use <= safe + overload[machine, resource])
    for service, spread in enumerate(data["spread"]):
        replicas, present = runs_on[data["service"] == service], cpsat.booleans(model, SITES)
        for on_machine in replicas.T:
            model.add_at_most_one(on_machine.tolist())
        for site, is_there in enumerate(present):
            model.add_bool_or(~is_there, *replicas[:, data["site"] == site].ravel())
        model.add(sum(present) >= spread)
    for (process, machine), variable in np.ndenumerate(runs_on):
        model.add_hint(variable, bool(data["current"][process] == machine))
    stays = runs_on[range(len(runs_on)), data["current"]]
    model.minimize(OVERLOAD_COST * overload.sum() - cpsat.dot(data["move_cost"], stays))
    return cpsat.choice_reader(runs_on)


FAMILY = Family(
    name="reassignment",
    goal="minimize",
    model=MODELS / "reassignment.lsm",
    answer="host",
    check=check,
    generate=generate,
    sizes=(500,),
    peers=(cpsat.peer(for_cpsat),),
)
