"""Molecules as one graph, and sums over each atom's neighbours."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
import torch
from torch import Tensor

from saddlepath_core.arrays import Mask


@dataclass(frozen=True, eq=False)
class Graph:
    """Directed edges over the atoms of several molecules, numbered through.

    The second half of the edges is the first half reversed.
    """

    senders: Tensor
    receivers: Tensor
    atoms: int

    @classmethod
    def join(cls, neighbours: Sequence[Mask], device: torch.device) -> "Graph":
        """From one symmetric (atoms, atoms) matrix per molecule. The diagonal is ignored."""
        offsets = np.cumsum([0, *map(len, neighbours)])
        pairs = np.concatenate(
            [np.argwhere(np.triu(near, 1)) + offsets[k] for k, near in enumerate(neighbours)]
        )
        ends = np.ascontiguousarray(np.concatenate([pairs, pairs[:, ::-1]]).T)
        senders, receivers = torch.as_tensor(ends, device=device)
        return cls(senders, receivers, int(offsets[-1]))

    def across(self, values: Tensor) -> Tensor:
        """For each edge, its sender's value less its receiver's."""
        return values.index_select(0, self.senders) - values.index_select(0, self.receivers)

    def both_ways(self, values: Tensor) -> Tensor:
        """For each edge, the mean of its value and that of its reverse."""
        return (values + values.roll(len(values) // 2, 0)) / 2

    def collect(self, values: Tensor) -> Tensor:
        """Sums the edges' values onto their receivers."""
        return collect(values, self.receivers, self.atoms)

    @cached_property
    def for_dgl(self) -> Any:
        return _dgl().graph((self.senders, self.receivers), num_nodes=self.atoms)


def collect(values: Tensor, indices: Tensor, count: int) -> Tensor:
    """Sums each row onto the one of `count` rows that its index names."""
    return values.new_zeros(count, *values.shape[1:]).index_add_(0, indices, values)


def neighbour_sum(graph: Graph, values: Tensor, weights: Tensor) -> Tensor:
    """For each atom, Σ over its edges of the edge's weights times the sender's values.

    `values` is (atoms, ...) and `weights` is (edges, ...); the other axes broadcast.
    """
    if values.is_cpu and len(weights) and _dgl():
        fused: Tensor = _dgl().ops.u_mul_e_sum(graph.for_dgl, values, weights)
        return fused
    return graph.collect(values.index_select(0, graph.senders) * weights)


@cache
def _dgl() -> Any:
    """DGL, whose fused CPU kernel never holds all the messages; None where it is not installed."""
    if find_spec("dgl") is None:
        return None
    os.environ.setdefault("DGLBACKEND", "pytorch")  # without it the import prints to stdout
    return import_module("dgl")
