"""lsm against Gecode on a folder of MiniZinc models: `python -m bench.minizinc SUITE --cache FOLDER`.

The rule of selection looks at no result. Of the suite's folders in order of name it takes every third. In
each it takes the first model with the data file of median size, or if there are no data files the model of
median size. One that MiniZinc cannot flatten for Gecode is left out, and the table says so.
"""

import argparse
import json
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from bench import gecode
from lsm.minizinc.command import configuration

FLATTENING_SECONDS, CHECKING_SECONDS, GRACE_SECONDS = 60, 60, 5
AS_DATA = ["--output-mode", "dzn", "--output-objective"]
SOLVERS = "lsm", "gecode"


@dataclass(frozen=True)
class Instance:
    name: str
    files: list[Path]
    cache: Path

    def flat(self, solver: str, suffix: str = ".fzn") -> Path:
        return self.cache / f"{self.name}.{solver}{suffix}"

    @property
    def sense(self) -> int:
        """1 to minimise, -1 to maximise and 0 to satisfy."""
        goal = self.flat("gecode").read_text().rsplit(";", 2)[-2].split()
        return 0 if goal[-1] == "satisfy" else 1 if goal[-2] == "minimize" else -1


@dataclass(frozen=True)
class Answer:
    solution: str | None = None
    is_proved: bool = False
    seconds: float = 0

    @property
    def objective(self) -> int | None:
        found = re.search(r"^_objective = (-?\d+);", self.solution or "", re.MULTILINE)
        return int(found[1]) if found else None

    def rank(self, sense: int) -> tuple[bool, int]:
        """The lesser is the better. A proof that there is no solution is as good as a solution."""
        return self.solution is None and not self.is_proved, sense * (self.objective or 0)

    def __str__(self) -> str:
        if self.solution is None:
            return "unsatisfiable" if self.is_proved else "none"
        if self.objective is None:
            return f"solved in {self.seconds:.1f} s"
        return f"{self.objective:,}{' (proved)' * self.is_proved}"


