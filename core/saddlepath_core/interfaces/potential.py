"""Potentials: the energy and gradient of structures."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from ase.data import chemical_symbols

from saddlepath_core.arrays import Array, Indices
from saddlepath_core.errors import UnsupportedError
from saddlepath_core.reaction import System

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


@dataclass(frozen=True)
class Domain:
    """The systems that a potential or a model covers."""

    elements: frozenset[int]
    charged: bool = False
    open_shell: bool = False
    solvents: frozenset[str] = frozenset()

    def excludes(self, system: System) -> str | None:
        """All about the system that is not covered, as a noun phrase; None if all is."""
        foreign = sorted(set(system.numbers.tolist()) - self.elements)
        missing = [chemical_symbols[number] for number in foreign]
        if system.charge and not self.charged:
            missing.append("ions")
        if system.multiplicity > 1 and not self.open_shell:
            missing.append("open shells")
        if system.solvent is not None and system.solvent not in self.solvents:
            known = ", ".join(sorted(self.solvents)) or "none"
            missing.append(f"the solvent {system.solvent!r} (its solvents: {known})")
        return ", ".join(missing) or None


@dataclass(frozen=True, eq=False)
class Point:
    """A structure with its energy (eV) and gradient (eV/Å)."""

    positions: Array
    energy: float
    gradient: Array

    @property
    def max_force(self) -> float:
        """The largest force on one atom."""
        return float(np.sqrt(np.square(self.gradient).sum(axis=1).max()))


@dataclass(frozen=True, eq=False)
class Basis:
    """The orbitals in a basis of functions on atoms."""

    coefficients: Array
    """(functions, orbitals)."""
    atoms: Indices
    """The atom of each function."""
    momenta: Indices
    """0 for an s function, 1 for p, 2 for d."""


@dataclass(frozen=True, eq=False)
class ElectronicStructure:
    """What a quantum-chemical potential knows beyond the energy."""

    charges: Array
    """Partial charge of each atom."""
    orbital_energies: Array
    """Ascending, in eV."""
    occupations: Array
    """Electrons in each spatial orbital, from 0 to 2."""
    atomic_energies: Array | None = None
    """The energy shared out over the atoms. A learned corrector may need this and the next."""
    basis: Basis | None = None
    smearing_energy: float = 0.0
    """TS of the Fermi smearing, in eV: by so much it has lowered the surface's energy."""
    orbital_degeneracy: float = 1.0
    """How many spatial states share the ground level: 2 for OH. It need not be whole."""
    dipole: float = 0.0
    """The dipole moment's size, in e Å. It means nothing for an ion."""


class Surface(ABC):
    """One system on one potential. It may warm-start from its last call; a new one starts cold."""

    batches: bool = False
    """Whether `evaluate_many` saves work, so that it pays although one failure loses them all."""

    def __init__(self, system: System) -> None:
        self.system = system

    @abstractmethod
    def evaluate(self, positions: Array) -> Point:
        """Raises `ConvergenceError` rather than return an unconverged energy."""

    def evaluate_many(self, frames: Iterable[Array]) -> list[Point]:
        """Override this where a batch is faster."""
        return [self.evaluate(positions) for positions in frames]

    def energy(self, positions: Array) -> float:
        """Override this where the energy alone is cheaper."""
        return self.evaluate(positions).energy

    def hessian(self, positions: Array) -> Array | None:
        """The analytic Hessian, (3 atoms, 3 atoms) in eV/Å²; None if there is none."""
        return None

    def electronic_structure(self) -> ElectronicStructure | None:
        """Of the structure evaluated last; None for a potential without electrons."""
        return None

    def is_unstable(self) -> bool:
        """Whether, at the structure evaluated last, unpairing a closed shell lowers the energy.

        So it does in a singlet diradical, whether or not the surface follows it.
        """
        return False


class Potential(ABC):
    """A level of theory."""

    domain: Domain
    weights_hash: str | None = None
    """Identifies the weights of a learned potential, so that stored runs are keyed by them."""
    costly: bool = False
    """True for DFT and its like. Reactions are then searched on a cheap potential first."""
    semiempirical: bool = False
    """True where a barrier can be off by 10 kcal/mol, so that a rate is marked as rough."""
    resolves_spin: bool = True
    """False without spin polarisation: energies of different multiplicities cannot be compared."""
    forkable: bool = False
    """True if a forked copy can run beside it: it has no files, threads or GPU of its own."""
    cores: int = 1
    """How many it may use. The workflow sets this, and holds every library to one thread."""

    @abstractmethod
    def level(self, system: System) -> str:
        """The level of theory as a paper would name it, with the solvent model."""

    @abstractmethod
    def surface(self, system: System) -> Surface:
        """A new, cold handle for a system that passed `check`."""

    def for_system(self, system: System) -> tuple["Potential", str | None]:
        """The potential that a whole reaction runs on, with a note if it is another one."""
        return self, None

    def check(self, system: System) -> None:
        """Raises `UnsupportedError` for a system that this potential would get wrong."""
        if missing := self.domain.excludes(system):
            raise UnsupportedError(f"{self.level(system)} does not cover {missing}")

    def side_by_side(
        self, system: System, job: Callable[[Item], Outcome], items: Iterable[Item]
    ) -> list[Outcome]:
        """Each job makes its own surfaces. Override this where threads can run them at once."""
        return [job(item) for item in items]
