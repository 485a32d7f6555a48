"""A server that speaks HTTP as rspamd does."""
