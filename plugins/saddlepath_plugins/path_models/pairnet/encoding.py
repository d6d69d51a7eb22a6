"""Structures as the network sees them."""

import numpy as np

from saddlepath_core.arrays import Array, Indices
from saddlepath_core.geometry.bonds import covalent_lengths, distances
from saddlepath_plugins.path_models.pairnet.network import Inputs, pair_indices


def pair_lengths(numbers: Indices, frames: Array) -> Array:
    """(pairs, frames). An atom stands at its covalent diameter from itself."""
    rows, columns, _ = pair_indices(len(numbers))
    lengths = distances(frames) + np.diag(np.diag(covalent_lengths(numbers)))
    return np.ascontiguousarray(lengths[:, rows, columns].T, dtype=np.float32)


def encode(numbers: Indices, guides: Array) -> Inputs:
    """A batch of one reaction."""
    rows, columns, _ = pair_indices(len(numbers))
    return Inputs(
        numbers[None],
        pair_lengths(numbers, guides)[None],
        covalent_lengths(numbers)[None, rows, columns, None].astype(np.float32),
        (rows != columns)[None, :, None].astype(np.float32),
    )
