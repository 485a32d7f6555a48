"""The filter in the mail path: a pipe, a spamd server and an IMAP sorter, on one core."""
