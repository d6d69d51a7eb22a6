"""A first chain, bowed off the straight line so that it can leave a plane or an axis."""

import numpy as np

from saddlepath_core.arrays import Array
from saddlepath_core.geometry.bonds import distances
from saddlepath_core.reaction import Reaction

_FIRST_BOW = 0.15  # Å, of the atom that moves most
_VARIANT_BOW = 0.8  # Å; enough to send an atom round the other side of its neighbour
_VANISHING = 1e-3  # a chiral field below this is rounding noise on symmetric endpoints


def bowed_line(reaction: Reaction, segments: int, variant: int) -> Array:
    """(segments + 1, atoms, 3). Variants 0 and 1 bow to opposite sides, later ones at random."""
    reactant, product = reaction.reactant, reaction.product
    bow = _chiral_field(reactant, product)
    if variant > 1 or np.abs(bow).max() < _VANISHING:
        travel = np.linalg.norm(product - reactant, axis=1, keepdims=True)
        noise = np.random.default_rng(variant).normal(size=reactant.shape)
        bow = (travel + 0.1) * noise @ _body_axes(reactant + product)
    size = (_FIRST_BOW, -_VARIANT_BOW, _VARIANT_BOW)[min(variant, 2)]
    bow *= size / np.linalg.norm(bow, axis=1).max()
    t = np.linspace(0, 1, segments + 1)[:, None, None]
    frames: Array = (1 - t) * reactant + t * product + 4 * t * (1 - t) * bow
    return frames


def _chiral_field(reactant: Array, product: Array) -> Array:
    """A pseudovector per atom: it turns with the input, ignores the atoms' order and the
    reaction's direction, and points out of any mirror plane that both endpoints share."""
    before, after = distances(reactant), distances(product)
    weights = (after - before) * np.exp(-(before + after) / 2)
    twist = np.cross(reactant[:, None] - reactant, product[:, None] - product)
    field: Array = np.einsum("ij,ijk->ik", weights, twist) * (np.abs(weights).sum(1))[:, None]
    return field


def _body_axes(positions: Array) -> Array:
    """Right-handed axes, as rows, that turn with the structure."""
    centred = positions - positions.mean(axis=0)
    axes: Array = np.linalg.eigh(centred.T @ centred)[1].T
    # Uneven weights give each axis a sign even where the structure is symmetric.
    axes *= np.where(np.sqrt(np.arange(len(centred))) @ centred @ axes.T < 0, -1, 1)[:, None]
    axes[0] = np.cross(axes[1], axes[2])
    return axes
