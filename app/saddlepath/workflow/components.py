"""What the workflow is handed: plugins and settings."""

from collections.abc import Mapping
from dataclasses import dataclass

from saddlepath.thermo.options import ThermoOptions
from saddlepath_core.errors import InputError
from saddlepath_core.hooks import option
from saddlepath_core.interfaces.corrector import Corrector
from saddlepath_core.interfaces.optimizer import Optimizer
from saddlepath_core.interfaces.path import Interpolator
from saddlepath_core.interfaces.potential import Potential

FALLBACK_PATHS = ("geodesic", "idpp")


@dataclass(frozen=True)
class SearchOptions:
    max_attempts: int = option(24, "How many rungs of the ladder of methods to try.")
    max_step_attempts: int = option(
        24, "Further tries, at steps between intermediates. With 0, only one step is looked for."
    )
    max_steps: int = option(60, "Optimizer steps for one try at a saddle.")

    def __post_init__(self) -> None:
        if min(self.max_attempts, self.max_steps) < 1:
            raise InputError("max_attempts and max_steps must be at least 1")
        if self.max_step_attempts < 0:
            raise InputError("max_step_attempts must be at least 0")


@dataclass(frozen=True)
class Components:
    potential: Potential
    optimizer: Optimizer
    path: str
    """The name of the path method to try first."""
    paths: Mapping[str, Interpolator]
    """That method and each of `FALLBACK_PATHS`, by name."""
    thermochemistry: ThermoOptions | None = None
    corrector: Corrector | None = None
