"""Errors for names that do not exist."""

from collections.abc import Iterable
from difflib import get_close_matches

from saddlepath_core.errors import InputError


def unknown_name(what: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a misspelt name, with the nearest valid one."""
    known = sorted(known)
    nearest = get_close_matches(name.lower(), known, n=1)
    guess = f" Did you mean {nearest[0]!r}?" if nearest else ""
    choices = f"Choose from: {', '.join(known)}." if known else "There are none."
    return InputError(f"unknown {what} {name!r}.{guess} {choices}")
