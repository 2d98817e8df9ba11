"""The specialist for routes."""

from lsm.backends.engine.specialist import Specialist

SPECIALIST = Specialist(
    "routes", lambda problem: False, lambda problem: False, lambda worker: lambda work: None
)
