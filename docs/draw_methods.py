"""Draws the images of methods.md from real runs: python docs/draw_methods.py"""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import lsm

IMAGES = Path(__file__).parent / "images"
X, Y = np.random.default_rng(1).uniform(0, 100, (2, 30))
TOUR = lsm.load("tsp_points", x=X, y=Y)
STEPS = 40_000

# The options of each schedule, and the temperature that they give after t moves.
SCHEDULES = {
    "exponential": ({"temperature": 30, "rate": 0.9999}, lambda t: 30 * 0.9999**t),
    "linear": ({"temperature": 30, "rate": 30 / STEPS}, lambda t: 30 - 30 / STEPS * t),
    "logarithmic": ({"temperature": 30, "rate": 1}, lambda t: 30 / (1 + np.log1p(t))),
}


def history(model, steps, **options):
    return model.solve(steps=steps, threads=1, history=1500, **options).history


def save(figure, name):
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(IMAGES / name, dpi=100)


def draw_petersen():
    model, figure = lsm.load("petersen"), Figure(figsize=(11, 2.8), layout="constrained")
    methods = {
        "random-walk": {},
        "hill-climb": {},
        "anneal": {"temperature": 0.5},
        "walksat": {"noise": 0.2},
    }
    for axes, (backend, options) in zip(figure.subplots(1, 4, sharey=True), methods.items(), strict=True):
        course = history(model, 500, backend=backend, seed=1, **options)
        axes.step(course["steps"], course["proximity"], where="post", linewidth=1)
        axes.set(title=backend, xlabel="steps")
    figure.axes[0].set(ylabel="E = H")
    save(figure, "petersen.png")


def draw_cooling():
    figure = Figure(figsize=(11, 3.4), layout="constrained")
    temperature, energy = figure.subplots(1, 2)
    for cooling, (options, formula) in SCHEDULES.items():
        course = history(TOUR, STEPS, backend="anneal", cooling=cooling, **options)
        temperature.plot(course["steps"], formula(np.array(course["steps"])), label=cooling)
        energy.plot(course["steps"], course["objective"], linewidth=0.8)
    temperature.set(xlabel="steps", ylabel="temperature")
    energy.set(xlabel="steps", ylabel="E = length of the tour")
    temperature.legend(frameon=False)
    save(figure, "cooling.png")


def draw_temperings():
    figure, ladder = Figure(figsize=(11, 3), layout="constrained"), {"hottest": 15, "coldest": 2}
    simulated, parallel = figure.subplots(1, 2, sharey=True)
    course = history(TOUR, 300_000, backend="tempering", levels=8, **ladder)
    simulated.plot(course["steps"], course["objective"], linewidth=0.8)
    simulated.set(title="tempering", xlabel="steps", ylabel="E = length of the tour")
    # One thread gives each path a round in turn, from the hottest to the coldest.
    course = history(TOUR, 300_000, backend="parallel-tempering", paths=4, round=500, **ladder)
    steps, lengths = np.array(course["steps"]), np.array(course["objective"])
    for rung, temperature in enumerate(np.geomspace(*ladder.values(), 4)):
        own = steps // 500 % 4 == rung
        parallel.plot(steps[own], lengths[own], linewidth=0.8, label=f"T = {temperature:.1f}")
    parallel.set(title="parallel-tempering", xlabel="steps")
    parallel.legend(frameon=False, ncols=4, loc="upper right")
    save(figure, "temperings.png")


def draw_comparison():
    backends = ["hill-climb", "tree-search", "tabu", "anneal:temperature=30,final-temperature=1", "tempering"]
    backends += ["parallel-tempering", "ga:variant=textbook", "ga", "ant-colony"]
    shortest = TOUR.solve(backend="ga", steps=10**6).objective[0]
    TOUR.compare(backends, seeds=10, steps=50_000, target=shortest).plot(IMAGES / "compare.png")


if __name__ == "__main__":
    draw_petersen()
    draw_cooling()
    draw_temperings()
    draw_comparison()
