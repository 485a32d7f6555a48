"""Trees of files: walking them, what their names mean, and the index files that list them."""
