"""Sella (Hermes, Sargsyan, Najm and Zádor, J. Chem. Theory Comput. 18, 6974, 2022)."""

import os
import warnings
from typing import Any

import numpy as np
from ase import Atoms
from ase.calculators.calculator import BaseCalculator
from sella import Sella

from saddlepath_core.errors import SaddlepathError
from saddlepath_core.hooks import NoOptions
from saddlepath_core.interfaces.optimizer import Optimized, Optimizer, Start
from saddlepath_core.interfaces.potential import Point, Surface

# Sella leaves net forces and torques out of its test, so it is asked for a little more.
_FORCE_MARGIN = 0.9


class SellaOptimizer(Optimizer):
    """It finds its own bonds and Hessian, and ignores the hints in `Start`."""

    def __init__(self, options: NoOptions) -> None:
        pass

    def minimum(
        self, surface: Surface, start: Start, max_force: float, max_steps: int
    ) -> Optimized:
        return _optimize(surface, start.point, max_force, max_steps, order=0)

    def saddle(self, surface: Surface, start: Start, max_force: float, max_steps: int) -> Optimized:
        return _optimize(surface, start.point, max_force, max_steps, order=1)


class _SurfaceCalculator(BaseCalculator):
    implemented_properties = ["energy", "forces"]  # noqa: RUF012

    def __init__(self, surface: Surface, point: Point) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._surface, self._point = surface, point

    def point(self, atoms: Atoms) -> Point:
        if not np.array_equal(atoms.positions, self._point.positions):
            self._point = self._surface.evaluate(atoms.positions.copy())
        return self._point

    def calculate(self, atoms: Atoms, properties: Any, system_changes: Any) -> None:
        point = self.point(atoms)
        self.results = {"energy": point.energy, "forces": -point.gradient}


def _optimize(
    surface: Surface, point: Point, max_force: float, max_steps: int, order: int
) -> Optimized:
    if point.max_force < max_force:
        return Optimized(point, True)
    atoms = Atoms(surface.system.numbers, point.positions)
    atoms.calc = calculator = _SurfaceCalculator(surface, point)
    with warnings.catch_warnings(action="ignore"):
        try:
            with Sella(atoms, order=order, internal=True, logfile=os.devnull) as optimizer:
                for _ in optimizer.irun(_FORCE_MARGIN * max_force, max_steps):
                    point = calculator.point(atoms)
                    if point.max_force < max_force:
                        break
        except SaddlepathError:
            raise
        except (RuntimeError, ValueError, AssertionError):
            # Its internal coordinates broke down; the last good point is the answer.
            return Optimized(point, False)
    return Optimized(point, point.max_force < max_force)
