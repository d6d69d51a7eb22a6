"""Potentials: the energy and gradient of structures."""
