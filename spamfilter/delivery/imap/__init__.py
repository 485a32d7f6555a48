"""Sort an IMAP account, and learn from what its user moves."""
