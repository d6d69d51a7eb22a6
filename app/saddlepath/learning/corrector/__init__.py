"""Data for correctors: building it, training on it and scoring against it."""
