"""Blocks: native code that keeps one kind of atom up to date as variables change. See `block`."""
