"""A page with the table and plots of all results in a folder."""

from collections.abc import Sequence
from pathlib import Path

from bench import results, table
from bench.families import FAMILIES
from bench.peers.peer import is_installed


def write(folder: Path) -> Path:
    by_family = {
        name: contests for name, family in FAMILIES.items() if (contests := results.load(folder, family))
    }
    sections = [
        "# Solution quality\n",
        table.markdown([each for some in by_family.values() for each in some]),
    ]
    for name, contests in by_family.items():
        parts = [
            part for part in (table.milestones(contests), _plot(contests, folder / f"{name}.svg")) if part
        ]
        sections += [f"## {name}\n", *parts] if parts else []
    page = folder / "quality.md"
    page.write_text("\n".join(sections), encoding="utf-8")
    return page


def _plot(contests: Sequence[results.Contest], path: Path) -> str:
    if not is_installed("matplotlib"):
        return ""
    from bench import plots

    plots.draw(contests, path)
    return f"![Quality over time on {path.stem}]({path.name})\n"
