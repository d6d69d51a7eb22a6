"""Interpolators: paths from geometry alone."""
