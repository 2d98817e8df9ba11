"""The specialist for recurrences."""

from lsm.backends.engine.specialist import Specialist

SPECIALIST = Specialist(
    "recurrences", lambda problem: False, lambda problem: False, lambda worker: lambda work: None
)
