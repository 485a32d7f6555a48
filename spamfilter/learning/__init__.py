"""The store of the user's corrections, and their immediate effect."""
