"""Correctors: a high-level energy from a low-level critical point."""
