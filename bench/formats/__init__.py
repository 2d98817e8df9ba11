"""Instance formats, read without lsm so that a fault in its readers cannot pass the check."""
