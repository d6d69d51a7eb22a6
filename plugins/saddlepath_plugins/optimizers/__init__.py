"""Optimizers for minima and saddles."""
