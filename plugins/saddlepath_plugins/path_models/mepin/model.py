"""MEPIN (Nam et al., "Transferable Learning of Reaction Pathways from Geometric Priors", 2025)."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch

from saddlepath_core.errors import InputError, MissingResourceError
from saddlepath_core.geometry.spline import SplinePath
from saddlepath_core.interfaces.path import Interpolator, PathModel, ReactionPath
from saddlepath_core.interfaces.potential import Domain
from saddlepath_core.reaction import Reaction
from saddlepath_plugins.networks.direction import runs_backward
from saddlepath_plugins.networks.domain import read_domain
from saddlepath_plugins.networks.weights import Weights, load_weights
from saddlepath_plugins.path_models.mepin.batch import Batch
from saddlepath_plugins.path_models.mepin.network import Painn
from saddlepath_plugins.path_models.mepin.options import MepinOptions, NetworkOptions
from saddlepath_plugins.path_models.mepin.start import interpolate

NAME = "mepin"
SHIPPED = Path(__file__).with_name("weights")


@dataclass(frozen=True)
class Design:
    """What a card must say for the network to be rebuilt."""

    variant: str
    network: NetworkOptions

    @property
    def straight(self) -> bool:
        return self.variant == "l"

    def config(self) -> dict[str, Any]:
        return {"variant": self.variant, **asdict(self.network)}


def load(path: Path) -> tuple[Painn, Design, Domain, Weights]:
    weights = load_weights(path, NAME)
    try:
        config = dict(weights.card.config)
        design = Design(MepinOptions(config.pop("variant")).variant, NetworkOptions(**config))
        with torch.device("meta"):  # spares the random start, and the caller's random state
            network = Painn(design.network)
        tensors = {name: torch.tensor(array) for name, array in weights.tensors.items()}
        network.load_state_dict(tensors, assign=True)
        return network, design, read_domain(weights.card.data["domain"]), weights
    except (KeyError, TypeError, ValueError, RuntimeError, InputError):
        raise MissingResourceError(f"{path} is damaged: its card does not describe it") from None


class Mepin(PathModel):
    """A cubic spline through the interpolation plus t(1 − t)φ, so velocities cost nothing."""

    def __init__(self, options: MepinOptions, geodesic: Interpolator) -> None:
        path = Path(options.weights or SHIPPED / f"{options.variant}.safetensors")
        self._network, self._design, self.domain, weights = load(path.expanduser())
        self._geodesic = None if self._design.straight else geodesic
        self.weights_hash = weights.hash

    def path(self, reaction: Reaction, variant: int = 0) -> ReactionPath:
        start = interpolate(reaction, self._design.network.segments, self._geodesic, variant)
        batch = Batch.of([start], self._network.element.weight)
        with torch.no_grad():
            frames = start.frames + batch.split(self._network(batch))[0]
        return SplinePath(frames[::-1] if runs_backward(reaction) else frames)
