"""Metrics: a number from a prediction and a reference."""
