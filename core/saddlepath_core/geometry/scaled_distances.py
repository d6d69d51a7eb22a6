"""The coordinates in which a geodesic is short (Zhu, Thompson and Martínez, 2019)."""

import numpy as np

from saddlepath_core.arrays import Array

SHORT_RANGE = 1.7  # the decay of the exponential, per covalent length
LONG_RANGE = 0.01  # the weight of the 1/r tail


def scaled_distance(distance: Array, covalent_length: Array) -> tuple[Array, Array]:
    """q(r) and dq/dr. Close pairs weigh most, so a short path in q avoids clashes."""
    ratio = distance / covalent_length
    short = np.exp(SHORT_RANGE * (1 - ratio))
    tail = LONG_RANGE / ratio
    return short + tail, -SHORT_RANGE * short / covalent_length - tail / distance
