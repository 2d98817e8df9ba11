"""The subcommands, streams and signals of `lsm`. Heavy modules load late, so that help appears at once."""
