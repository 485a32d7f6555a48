"""Mailboxes in one file, with a `From ` line before each message."""
