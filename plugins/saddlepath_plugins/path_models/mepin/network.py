"""φ: a PaiNN (Schütt, Unke and Gastegger, 2021) with cross products, on both endpoints' graph.

It runs on all inner knots of the path at once. Scalars are (atoms, knots, width), vectors are
(atoms, knots, 3, width) and edge states are (edges, knots, _EDGE_WIDTH). Each layer moves the
atoms, so that the next one sees what is still wrong.
"""

from dataclasses import dataclass

import torch
from ase.data import chemical_symbols
from torch import Tensor, nn
from torch.nn.functional import silu

from saddlepath_plugins.networks.graph import neighbour_sum
from saddlepath_plugins.path_models.mepin.batch import CUTOFF, Batch
from saddlepath_plugins.path_models.mepin.options import NetworkOptions
from saddlepath_plugins.path_models.mepin.springs import relax_springs

_EDGE_WIDTH = 32
_RADIAL = 12  # Gaussians in the logarithm of a length, counted in covalent lengths
_LOG_RANGE = (-0.5, 1.5)
_TIME_WAVES = 6
_BOND_LENGTH = 1.3  # Å; a spring of this length starts with stiffness 1
_LOG_STIFFNESS_RANGE = 3.0
_NEIGHBOURS = 6.0  # scales a sum over neighbours to about one
_FIRST_WISH = 0.1  # small, but not zero: a path in a mirror plane feels no force out of it


@dataclass(frozen=True, eq=False)
class _Setting:
    """What all layers know."""

    batch: Batch
    envelope: Tensor
    """(knots,): t(1 − t)."""
    even_lengths: Tensor
    """(edges, knots): the endpoints' lengths, interpolated."""
    fade: Tensor
    """(edges, 1): falls to zero at the cutoff."""


class Painn(nn.Module):
    def __init__(self, options: NetworkOptions) -> None:
        super().__init__()
        width = options.width
        self.element = nn.Embedding(len(chemical_symbols), width)
        self.electrons = nn.Linear(2, width, bias=False)
        nn.init.zeros_(self.electrons.weight)
        self.time = nn.Linear(_TIME_WAVES, width + _EDGE_WIDTH)
        self.ends = _perceptron(2 * _RADIAL + 2, width, _EDGE_WIDTH)
        self.first_filters = nn.Linear(_EDGE_WIDTH, 3 * width)
        self.first_vectors = nn.Linear(3, width, bias=False)
        self.layers = nn.ModuleList(_Layer(options) for _ in range(options.layers))

    def forward(self, batch: Batch) -> Tensor:
        """t(1 − t)φ at every knot, as (atoms, segments + 1, 3). It is zero at the ends."""
        frames = batch.frames
        t = torch.linspace(0, 1, frames.shape[1], dtype=frames.dtype, device=frames.device)[1:-1]
        lengths, directions = batch.measure(torch.stack([frames[:, 0], frames[:, -1]], dim=1))
        before, after = lengths[:, :1], lengths[:, 1:]
        fade = 1 - (torch.minimum(before, after) / CUTOFF).clamp(max=1) ** 4
        setting = _Setting(batch, t * (1 - t), (1 - t) * before + t * after, fade.square())

        change = (after / before).log()
        radial = _radial(lengths / batch.covalent).flatten(1)
        edges = self.ends(torch.cat([radial, change, (8 * change).tanh()], dim=1))
        scalars = self.element(batch.numbers) + self.electrons(batch.electrons)
        filters = (self.first_filters(edges) * setting.fade / _NEIGHBOURS).unflatten(1, (3, -1))
        vectors = neighbour_sum(batch.graph, scalars[:, None], directions.mT @ filters[:, :2])
        scalars = scalars + neighbour_sum(batch.graph, scalars, filters[:, 2])

        positions = frames[:, 1:-1]
        travel = (frames[:, -1:] - frames[:, :1]).expand_as(positions)
        velocity = (frames[:, 2:] - frames[:, :-2]) * (len(t) + 1) / 2
        bow = positions - frames[:, :1] - t[:, None] * travel
        vectors = vectors[:, None] + self.first_vectors(torch.stack([travel, velocity, bow], -1))
        waves = torch.pi * t[:, None] * torch.arange(_TIME_WAVES, device=t.device)
        time = self.time(waves.cos())
        scalars = scalars[:, None] + time[:, _EDGE_WIDTH:]
        edges = edges[:, None] + time[:, :_EDGE_WIDTH]

        for layer in self.layers:
            positions, scalars, vectors, edges = layer(setting, positions, scalars, vectors, edges)
        return nn.functional.pad(positions - frames[:, 1:-1], (0, 0, 1, 1))


