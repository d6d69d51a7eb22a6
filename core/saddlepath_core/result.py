"""What comes out of the workflow. All positions are in the input reactant's atom order."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from ase import Atoms

from saddlepath_core.arrays import Array, Indices
from saddlepath_core.reaction import Reaction, System
from saddlepath_core.units import KCAL_PER_EV

Status = Literal["verified", "multistep", "barrierless", "unverified", "failed"]
STAGES = ("load", "prepare", "search", "verify", "thermochemistry", "correct")
Bond = tuple[int, int]


@dataclass(frozen=True)
class Cost:
    """Gradient calls and CPU seconds."""

    calls: int = 0
    seconds: float = 0.0


@dataclass(frozen=True, eq=False)
class StationaryPoint:
    """A minimum or a saddle."""

    positions: Array
    energy: float
    max_force: float
    hessian: Array | None = None
    """(3 atoms, 3 atoms), in eV/Å²."""
    wavenumbers: Array | None = None
    """Ascending, in cm⁻¹, without rigid motions. An imaginary one is negative."""
    mode: Array | None = None
    """A saddle's imaginary mode as a unit Cartesian displacement, toward the product."""
    diradical: bool = False
    """Whether a tiny gap or fractional occupations make a diradical likely."""


@dataclass(frozen=True, eq=False)
class Molecule:
    """One molecule of a side, relaxed alone."""

    atoms: Indices
    """Where its atoms stand in the reaction's order."""
    system: System
    minimum: StationaryPoint


@dataclass(frozen=True, eq=False)
class Profile:
    """Structures along a path, from the reactant's side to the product's."""

    frames: Array
    energies: Array


@dataclass(frozen=True)
class Attempt:
    """One try on the ladder of search methods."""

    method: str
    outcome: str
    calls: int


@dataclass(frozen=True, kw_only=True)
class Thermochemistry:
    """At the level of the potential, from the molecules apart."""

    temperature_k: float
    standard_state: str
    barrier_0k_kcal: float
    """ΔE₀‡: zero-point energy included."""
    enthalpy_barrier_kcal: float
    free_barrier_kcal: float
    enthalpy_kcal: float | None
    """Of the reaction. None, as the next, if the product's molecules could not be told."""
    free_energy_kcal: float | None
    tunnelling: float
    """Eckart's transmission coefficient, which `rate` includes."""
    rate: float
    rate_unit: str


@dataclass(frozen=True, kw_only=True)
class Corrected:
    """A corrector's estimate of a higher level, from the molecules apart."""

    level: str
    barrier_0k_kcal: float
    """ΔE₀‡: zero-point energy included."""
    sigma_kcal: float
    """Of that barrier and of the free one. The 90% interval is ±1.645σ."""
    reverse_barrier_0k_kcal: float | None = None
    enthalpy_kcal: float | None = None
    """ΔH of the reaction at 298.15 K."""
    enthalpy_sigma_kcal: float | None = None
    free_barrier_kcal: float | None = None
    """This and `rate` have the temperature, standard state and unit of the thermochemistry."""
    rate: float | None = None


@dataclass(frozen=True, eq=False)
class Result:
    """The answer for one reaction. Its barriers are None unless the status vouches for them."""

    reaction: Reaction
    status: Status
    reason: str
    level: str
    """The level of theory of every energy and geometry here."""
    reactant_minimum: StationaryPoint | None = None
    product_minimum: StationaryPoint | None = None
    saddle: StationaryPoint | None = None
    """The TS if verified; else the best saddle found, for the user to rescue."""
    irc: Profile | None = None
    """The saddle's IRC. Its first and last frames are the relaxed ends."""
    reactant_molecules: tuple[Molecule, ...] = ()
    """The reactant's molecules apart. Empty if their charges or spins could not be told."""
    product_molecules: tuple[Molecule, ...] = ()
    """The same for the product, if the thermochemistry or the corrector needed them."""
    thermochemistry: Thermochemistry | None = None
    corrected: Corrected | None = None
    other_saddles: tuple[StationaryPoint, ...] = ()
    """Distinct verified TSs of other conformers, lowest first. None lies below `saddle`."""
    bonds_made: tuple[Bond, ...] = ()
    bonds_broken: tuple[Bond, ...] = ()
    notes: tuple[str, ...] = ()
    attempts: tuple[Attempt, ...] = ()
    cost: Mapping[str, Cost] = field(default_factory=lambda: dict.fromkeys(STAGES, Cost()))

    @property
    def reactant(self) -> Atoms | None:
        """The relaxed reactant."""
        return self._atoms(self.reactant_minimum)

    @property
    def product(self) -> Atoms | None:
        """The relaxed product."""
        return self._atoms(self.product_minimum)

    @property
    def ts(self) -> Atoms | None:
        """The transition state, if verified."""
        return self._atoms(self._verified_saddle)

    @property
    def barrier_kcal(self) -> float | None:
        """Electronic ΔE‡ from the relaxed reactant."""
        return _rise_kcal(self._verified_saddle, self.reactant_minimum)

    @property
    def reverse_barrier_kcal(self) -> float | None:
        """Electronic ΔE‡ from the relaxed product."""
        return _rise_kcal(self._verified_saddle, self.product_minimum)

    @property
    def separated_barrier_kcal(self) -> float | None:
        """Electronic ΔE‡ from the reactant's molecules, relaxed apart."""
        return _rise_kcal(self._verified_saddle, *(m.minimum for m in self.reactant_molecules))

    @property
    def reaction_energy_kcal(self) -> float | None:
        """Electronic ΔE between the relaxed endpoints."""
        return _rise_kcal(self.product_minimum, self.reactant_minimum)

    @property
    def _verified_saddle(self) -> StationaryPoint | None:
        return self.saddle if self.status == "verified" else None

    def _atoms(self, point: StationaryPoint | None) -> Atoms | None:
        return None if point is None else self.reaction.system.atoms(point.positions)


def _rise_kcal(top: StationaryPoint | None, *base: StationaryPoint | None) -> float | None:
    energies = [point.energy for point in base if point is not None]
    if top is None or not energies:
        return None
    return (top.energy - sum(energies)) * KCAL_PER_EV
