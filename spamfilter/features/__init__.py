"""Messages to sparse vectors, a batch at a time, with no Python code per token."""
