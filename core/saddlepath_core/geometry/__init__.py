"""Maths on positions alone, with no energies."""
