"""Trains PairNet on reactions with a known IRC. It makes no energy calls."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from saddlepath_core.arrays import Indices, Mask
from saddlepath_core.errors import InputError
from saddlepath_core.geometry.alignment import align
from saddlepath_core.interfaces.dataset import Record
from saddlepath_core.interfaces.potential import Domain
from saddlepath_core.interfaces.training import Trainer, TrainingJob
from saddlepath_plugins.interpolators.geodesic import coarse_geodesic
from saddlepath_plugins.networks.domain import describe_domain
from saddlepath_plugins.networks.training import TrainingRun
from saddlepath_plugins.networks.weights import Card
from saddlepath_plugins.path_models.pairnet.encoding import encode
from saddlepath_plugins.path_models.pairnet.model import NAME, load
from saddlepath_plugins.path_models.pairnet.network import (
    ELEMENTS,
    GUIDES,
    KNOTS,
    Inputs,
    forward,
    layer_shapes,
)
from saddlepath_plugins.path_models.pairnet.options import PairNetOptions
from saddlepath_plugins.path_models.pairnet.targets import knot_lengths

_TOP = KNOTS // 2
_ERROR_WEIGHT = 0.01  # of learning the likely errors, which only steer the fit of positions
_SIZE_WINDOW = 0.03  # a batch is drawn from this share of the reactions on each side, by size


class Network(nn.ModuleDict):
    """The weights, and torch's side of `network.Backend`."""

    xp: Any = torch

    def __init__(self, width: int, layers: int, dropout: float = 0.0) -> None:
        shapes = layer_shapes(width, layers)
        super().__init__({name: nn.Linear(*shape) for name, shape in shapes.items()})
        self["element"] = nn.Embedding(ELEMENTS, width)
        for weight in self["knots"].parameters():
            nn.init.zeros_(weight)
        self._layers, self._dropout = layers, dropout

    def forward(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        return forward(self, inputs, self._layers)

    def linear(self, name: str, values: Tensor) -> Tensor:
        outputs: Tensor = self[name](values)
        return outputs

    def embed(self, numbers: Tensor) -> Tensor:
        return self.linear("element", numbers)

    def normalise(self, values: Tensor) -> Tensor:
        return functional.rms_norm(values, values.shape[-1:], eps=1e-6)

    def silu(self, values: Tensor) -> Tensor:
        return functional.silu(values)

    def dropout(self, values: Tensor) -> Tensor:
        return functional.dropout(values, self._dropout, self.training)

    def take(self, values: Tensor, indices: Tensor) -> Tensor:
        return values.index_select(1, indices)

    def dense(self, values: Tensor) -> Tensor:
        return values.contiguous()

    def constant(self, values: Any) -> Tensor:
        return torch.from_numpy(values).to(next(self.parameters()).device, non_blocking=True)


class Examples:
    """Encoded reactions on the device, in order of size."""

    def __init__(self, records: Sequence[Record], device: torch.device) -> None:
        records = sorted(records, key=lambda record: len(record.reaction.reactant))
        self.sizes = np.array([len(record.reaction.reactant) for record in records])
        numbers = np.zeros((len(records), self.sizes[-1]), int)
        tables = []
        for row, record in zip(numbers, records, strict=True):
            reaction = record.reaction
            if record.ts is None or record.irc is None:
                raise InputError(
                    f"{NAME} learns from IRCs, and {reaction.name!r} has none: compute them with "
                    "`saddlepath dataset`, or train `mepin`, which needs endpoints alone"
                )
            reaction = replace(reaction, product=align(reaction.product, reaction.reactant))
            inputs = encode(reaction.system.numbers, coarse_geodesic(reaction, 0))
            row[: len(reaction.reactant)] = reaction.system.numbers
            targets = knot_lengths(reaction, record.ts, record.irc)
            tables.append(
                np.hstack([inputs.lengths[0], inputs.covalent[0], inputs.real[0], targets])
            )
        self._numbers = torch.as_tensor(numbers, device=device)
        self._table = torch.as_tensor(np.concatenate(tables), device=device)
        self._counts = torch.as_tensor([len(table) for table in tables], device=device)
        self._offsets = self._counts.cumsum(0) - self._counts

    def batch(self, chosen: Indices, swapped: Mask) -> tuple[Inputs, Tensor]:
        """Padded to the largest reaction, with the ends of some swapped."""
        atoms, device = int(self.sizes[chosen].max()), self._table.device
        which, swap = (torch.as_tensor(values, device=device) for values in (chosen, swapped))
        pair = torch.arange(atoms * (atoms + 1) // 2, device=device)
        # Padding repeats a reaction's first pair, which is on the diagonal and so counts nowhere.
        table = self._table[self._offsets[which, None] + pair * (pair < self._counts[which, None])]
        lengths, covalent, real, targets = torch.split(table, [GUIDES, 1, 1, KNOTS], -1)
        lengths, targets = (x.flip(-1).where(swap[:, None, None], x) for x in (lengths, targets))
        return Inputs(self._numbers[which, :atoms], lengths, covalent, real), targets


class PairNetTrainer(Trainer):
    def __init__(self, options: PairNetOptions) -> None:
        self._options = options.training

    def train(self, job: TrainingJob) -> Mapping[str, float]:
        options = self._options
        torch.manual_seed(job.seed)
        torch.set_float32_matmul_precision("high")
        width, layers, domain, tensors = options.width, options.layers, Domain(frozenset()), None
        if job.initial_weights is not None:
            weights, width, layers, domain = load(job.initial_weights)
            tensors = {name: torch.tensor(array) for name, array in weights.tensors.items()}
        network = Network(width, layers, options.dropout)
        if tensors is not None:
            network.load_state_dict(tensors)
        run = TrainingRun(
            job,
            network,
            steps=options.steps,
            learning_rate=options.learning_rate,
            settings=asdict(options),
        )
        examples = Examples(job.train, run.device)
        held_out = Examples(job.validation, run.device) if job.validation else None

        def validate(network: Network) -> Mapping[str, float]:
            return {} if held_out is None else _scores(network, held_out, options.pairs_per_batch)

        count = len(job.train)
        for (anchor,) in run.batches(count, 1, validate):
            size = _batch_size(examples.sizes[anchor], options.pairs_per_batch)
            reach = (
                max(size // 2, int(_SIZE_WINDOW * count)) * 12 // max(examples.sizes[anchor], 12)
            )
            window = np.arange(max(anchor - reach, 0), min(anchor + reach + 1, count))
            chosen = run.rng.permutation(window)[:size]
            inputs, targets = examples.batch(chosen, run.rng.random(len(chosen)) < 0.5)
            lengths, errors = network(inputs)
            misfit, surprise = _losses(inputs, lengths, errors, targets)
            run.update((misfit + _ERROR_WEIGHT * surprise).mean(), {"loss": misfit.mean()})

        systems = (record.reaction.system for record in job.train)
        data = {
            "source": job.data,
            "reactions": count,
            "learned_from": "transition states and IRCs",
            "training": asdict(options),
            "domain": describe_domain(systems, domain),
        }
        return run.finish(
            Card(model=NAME, config={"width": width, "layers": layers}, data=data), validate
        )


def _batch_size(atoms: int, pairs: int) -> int:
    return max(1, int(2 * pairs // (atoms * (atoms + 1))))


def _losses(
    inputs: Inputs, lengths: Tensor, errors: Tensor, targets: Tensor
) -> tuple[Tensor, Tensor]:
    """For each reaction: the misfit of the distances, and the Laplace loss of their errors."""
    deviation = (lengths - targets).abs()
    # Close pairs set the energy, and the knots near the top set the barrier.
    knot = torch.arange(KNOTS, device=lengths.device)
    weights = inputs.real * targets.clamp(min=1) ** -3 * (1 + 6 * 0.4 ** (knot - _TOP).abs())
    total = weights.sum((1, 2))
    surprise = inputs.real * (deviation.detach() * (-errors).exp() + errors)
    return (weights * deviation).sum((1, 2)) / total, surprise.mean(2).sum(1) / inputs.real.sum(
        (1, 2)
    )


def _scores(network: Network, examples: Examples, pairs: int) -> dict[str, float]:
    misfits, top_errors = [], []
    size = _batch_size(examples.sizes[-1], pairs)
    for first in range(0, len(examples.sizes), size):
        chosen = np.arange(len(examples.sizes))[first : first + size]
        inputs, targets = examples.batch(chosen, np.zeros(len(chosen), bool))
        lengths, errors = network(inputs)
        misfits.append(_losses(inputs, lengths, errors, targets)[0])
        deviation = (inputs.real * (lengths - targets).abs())[..., _TOP]
        top_errors.append(deviation.sum(1) / inputs.real.sum((1, 2)))
    return {
        "loss": torch.cat(misfits).mean().item(),
        "median_ts_distance_error": torch.cat(top_errors).median().item(),
    }
