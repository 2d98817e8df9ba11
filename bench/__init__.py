"""The benchmark. Run it from the checkout: `python -m bench --help`."""
