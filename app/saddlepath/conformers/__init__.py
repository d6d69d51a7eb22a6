"""Builds endpoints for a reaction, and samples the conformers of its TS and its minima."""
