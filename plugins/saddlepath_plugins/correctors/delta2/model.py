"""Δ² as a corrector. The shipped network runs on numpy alone."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from hashlib import sha256
from pathlib import Path

import numpy as np

from saddlepath_core.arrays import Array
from saddlepath_core.errors import MissingResourceError, UnsupportedError
from saddlepath_core.interfaces.corrector import Correction, Corrector, CriticalPoint, Quantity
from saddlepath_core.interfaces.potential import Potential
from saddlepath_core.reaction import System
from saddlepath_plugins.correctors.delta2 import uncertainty
from saddlepath_plugins.correctors.delta2.features import Features, describe
from saddlepath_plugins.correctors.delta2.options import Delta2Options
from saddlepath_plugins.correctors.delta2.orbital_network import (
    Scales,
    encode,
    forward,
    layer_shapes,
)
from saddlepath_plugins.correctors.delta2.shape import Shape
from saddlepath_plugins.networks.backend import NumpyBackend
from saddlepath_plugins.networks.domain import joined, read_domain
from saddlepath_plugins.networks.weights import load_weights

NAME = "delta2"
SHIPPED = Path(__file__).with_name("weights")
_SHIPPED_NAMES = ("gas", "water")

_Predict = Callable[[Sequence[Features]], tuple[Array, Array]]


def locate(path: Path) -> Path:
    """`gas` and `water` name the shipped weights."""
    return SHIPPED / f"{path}.safetensors" if str(path) in _SHIPPED_NAMES else path.expanduser()


class Model:
    """One set of weights: from one low level to one high level."""

    def __init__(self, path: Path) -> None:
        self.weights = load_weights(path, NAME)
        card, tensors = self.weights.card, self.weights.tensors
        try:
            self.shape = Shape(**card.config)
            self.low_level, self.level = card.data["low_level"], card.data["level"]
            self.quantity: Quantity = card.data["quantity"]
            self.domain = read_domain(card.data["domain"])
            self._partial_bonds = set(card.data["partial_bonds"])
            self._per_molecule = float(tensors["per_molecule"][0])
            self._whitening, self._error_weights = tensors["whitening"], tensors["error_weights"]
            self._predict = self._in_torch() if self.shape.network == "paper" else self._in_numpy()
        except (KeyError, TypeError, ValueError, RuntimeError):
            raise MissingResourceError(
                f"{path} is damaged: its card does not describe it"
            ) from None

    def correct(self, structures: Sequence[Features]) -> Correction:
        # σ is calibrated on the training set's kinds of reaction, and is too small on others.
        if unseen := set().union(*(s.partial_bonds for s in structures)) - self._partial_bonds:
            bonds = " or ".join(sorted(unseen))
            raise UnsupportedError(f"{NAME} has seen no half-made {bonds} bond at {self.low_level}")
        energies, last = self._predict(structures)
        terms = uncertainty.terms(structures, energies, last, self._whitening)
        totals = self.shape.base(structures, self._per_molecule) + energies.mean(axis=0)
        covariance = np.tensordot(self._error_weights, terms, 1)
        return Correction(self.level, self.quantity, totals, covariance)

    def _in_torch(self) -> _Predict:
        from saddlepath_plugins.correctors.delta2.ensemble import Ensemble

        return Ensemble(self.shape, tensors=self.weights.tensors).eval().predict

    def _in_numpy(self) -> _Predict:
        shape, tensors = self.shape, self.weights.tensors
        layers = layer_shapes(shape.width, shape.layers)
        names = [f"{layer}.{part}" for layer in layers for part in ("weight", "bias")]
        stacked = {
            name: np.stack([tensors[f"members.{k}.{name}"] for k in range(shape.members)])
            for name in (*names, "element.weight")
        }
        if any(stacked[f"{name}.weight"].mT.shape[1:] != size for name, size in layers.items()):
            raise ValueError
        backend, scales = NumpyBackend(stacked), Scales(*(tensors[n] for n in Scales._fields))

        def predict(structures: Sequence[Features]) -> tuple[Array, Array]:
            energies, last = forward(
                backend, encode(shape.visible(structures), scales), shape.layers
            )
            return shape.unit * energies.astype(float), last

        return predict


@cache  # a user's own file may change, so that is read each time
def _shipped() -> list[Model]:
    return [Model(locate(Path(name))) for name in _SHIPPED_NAMES]


class Delta2(Corrector):
    def __init__(self, options: Delta2Options) -> None:
        models = [Model(locate(Path(options.weights)))] if options.weights else _shipped()
        self._models = {model.low_level: model for model in models}
        self.weights_hash = sha256("".join(m.weights.hash for m in models).encode()).hexdigest()

    def check(self, system: System, level: str) -> None:
        if level not in self._models:
            known = " and ".join(self._models)
            seen = joined([model.domain for model in self._models.values()])
            missing = seen.excludes(replace(system, solvent=None))  # the level tells the solvent
            more = f", nor on {missing}" if missing else ""
            raise UnsupportedError(f"{NAME} was trained on {known}, not on {level}{more}")
        if missing := self._models[level].domain.excludes(system):
            raise UnsupportedError(f"{NAME} was not trained on {missing}")

    def correct(self, potential: Potential, points: Sequence[CriticalPoint]) -> Correction:
        (level,) = {potential.level(point.system) for point in points}
        for point in points:
            self.check(point.system, level)
        return self._models[level].correct([describe(potential, point) for point in points])
