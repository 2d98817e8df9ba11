"""The manual's page on the methods is complete. Its examples run with those of the other pages."""

import re
from pathlib import Path

from lsm.backends import BACKENDS

DOCS = Path(__file__).parent.parent / "docs"
PAGE = (DOCS / "methods.md").read_text(encoding="utf-8")


def test_every_backend_and_option_is_described():
    names = {*BACKENDS, *(option.name for backend in BACKENDS.values() for option in backend.options)}
    assert names - set(re.findall(r"`([^`\n]+)`", PAGE)) == set()


def test_the_images_are_those_that_the_script_draws():
    drawn = set(re.findall(r"\w+\.png", (DOCS / "draw_methods.py").read_text()))
    assert (
        set(re.findall(r"\(images/(.+?)\)", PAGE)) == drawn == {path.name for path in DOCS.glob("images/*")}
    )
