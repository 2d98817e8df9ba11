"""The pieces that several backends are made of."""
