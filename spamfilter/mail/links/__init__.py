"""Where a message's links really lead, and what that says of it."""
