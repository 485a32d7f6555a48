"""A server that speaks the protocol of SpamAssassin's spamd."""
