"""A model as an integer linear program."""
