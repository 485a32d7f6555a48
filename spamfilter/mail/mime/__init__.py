"""A message's parts: the walk over them, their parameters and their transfer encodings."""
