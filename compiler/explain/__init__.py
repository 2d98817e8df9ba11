"""Why an assignment costs what it does: the model's syntax, evaluated with the variables bound to values."""
