import os
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parent.parent

# Read when lsm is imported, here and in the commands that tests start.
os.environ["LSM_BOUNDS_CHECK"] = "1"

# `python -m pytest` puts the checkout on the path, where `lsm/` would hide the installed package.
sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != CHECKOUT]


@pytest.fixture(scope="session")
def shared() -> Path:
    """The folder of published instances beside the checkout, which may not be redistributed."""
    folder = CHECKOUT.parent / "shared"
    if not (folder / "instances").is_dir():
        pytest.skip("needs the published instances in ../shared")
    return folder