def select(suite: Path, cache: Path, every: int, first: int) -> list[Instance]:
    def median(files: list[Path]) -> Path:
        return sorted(files, key=lambda file: (file.stat().st_size, file))[len(files) // 2]

    instances = []
    for folder in sorted(folder for folder in suite.iterdir() if any(folder.glob("*.mzn")))[first::every]:
        models, data = sorted(folder.glob("*.mzn")), list(folder.rglob("*.dzn"))
        instances.append(
            Instance(folder.name, [models[0], median(data)] if data else [median(models)], cache)
        )
    return instances


def output_of(command: list[object], seconds: float, given: str | None = None) -> str | None:
    """None if it fails or takes too long."""
    with suppress(subprocess.TimeoutExpired):
        done = subprocess.run(
            list(map(str, command)), input=given, capture_output=True, text=True, timeout=seconds
        )
        return None if done.returncode else done.stdout
    return None


def flatten(instance: Instance, solver: str) -> bool:
    fzn, ozn, failed = (instance.flat(solver, suffix) for suffix in (".fzn", ".ozn", ".failed"))
    if not (fzn.exists() or failed.exists()):
        command = ["minizinc", "-c", "--solver", instance.cache / f"{solver}.msc", *AS_DATA]
        if output_of([*command, "--fzn", fzn, "--ozn", ozn, *instance.files], FLATTENING_SECONDS) is None:
            fzn.unlink(missing_ok=True)
            failed.touch()
        elif solver == "gecode":
            gecode.rename(fzn)
    return fzn.exists()


def solve(instance: Instance, solver: str, seconds: float) -> Answer:
    if not instance.flat(solver).exists():
        return Answer()
    program = configuration()["executable"] if solver == "lsm" else ["fzn-gecode"]
    command, began = (
        [*program, "-p", "1", "-t", str(int(1000 * seconds)), instance.flat(solver)],
        time.monotonic(),
    )
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            printed = process.communicate(timeout=seconds + GRACE_SECONDS)[0]
        except subprocess.TimeoutExpired:
            process.terminate()
            printed = process.communicate()[0]
    took, is_proved = time.monotonic() - began, "==========" in printed or "=UNSATISFIABLE=" in printed
    if "----------" not in printed:
        return Answer(None, is_proved, took)
    shown = output_of(["minizinc", "--ozn-file", instance.flat(solver, ".ozn")], CHECKING_SECONDS, printed)
    return Answer(shown and shown.split("----------")[-2], is_proved, took)


def check(instance: Instance, ours: Answer, theirs: Answer) -> str:
    """MiniZinc's verdict on the solution. A proof must not clash with Gecode's answer."""
    if (
        ours.is_proved
        and theirs.solution
        and (not ours.solution or theirs.rank(instance.sense) < ours.rank(instance.sense))
    ):
        return "WRONG"
    if ours.solution is None:
        return ""
    values = re.sub(r"^_objective = .*", "", ours.solution, flags=re.MULTILINE)
    if (verdict := judged(instance, values, ".dzn", ours.objective)) == "right":
        return verdict
    # Data is quicker to check, but it changes a domain that the model takes from other variables' bounds.
    equations = re.sub(r"^(?=\w+ =)", "constraint ", values, flags=re.MULTILINE)
    second = judged(instance, equations, ".mzn", ours.objective)
    return verdict if second == "unchecked" else second


def judged(instance: Instance, text: str, suffix: str, objective: int | None) -> str:
    given = instance.flat("lsm", suffix)
    given.write_text(f"{text}\nmzn_ignore_symmetry_breaking_constraints = true;\n")
    shown = output_of(
        ["minizinc", "--solver", "gecode", "-G", "std", *AS_DATA, *instance.files, given], CHECKING_SECONDS
    )
    if shown is None:
        return "unchecked"
    return "right" if "----------" in shown and Answer(shown).objective == objective else "WRONG"


def table(instances: list[Instance], left_out: list[str], seconds: float) -> str:
    rows, solved, as_good, verdicts = [], 0, 0, []
    with ThreadPoolExecutor(2) as pool:
        runs = [
            [pool.submit(solve, instance, solver, seconds) for solver in SOLVERS] for instance in instances
        ]
        answers = [[run.result() for run in pair] for pair in runs]
        verdicts = list(pool.map(lambda instance, pair: check(instance, *pair), instances, answers))
    for instance, (ours, theirs), verdict in zip(instances, answers, verdicts, strict=True):
        sense = instance.sense
        ranks = ours.rank(sense), theirs.rank(sense)
        outcome = "better" if ranks[0] < ranks[1] else "worse" if ranks[0] > ranks[1] else "equal"
        outcome = "neither" if ranks[0][0] and ranks[1][0] else outcome
        solved += ours.solution is not None
        as_good += outcome in ("better", "equal")
        goal = ("satisfy", "minimise", "maximise")[sense]
        cells = instance.name, instance.files[-1].stem, goal, ours, theirs, outcome, verdict
        rows.append(f"| {' | '.join(map(str, cells))} |")
    count = len(instances)
    return "\n".join(
        [
            "# The MiniZinc benchmark suite",
            "",
            f"Written by `python -m bench.minizinc`. Each solver has one thread and {seconds:g} s.",
            "[The manual](../minizinc.md#strengths-and-limits) gives the method and the choice of instances.",
            "",
            f"Of {count} models, lsm solves {solved} ({solved / count:.0%}).",
            f"Its result is as good as Gecode's on {as_good} ({as_good / count:.0%})."
            " A model that neither solves counts against it.",
            f"MiniZinc finds {verdicts.count('right')} answers right and {verdicts.count('WRONG')} wrong.",
            "",
            "| Model | Instance | Goal | lsm | Gecode | lsm is | Check |",
            "| --- | --- | --- | --- | --- | --- | --- |",
            *rows,
            *(
                ["", f"MiniZinc could not flatten these for Gecode: {', '.join(left_out)}."]
                if left_out
                else []
            ),
            "",
        ]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path, help="a folder with a folder for each model")
    parser.add_argument("--cache", type=Path, required=True, help="where the FlatZinc is kept between runs")
    parser.add_argument("--time", type=float, default=10, help="seconds for each run; 0 only flattens")
    parser.add_argument("--every", type=int, default=3, help="take one folder in so many")
    parser.add_argument("--first", type=int, default=0, help="the number of the first folder")
    parser.add_argument("-o", "--output", type=Path, help="write the table there")
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    (options.cache / "lsm.msc").write_text(json.dumps(configuration()))
    gecode.write_configuration(options.cache / "gecode.msc")
    chosen = select(options.suite, options.cache, options.every, options.first)
    instances = [instance for instance in chosen if flatten(instance, "gecode")]
    for instance in instances:
        flatten(instance, "lsm")
    if options.time:
        text = table(
            instances, [instance.name for instance in chosen if instance not in instances], options.time
        )
        (options.output.write_text if options.output else sys.stdout.write)(text)


if __name__ == "__main__":
    main()
