"""The specialist for models that are close to integer linear programs."""

from lsm.backends.engine.specialist import Specialist

SPECIALIST = Specialist("linear", lambda _: False, lambda _: False, lambda _: lambda _: None)
