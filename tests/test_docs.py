"""The manual says what the product does.

A page's blocks run in order, in one folder. A block whose lead-in ends with a file's name and a colon is
saved as that file. An `lsm` block must parse, a `pycon` block is a doctest, and a `console` block must print
what it shows, where `...` stands for any text and a command that shows nothing may print anything.
"""

import doctest
import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

import lsm
from lsm import models
from lsm.cli import cli
from lsm.commands.signals import Signals
from lsm.compiler.ground.registry import BUILT_INS
from lsm.dsl import parse

ROOT = Path(__file__).parent.parent
PAGES = {
    path.name: path
    for path in [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("docs/specialists/*.md")]
}
BLOCK = re.compile(r"(?:`([\w-]+\.\w+)`:\n\n)?^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ lsm (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


def text_of(name):
    return PAGES[name].read_text(encoding="utf-8")


def steady(output):
    """Without what depends on the clock, or on whether the search happens to prove its answer."""
    output = re.sub(r"(?m)^search: .*", "search:", output)
    output = re.sub(r"(?m)^status: +(feasible|optimal) .*", "status: solved", output)
    return re.sub(r"(?m)^status: +(infeasible|unknown) .*", "status: unsolved", output)


def check_command(command, shown):
    arguments = shlex.split(command)
    if arguments[0] == "solve" and "--steps" not in arguments:
        arguments += ["--steps", "200000"]
    try:
        done = CliRunner().invoke(cli, arguments, obj=Signals(), catch_exceptions=False)
        status, printed = done.exit_code, done.stdout
    except lsm.Error as error:
        status, printed = 2, f"error: {error}\n"
    unsolved = re.match(r"status: +(violated|infeasible|unknown)", shown)
    assert status == (2 if shown.startswith("error:") else 1 if unsolved else 0), f"{command}\n{printed}"
    same = doctest.OutputChecker().check_output(steady(shown or "..."), steady(printed), doctest.ELLIPSIS)
    assert same, f"{command}\n{printed}"


# The benchmark's commands take hours.
@pytest.mark.parametrize("name", [name for name in PAGES if name != "benchmark.md"])
def test_examples(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    variables = {}
    for file, language, block in BLOCK.findall(text_of(name)):
        if file:
            Path(file).write_text(block, encoding="utf-8")
        if language == "lsm":
            parse(block)
        elif language == "console":
            for command, shown in COMMAND.findall(block):
                check_command(command, shown)
        elif language == "pycon":
            examples = doctest.DocTestParser().get_doctest(block, variables, name, None, 0)
            outcome = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples, clear_globs=False)
            assert outcome == (0, block.count(">>> "))
            variables = examples.globs


def quoted(*names):
    """The words that some pages set as code."""
    return set(re.findall(r"[\w-]+", " ".join(re.findall(r"`([^`\n]+)`", "".join(map(text_of, names))))))


def test_every_function_is_described():
    assert set(BUILT_INS) <= quoted("language.md")


def test_every_command_option_and_bundled_model_is_described():
    options = {spelling for command in cli.commands.values() for p in command.params for spelling in p.opts}
    flags = {spelling for spelling in options if spelling.startswith("-")}
    assert set(cli.commands) <= quoted("command-line.md")
    assert set(models.names()) <= quoted("gallery.md")
    assert flags <= quoted("command-line.md", "methods.md")


def test_the_readme_lists_every_page():
    assert set(PAGES) - {"README.md"} <= set(
        re.findall(r"\(docs/(?:specialists/)?(.+?)\)", text_of("README.md"))
    )


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", text_of(name)))
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = PAGES[name].parent / path if path else PAGES[name]
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings], anchor
