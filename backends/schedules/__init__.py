"""The specialist for schedules."""

from lsm.backends.engine.specialist import Specialist

SPECIALIST = Specialist(
    "schedules", lambda problem: False, lambda problem: False, lambda worker: lambda work: None
)
