"""The develop-diagnose loop, which chooses a recipe."""
