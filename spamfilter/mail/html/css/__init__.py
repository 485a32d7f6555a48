"""The part of CSS that decides whether text can be seen, and where."""
