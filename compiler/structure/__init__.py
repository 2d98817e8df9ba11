"""Finds structure in a simplified circuit: what its costs are made of and what each part depends on."""
