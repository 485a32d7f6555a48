"""A local page on which the user labels the most useful mail first."""
