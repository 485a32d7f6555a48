"""Labelled mail as a matrix: reading it, checking it and splitting it."""
