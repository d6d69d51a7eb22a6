"""The paper's network, a variant of AIMNet2-NSE. It sees the geometry alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from saddlepath_core.geometry.bonds import distances
from saddlepath_plugins.correctors.delta2.features import Features
from saddlepath_plugins.networks.backend import ELEMENTS
from saddlepath_plugins.networks.graph import Graph, collect, neighbour_sum

_CUTOFF, _NEAREST = 7.0, 0.8  # Å
_RADIAL, _EMBEDDING, _PASSES = 24, 16, 2
_VECTORS = 8  # combinations of the radial functions whose directions are compared


@dataclass(frozen=True, eq=False)
class Environments:
    """Several structures as one graph, with the terms of their atomic environment vectors."""

    graph: Graph
    numbers: Tensor
    owners: Tensor
    radial: Tensor
    """(edges, radial functions)."""
    directions: Tensor
    charges: Tensor
    """The low level's. The charge network learns them, and is told only their sums."""
    totals: Tensor


def environments(structures: Sequence[Features], device: torch.device) -> Environments:
    graph = Graph.join([distances(each.positions) < _CUTOFF for each in structures], device)
    numbers, positions, charges = (
        torch.as_tensor(np.concatenate([getattr(each, name) for each in structures]), device=device)
        for name in ("numbers", "positions", "charges")
    )
    sizes = [len(each.numbers) for each in structures]
    owners = torch.as_tensor(np.repeat(np.arange(len(sizes)), sizes), device=device)
    offsets = graph.across(positions).float()
    lengths = offsets.norm(dim=1, keepdim=True)
    centres = torch.linspace(_NEAREST, _CUTOFF, _RADIAL, device=device)
    gaussians = torch.exp(-((lengths - centres) / (centres[1] - centres[0])).square().clamp(max=30))
    radial = gaussians * (1 + torch.cos(torch.pi * lengths / _CUTOFF)) / 2
    charges = charges.float()[:, None]
    totals = collect(charges, owners, len(sizes)).round()
    return Environments(graph, numbers, owners, radial, offsets / lengths, charges, totals)


class _Pass(nn.Module):
    """Embeds the environment in the neighbours' features, and feeds it to a perceptron."""

    def __init__(self, features: int, width: int, outputs: int) -> None:
        super().__init__()
        self.combine = nn.Linear(_RADIAL, _VECTORS, bias=False)
        self.perceptron = _perceptron(features * (1 + _RADIAL + _VECTORS), width, outputs)

    def forward(self, around: Environments, features: Tensor) -> Tensor:
        vectors = (self.combine(around.radial)[:, :, None] * around.directions[:, None]).flatten(1)
        terms = torch.cat([around.radial, vectors], 1)[:, None]
        sums = neighbour_sum(around.graph, features[:, :, None], terms)
        sizes = sums[..., _RADIAL:].reshape(*features.shape, _VECTORS, 3).square().sum(3)
        embedded = torch.cat([features, sums[..., :_RADIAL].flatten(1), sizes.flatten(1)], 1)
        outputs: Tensor = self.perceptron(embedded)
        return outputs


class PaperNetwork(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        wide = 4 * width
        self.element, self.charge_element = (nn.Embedding(ELEMENTS, _EMBEDDING) for _ in range(2))
        self.charge_network = _Pass(_EMBEDDING, width, 2)
        self.passes = nn.ModuleList(
            _Pass(_EMBEDDING + 1, wide, _EMBEDDING + 2) for _ in range(_PASSES)
        )
        self.last_pass = _Pass(_EMBEDDING + 1, wide, wide)
        self.head = nn.Sequential(nn.GELU(), nn.Linear(wide, 2 * width), nn.GELU())
        self.energy = nn.Linear(2 * width, 1)

    def forward(self, around: Environments) -> tuple[Tensor, Tensor, Tensor]:
        """Each structure's energy and summed last layer, and the first charges' squared error."""
        first = _equilibrate(
            around, self.charge_network(around, self.charge_element(around.numbers))
        )
        features, charges = self.element(around.numbers), first.detach()
        for each in self.passes:
            update = each(around, torch.cat([features, charges], 1))
            features = features + update[:, 2:]
            charges = _equilibrate(around, update[:, :2] + nn.functional.pad(charges, (0, 1)))
        last = self.head(self.last_pass(around, torch.cat([features, charges], 1)))
        sums = collect(torch.cat([self.energy(last), last], 1), around.owners, len(around.totals))
        return sums[:, 0], sums[:, 1:], (first - around.charges).square().mean()


def _equilibrate(around: Environments, outputs: Tensor) -> Tensor:
    """Neural charge equilibration: what the charges lack of their sum is shared out by weight."""
    charges, weights = outputs[:, :1], nn.functional.softplus(outputs[:, 1:]) + 1e-6
    sums = collect(torch.cat([charges, weights], 1), around.owners, len(around.totals))
    shared: Tensor = (
        charges + weights * ((around.totals - sums[:, :1]) / sums[:, 1:])[around.owners]
    )
    return shared


def _perceptron(inputs: int, width: int, outputs: int) -> nn.Module:
    return nn.Sequential(
        nn.Linear(inputs, width),
        nn.GELU(),
        nn.Linear(width, width // 2),
        nn.GELU(),
        nn.Linear(width // 2, outputs),
    )
