"""Who a message says that it is from, and whether the rest of it agrees. Nothing goes online."""