class _Layer(nn.Module):
    def __init__(self, options: NetworkOptions) -> None:
        super().__init__()
        width = options.width
        self.cross_products = options.cross_products
        self.geometry = nn.Linear(_RADIAL + 4, _EDGE_WIDTH)
        self.filters = nn.Linear(_EDGE_WIDTH, 3 * width, bias=False)
        self.messages = _perceptron(width, width, 3 * width)
        self.mix = nn.Linear(width, 2 * width, bias=False)
        self.gates = _perceptron(2 * width, width, 4 * width)
        self.to_edges = nn.Linear(width, 2 * _EDGE_WIDTH)
        self.edge_update = nn.Linear(_EDGE_WIDTH, _EDGE_WIDTH)
        self.springs = nn.Linear(_EDGE_WIDTH, 3)
        self.wish = nn.Linear(width, 1, bias=False)
        with torch.no_grad():
            self.springs.weight.zero_()
            self.springs.bias.zero_()
            self.wish.weight.mul_(_FIRST_WISH)

    def forward(
        self, setting: _Setting, positions: Tensor, scalars: Tensor, vectors: Tensor, edges: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        batch, graph = setting.batch, setting.batch.graph
        lengths, directions = batch.measure(positions)
        edges = edges + self.geometry(_describe(setting, lengths))
        scalars, vectors = self._pass_messages(setting, directions, scalars, vectors, edges)
        scalars, vectors = self._update(scalars, vectors)

        sent, received = self.to_edges(_normalise(scalars)).chunk(2, dim=-1)
        ends = sent.index_select(0, graph.senders) + received.index_select(0, graph.receivers)
        hidden = silu(edges + ends)
        edges = edges + self.edge_update(hidden)

        # Both the stretch and the wish vanish like t(1 − t) towards the ends.
        evening, extra, log_stiffness = graph.both_ways(self.springs(hidden)).unbind(-1)
        stretch = evening * (setting.even_lengths - lengths) + setting.envelope * extra
        bounded = _LOG_STIFFNESS_RANGE * (log_stiffness / _LOG_STIFFNESS_RANGE).tanh()
        stiffness = setting.fade * (_BOND_LENGTH / setting.even_lengths) ** 4 * bounded.exp()
        wish = setting.envelope[:, None] * self.wish(vectors)[..., 0]
        positions = positions + relax_springs(batch, directions, stiffness, stretch, wish)
        return positions, scalars, vectors, edges

    def _pass_messages(
        self, setting: _Setting, directions: Tensor, scalars: Tensor, vectors: Tensor, edges: Tensor
    ) -> tuple[Tensor, Tensor]:
        graph = setting.batch.graph
        filters = self.filters(silu(edges) * (setting.fade[..., None] / _NEIGHBOURS))
        filters = filters[:, :, None].chunk(3, dim=-1)
        messages = self.messages(_normalise(scalars))[:, :, None].chunk(3, dim=-1)
        carried = neighbour_sum(graph, messages[1] * vectors, filters[1])
        pointing = neighbour_sum(graph, messages[2], filters[2] * directions[..., None])
        scalars = scalars + neighbour_sum(graph, messages[0], filters[0])[:, :, 0]
        return scalars, vectors + carried + pointing

    def _update(self, scalars: Tensor, vectors: Tensor) -> tuple[Tensor, Tensor]:
        size = (1 + vectors.square().mean(dim=(2, 3), keepdim=True)).sqrt()
        left, right = self.mix(vectors / size).chunk(2, dim=-1)
        norms = (right.square().sum(dim=2) + 1e-4).sqrt()
        gates = self.gates(torch.cat([_normalise(scalars), norms], dim=-1)).chunk(4, dim=-1)
        scalars = scalars + gates[0] + gates[1] * (left * right).sum(dim=2)
        vectors = vectors + gates[2][:, :, None] * left
        if self.cross_products:  # the one term that tells left from right
            vectors = vectors + gates[3][:, :, None] * torch.linalg.cross(left, right, dim=2)
        return scalars, vectors


def _describe(setting: _Setting, lengths: Tensor) -> Tensor:
    """(edges, knots, _RADIAL + 4): a length, and how far it is from changing evenly."""
    ratio = lengths / setting.batch.covalent
    strain = (lengths / setting.even_lengths).log()
    closeness = (1 - ratio).exp()
    extras = torch.stack([2 * strain, (10 * strain).tanh(), closeness, ratio.log()], dim=-1)
    return torch.cat([_radial(ratio), extras], dim=-1)


def _radial(ratio: Tensor) -> Tensor:
    low, high = _LOG_RANGE
    place = (ratio.log()[..., None] - low) * ((_RADIAL - 1) / (high - low))
    # The clamp keeps denormal numbers, which are slow on a CPU, out of the network.
    return (-(place - torch.arange(_RADIAL, device=ratio.device)).square().clamp(max=30) / 2).exp()


def _normalise(scalars: Tensor) -> Tensor:
    return nn.functional.layer_norm(scalars, scalars.shape[-1:])


def _perceptron(inputs: int, hidden: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.SiLU(), nn.Linear(hidden, outputs))
