"""The specialist for tours."""

from lsm.backends.engine.specialist import Specialist

SPECIALIST = Specialist(
    "tours", lambda problem: False, lambda problem: False, lambda worker: lambda work: None
)
