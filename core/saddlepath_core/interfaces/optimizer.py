"""Optimizers for minima and saddles."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from saddlepath_core.arrays import Array, Mask
from saddlepath_core.interfaces.potential import Point, Surface


@dataclass(frozen=True, eq=False)
class Start:
    """Where an optimization begins, with hints that an optimizer is free to ignore."""

    point: Point
    bonds: Mask | None = None
    """(atoms, atoms): pairs that are bonded somewhere on the way."""
    hessian: Array | None = None
    """An estimate at `point`, (3 atoms, 3 atoms) in eV/Å²."""
    direction: Array | None = None
    """For a saddle: a displacement along the reaction."""


@dataclass(frozen=True, eq=False)
class Optimized:
    """Where an optimization stopped."""

    point: Point
    converged: bool


class Optimizer(ABC):
    """Converged means that the largest force on an atom is under `max_force`, in eV/Å."""

    @abstractmethod
    def minimum(
        self, surface: Surface, start: Start, max_force: float, max_steps: int
    ) -> Optimized: ...

    @abstractmethod
    def saddle(
        self, surface: Surface, start: Start, max_force: float, max_steps: int
    ) -> Optimized: ...
