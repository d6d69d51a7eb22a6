"""The descriptor and the options of `pyscf`, apart from the modules that import PySCF."""

from dataclasses import dataclass
from typing import Literal

from saddlepath_core.errors import InputError
from saddlepath_core.extras import install_command
from saddlepath_core.hooks import Plugin, option


@dataclass(frozen=True)
class PyscfOptions:
    xc: str = option("wb97x-d3bj", "The functional as PySCF names it, or hf.")
    basis: str = option("ma-def2-tzvp", "The basis set as PySCF names it.")
    dispersion: Literal["auto", "none", "d3bj", "d3zero", "d4"] = option(
        "auto", "With auto: the functional's own, else D3(BJ), else D3(0). HF gets none."
    )
    ecp: str = option("auto", "Core potentials: the basis set's own, none, or a set by name.")
    density_fitting: bool = option(True, "Fit Coulomb and exchange integrals.")
    solvation: Literal["smd", "cpcm"] = option("smd", "The model for a run in a solvent.")
    grid: int | None = option(None, "PySCF's grid level. Unset, 3, or 5 for a meta-GGA.")

    def __post_init__(self) -> None:
        if self.grid is not None and not 2 <= self.grid <= 9:
            raise InputError(f"grid is 2 to 9, not {self.grid}; coarser ones spoil the forces")


PLUGINS = (
    Plugin(
        api=1,
        kind="potential",
        name="pyscf",
        summary="DFT and Hartree-Fock, through PySCF.",
        factory="saddlepath_plugins.potentials.dft.potential:Pyscf",
        describe="saddlepath_plugins.descriptions:pyscf",
        options=PyscfOptions,
        install=install_command("pyscf"),
        libraries=("pyscf", "pyscf-dispersion"),
    ),
)
