"""Turns the network's wishes for distances and for atoms into one displacement.

A bond that is 0.1 Å off costs 0.2 eV, so plain Cartesian outputs would have to be very precise.
Here the network sets a spring on each edge, and the linearised springs are relaxed.
"""

import torch
from torch import Tensor

from saddlepath_plugins.path_models.mepin.batch import Batch

_TETHER = 0.1  # holds each atom to its own wish; a bond's spring is about 1


def relax_springs(
    batch: Batch, directions: Tensor, stiffness: Tensor, stretch: Tensor, wish: Tensor
) -> Tensor:
    """The d that minimises Σ stiffness (û·Δd − stretch)² over pairs + tether Σ |d − wish|².

    Edge tensors are (edges, images, ...) and the same both ways. `wish` is (atoms, images, 3).
    """
    graph = batch.graph

    def force(moved: Tensor) -> Tensor:
        tension = stiffness * ((graph.across(moved) * directions).sum(dim=-1) - stretch)
        return graph.collect(tension[..., None] * directions) + _TETHER * (wish - moved)

    with torch.no_grad():
        factor = _factorise(batch, directions, stiffness)
        moved = _solve(batch, factor, force(torch.zeros_like(wish)))
    # One more Newton step changes nothing, but it carries the exact gradient of the solution.
    return moved + _solve(batch, factor, force(moved))


def _factorise(batch: Batch, directions: Tensor, stiffness: Tensor) -> Tensor:
    """Cholesky factors of the Hessians: (reactions, images, 3 atoms, 3 atoms), padded."""
    graph, reactions, atoms = batch.graph, len(batch.sizes), int(batch.sizes.max())
    blocks = stiffness[..., None, None] * directions[..., None] * directions[..., None, :]
    hessian = blocks.new_zeros(reactions, atoms, atoms, *blocks.shape[1:])
    rows, columns = batch.slot[graph.receivers], batch.slot[graph.senders]
    hessian[batch.reaction[graph.senders], rows, columns] = -blocks
    hessian[batch.reaction, batch.slot, batch.slot] = graph.collect(blocks)
    hessian = hessian.permute(0, 3, 1, 4, 2, 5).reshape(reactions, -1, 3 * atoms, 3 * atoms)
    hessian.diagonal(dim1=-2, dim2=-1).add_(_TETHER)
    factor: Tensor = torch.linalg.cholesky_ex(hessian).L  # unchecked, so the host need not wait
    return factor


def _solve(batch: Batch, factor: Tensor, force: Tensor) -> Tensor:
    reactions, images, size, _ = factor.shape
    places = batch.reaction * (size // 3) + batch.slot
    padded = force.new_zeros(reactions * size // 3, images, 3).index_add(0, places, force)
    column = padded.view(reactions, -1, images, 3).transpose(1, 2).reshape(-1, images, size, 1)
    column = torch.linalg.solve_triangular(factor, column, upper=False)
    moved: Tensor = torch.linalg.solve_triangular(factor.mT, column, upper=True)
    padded = moved.reshape(reactions, images, -1, 3).transpose(1, 2).reshape(-1, images, 3)
    return padded.index_select(0, places)
