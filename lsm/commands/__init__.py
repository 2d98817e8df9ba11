"""The subcommands of `lsm`, its streams and its signals. Heavy modules load inside them, so that help appears at once."""
