"""Judging and teaching for a server, whatever protocol it speaks."""
