"""PairNet as a path model. It runs on numpy alone."""

from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from saddlepath_core.arrays import Array
from saddlepath_core.errors import MissingResourceError
from saddlepath_core.geometry.spline import SplinePath
from saddlepath_core.interfaces.path import PathModel, ReactionPath
from saddlepath_core.interfaces.potential import Domain
from saddlepath_core.reaction import Reaction
from saddlepath_plugins.interpolators.chain import fit_distances
from saddlepath_plugins.interpolators.geodesic import coarse_geodesic
from saddlepath_plugins.networks.backend import NumpyBackend
from saddlepath_plugins.networks.direction import runs_backward
from saddlepath_plugins.networks.domain import read_domain
from saddlepath_plugins.networks.weights import Weights, load_weights
from saddlepath_plugins.path_models.pairnet.curvature import correction, pair_directions
from saddlepath_plugins.path_models.pairnet.encoding import encode
from saddlepath_plugins.path_models.pairnet.network import (
    KNOTS,
    forward,
    layer_shapes,
    pair_indices,
)
from saddlepath_plugins.path_models.pairnet.options import PairNetOptions

NAME = "pairnet"
SHIPPED = Path(__file__).with_name("weights") / "default.safetensors"
_LEAST_ERROR = 0.005  # Å; no distance is trusted more than this
_FIT_WEIGHT, _FRICTION, _TOLERANCE = 10.0, 1e-4, 1e-2
_SOFTEST = 0.2  # of the model's curvature; a flat mode that was mispredicted makes a wild step


def load(path: Path) -> tuple[Weights, int, int, Domain]:
    """The weights, their width and layers, and what they were trained on."""
    weights = load_weights(path, NAME)
    try:
        width, layers = (int(weights.card.config[key]) for key in ("width", "layers"))
        shapes = layer_shapes(width, layers)
        if any(weights.tensors[f"{name}.weight"].T.shape != shapes[name] for name in shapes):
            raise ValueError
        return weights, width, layers, read_domain(weights.card.data["domain"])
    except (KeyError, TypeError, ValueError):
        raise MissingResourceError(f"{path} is damaged: its card does not describe it") from None


def _ready(path: Path) -> tuple[NumpyBackend, int, Domain, str]:
    weights, _, layers, domain = load(path)
    return NumpyBackend(weights.tensors), layers, domain, weights.hash


# Loading takes longer than predicting. A user's own file may change, so it is read each time.
_shipped = cache(partial(_ready, SHIPPED))


class PairNet(PathModel):
    def __init__(self, options: PairNetOptions) -> None:
        ready = _ready(Path(options.weights).expanduser()) if options.weights else _shipped()
        self._backend, self._layers, self.domain, self.weights_hash = ready

    def excludes(self, reaction: Reaction) -> str | None:
        if np.array_equal(*reaction.bonds):
            return "reactions that change no bond"
        # A solvent moves a saddle far less than the prediction's own error.
        return self.domain.excludes(replace(reaction.system, solvent=None))

    def path(self, reaction: Reaction, variant: int = 0) -> ReactionPath:
        # The network always sees one direction, so that swapping the ends exactly reverses it.
        if backward := runs_backward(reaction):
            reaction = replace(reaction, reactant=reaction.product, product=reaction.reactant)
        guides = coarse_geodesic(reaction, variant)
        count = guides.shape[1]
        outputs = forward(self._backend, encode(reaction.system.numbers, guides), self._layers)
        certainty = _FIT_WEIGHT / (1 + np.exp(2 * outputs.errors) / _LEAST_ERROR**2)
        targets, weights = (
            values[0].T[:, pair_indices(count)[2]].reshape(KNOTS, count, count)
            for values in (outputs.lengths, certainty)
        )
        frames = SplinePath(guides).positions(np.linspace(0, 1, KNOTS + 2))
        frames = fit_distances(frames, targets, weights, _FRICTION, _TOLERANCE)
        return _Path(frames[::-1] if backward else frames, reaction, outputs.curvature[0])


class _Path(SplinePath):
    def __init__(self, frames: Array, reaction: Reaction, curvature: Array) -> None:
        super().__init__(frames, top=0.5)
        self._reaction, self._curvature = reaction, curvature

    def top_hessian(self) -> Array:
        frame, directions = pair_directions(self._reaction, self.frames[len(self.frames) // 2])
        changes, modes = np.linalg.eigh(correction(self._curvature, directions, directions))
        curvatures = np.maximum(1 + changes, _SOFTEST)
        curvatures[0] = min(1 + changes[0], -_SOFTEST)
        modes = frame.to_whitened.T @ (modes - frame.rigid @ (frame.rigid.T @ modes))
        hessian: Array = (modes * curvatures) @ modes.T
        return hessian
