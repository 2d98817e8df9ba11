"""A result in other forms than text and JSON. `lsm.replanning.reading` reads the tables back."""
