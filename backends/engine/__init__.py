"""What runs any backend: the state of a search, its threads and clock, and ways to watch it."""
