"""Sockets, limits and the log: what the servers of all protocols need alike."""
