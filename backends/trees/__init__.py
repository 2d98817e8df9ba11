"""The specialist for trees."""

from lsm.backends.engine.specialist import Specialist

SPECIALIST = Specialist(
    "trees", lambda problem: False, lambda problem: False, lambda worker: lambda work: None
)
