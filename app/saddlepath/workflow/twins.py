"""Other numberings of the product's equivalent atoms: the same reaction, by other paths."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from saddlepath_core.arrays import Array, Indices, Mask
from saddlepath_core.geometry.bonds import bond_matrix, distances
from saddlepath_core.geometry.stereo import handedness


def untangle(numbers: Indices, reactant: Array, product: Array) -> Array:
    """The product, with twins swapped wherever their numbering would turn a tetrahedral centre
    inside out although none of its bonds changes."""
    before, after = bond_matrix(numbers, np.stack([reactant, product]))
    for centre in np.flatnonzero(
        (before.sum(axis=1) == 4) & (before == after).all(axis=1)
    ).tolist():
        row = np.array([[centre, *np.flatnonzero(before[centre])]])
        if handedness(reactant, row) * handedness(product, row) >= 0:
            continue
        options = [_swapped(product, pair) for pair in _twins(numbers, before, after, centre)]
        product = min(options, key=lambda option: _mismatch(reactant, option), default=product)
    return product


def swaps(numbers: Indices, reactant: Array, product: Array) -> Iterator[tuple[Indices, Array]]:
    """Each pair of twins on a reacting atom, and the product with that pair swapped."""
    before, after = bond_matrix(numbers, np.stack([reactant, product]))
    reacting = (before != after).any(axis=1)
    # A double bond can move without any change in who is bonded to its atoms.
    involved = reacting | ((before | after)[reacting].any(axis=0) & (before.sum(axis=1) == 3))
    for centre in np.flatnonzero(involved).tolist():
        if pairs := _twins(numbers, before, after, centre):
            options = [(pair, _swapped(product, pair)) for pair in pairs]
            yield min(options, key=lambda option: _mismatch(reactant, option[1]))


def _twins(numbers: Indices, before: Mask, after: Mask, centre: int) -> list[Indices]:
    """Pairs of like atoms that are bonded to `centre` alone, at both ends."""
    terminal = before[centre] & after[centre] & ((before | after).sum(axis=1) == 1)
    pairs = combinations(np.flatnonzero(terminal), 2)
    return [np.array([i, j]) for i, j in pairs if numbers[i] == numbers[j]]


def _swapped(positions: Array, pair: Indices) -> Array:
    swapped = positions.copy()
    swapped[pair] = positions[pair[::-1]]
    return swapped


def _mismatch(reactant: Array, product: Array) -> float:
    return float(np.square(np.exp(-distances(reactant)) - np.exp(-distances(product))).sum())
