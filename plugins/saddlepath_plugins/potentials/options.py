"""Options of the built-in potentials, apart from the modules that are slow to import."""

from dataclasses import dataclass
from typing import Literal

from saddlepath_core.errors import InputError
from saddlepath_core.hooks import option


@dataclass(frozen=True)
class XtbOptions:
    method: Literal["gfn1", "gfn2"] = option("gfn2", "The parametrisation.")
    electronic_temperature: float = option(300.0, "Of the Fermi smearing, in K.")

    def __post_init__(self) -> None:
        if not 0 < self.electronic_temperature < 1e5:
            raise InputError("electronic_temperature must lie between 0 and 100000 K")
