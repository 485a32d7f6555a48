"""The model file, the NumPy forward pass, verdicts and explanations."""
