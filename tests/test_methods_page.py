"""The manual's page on the methods says what the product does."""

import doctest
import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from lsm.backends import BACKENDS
from lsm.cli import cli
from lsm.signals import Signals

DOCS = Path(__file__).parent.parent / "docs"
PAGE = (DOCS / "methods.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)


@pytest.fixture(autouse=True)
def _beside_the_cube(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("cube.lsm").write_text(*blocks("lsm"))


def test_python_examples():
    examples = doctest.DocTestParser().get_doctest("\n".join(blocks("pycon")), {}, "methods.md", None, 0)
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert (failed, attempted) == (0, PAGE.count(">>>"))


@pytest.mark.parametrize("block", blocks("console"), ids=lambda block: block.split()[2])
def test_commands(block):
    command, _, shown = block.removeprefix("$ lsm ").partition("\n")
    done = CliRunner().invoke(cli, shlex.split(command), obj=Signals(), catch_exceptions=False)
    assert done.exit_code == 0
    assert done.stdout.startswith(shown)


def test_every_backend_and_option_is_described():
    names = {*BACKENDS, *(option.name for backend in BACKENDS.values() for option in backend.options)}
    assert names - set(re.findall(r"`([^`\n]+)`", PAGE)) == set()


def test_the_images_are_those_that_the_script_draws():
    drawn = set(re.findall(r"\w+\.png", (DOCS / "draw_methods.py").read_text()))
    assert (
        set(re.findall(r"\(images/(.+?)\)", PAGE)) == drawn == {path.name for path in DOCS.glob("images/*")}
    )
