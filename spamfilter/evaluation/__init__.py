"""Splits, metrics, calibration, data checks and the bias/variance diagnosis. Results are data."""
