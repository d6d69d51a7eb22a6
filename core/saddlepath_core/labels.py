"""The numbers that a data set gives for a reaction."""

import math
from collections.abc import Mapping

_UNITS = ("_kcal", "_kj", "_ev")


def labels(row: Mapping[str, str]) -> tuple[dict[str, float], dict[str, str]]:
    """The values whose key ends in an energy unit: those that are numbers, and those that are
    not. An empty one is in neither."""
    numeric, unreadable = {}, {}
    for key, text in row.items():
        if text and key.endswith(_UNITS):
            try:
                number = float(text.replace("−", "-"))
            except ValueError:
                number = math.nan
            if math.isfinite(number):
                numeric[key] = number
            else:
                unreadable[key] = text
    return numeric, unreadable
