"""What changes for one user: the record of what they taught, and what is derived from it."""
