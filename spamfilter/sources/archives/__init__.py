"""Compressed files, zip and tar, read in place."""
