"""The benchmark of slow corners covers the language. Nothing here is timed."""

import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

import pytest

from lsm.compiler.ground.registry import BUILT_INS
from lsm.dsl import parse

# The benchmark is not installed, and the checkout must stay off the path.
_SPEC = spec_from_file_location("bench", Path(__file__).parent.parent / "bench" / "__init__.py")
sys.modules.setdefault("bench", module_from_spec(_SPEC))

from bench import corners  # noqa: E402
from bench.constructs import CONSTRUCTS, PRELUDE  # noqa: E402


def test_every_built_in_function_is_timed():
    programs = [parse(PRELUDE + construct.text(100)) for construct in CONSTRUCTS.values()]
    assert {call.name for program in programs for call in program.calls} >= BUILT_INS.keys()


@pytest.mark.parametrize("name", CONSTRUCTS)
def test_each_model_leaves_something_to_search(name):
    assert corners.compiled(CONSTRUCTS[name], corners.SMALL)().prepare().has_moves
