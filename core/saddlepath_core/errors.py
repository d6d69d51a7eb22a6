"""Errors, classed by their remedy."""


class SaddlepathError(Exception):
    """An error whose message is written for the user."""


class InputError(SaddlepathError):
    """The input or an option is wrong: change it."""


class UnsupportedError(InputError):
    """A plugin does not cover these elements, charge, spin or solvent: choose another."""


class MissingResourceError(SaddlepathError):
    """A package or a file is absent or damaged: install it."""


class ConvergenceError(SaddlepathError):
    """A calculation did not converge: try another geometry or method."""
