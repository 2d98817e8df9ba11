"""A page with the table and plots of all results in a folder."""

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
    if is_installed("matplotlib"):
        from bench import plots

        for name, contests in by_family.items():
            plots.draw(contests, folder / f"{name}.svg")
            sections.append(f"## {name}\n\n![Quality over time on {name}]({name}.svg)\n")
    page = folder / "quality.md"
    page.write_text("\n".join(sections), encoding="utf-8")
    return page
