"""A search that propagates and learns."""
