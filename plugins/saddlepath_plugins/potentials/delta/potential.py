"""GFN2-xTB plus a learned term, and in a solvent the first shell of ions."""

from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import replace
from pathlib import Path

from saddlepath_core.arrays import Array
from saddlepath_core.errors import UnsupportedError
from saddlepath_core.interfaces.potential import (
    ElectronicStructure,
    Item,
    Outcome,
    Point,
    Potential,
    Surface,
)
from saddlepath_core.reaction import System
from saddlepath_plugins.potentials.delta.model import Model, locate, shipped
from saddlepath_plugins.potentials.delta.options import DeltaOptions
from saddlepath_plugins.potentials.delta.solvation import IonSolvation
from saddlepath_plugins.potentials.options import XtbOptions
from saddlepath_plugins.potentials.xtb import Xtb

_LARGEST_CHARGE = 2
_LARGEST_MULTIPLICITY = 4  # that of the atoms N and P
_BATCH_ATOMS = 150  # so many go through the network at once; more would only slow its sums


class Delta(Potential):
    """Where its weights do not apply, it is plain xTB."""

    domain, forkable = Xtb.domain, Xtb.forkable
    resolves_spin = False  # it has seen too few excited spin states to be trusted with their order
    _falls_back = True
    """Not within one reaction, where a molecule on xTB would mix two levels."""

    def __init__(self, options: DeltaOptions) -> None:
        self._base = XtbOptions(options.method, options.electronic_temperature)
        self._xtb = Xtb(self._base)
        self._model = Model(locate(Path(options.weights))) if options.weights else shipped()
        self.weights_hash = self._model.weights.hash
        own = self.weights_hash != shipped().weights.hash
        self._name = "GFN2-xTB+Δ" + f"({self.weights_hash[:8]})" * own

    @property
    def cores(self) -> int:
        return self._xtb.cores

    @cores.setter
    def cores(self, cores: int) -> None:
        self._xtb.cores = cores

    def for_system(self, system: System) -> tuple[Potential, str | None]:
        if (why := self._excludes(system)) is None:
            whole = copy(self)
            whole._falls_back = False
            return whole, None
        return self._xtb, f"this is plain {self._xtb.level(system)}, as the learned surface {why}"

    def level(self, system: System) -> str:
        level = self._xtb.level(system)
        return level if self._excludes(system) else level.replace("GFN2-xTB", self._name)

    def check(self, system: System) -> None:
        self._xtb.check(system)
        if not self._falls_back and (why := self._excludes(system)):
            raise UnsupportedError(f"the learned surface {why}")

    def surface(self, system: System) -> Surface:
        xtb = self._xtb.surface(system)
        return xtb if self._excludes(system) else _DeltaSurface(xtb, self._model)

    def side_by_side(
        self, system: System, job: Callable[[Item], Outcome], items: Iterable[Item]
    ) -> list[Outcome]:
        return self._xtb.side_by_side(system, job, items)

    def _excludes(self, system: System) -> str | None:
        if self._base != XtbOptions():
            return "corrects only GFN2-xTB with its electrons at 300 K"
        if missing := self._model.domain.excludes(replace(system, solvent=None)):
            return f"was not trained on {missing}"
        if abs(system.charge) > _LARGEST_CHARGE:
            return f"was not trained on a charge of {system.charge:+d}"
        if system.multiplicity > _LARGEST_MULTIPLICITY:
            return f"was not trained on a multiplicity of {system.multiplicity}"
        return None


class _DeltaSurface(Surface):
    def __init__(self, xtb: Surface, model: Model) -> None:
        super().__init__(xtb.system)
        self._xtb, self._model, self._solvation = xtb, model, IonSolvation(xtb.system)

    def evaluate(self, positions: Array) -> Point:
        return self._corrected([self._xtb.evaluate(positions)])[0]

    def evaluate_many(self, frames: Iterable[Array]) -> list[Point]:
        points, size = self._xtb.evaluate_many(frames), 1 + _BATCH_ATOMS // len(self.system.numbers)
        starts = range(0, len(points), size)
        return [point for k in starts for point in self._corrected(points[k : k + size])]

    def _corrected(self, points: list[Point]) -> list[Point]:
        learned = self._model.evaluate(self.system, [point.positions for point in points])
        shells = (self._solvation.evaluate(point.positions) for point in points)
        return [
            Point(low.positions, low.energy + float(energy) + shell, low.gradient + slope + pull)
            for low, energy, slope, (shell, pull) in zip(points, *learned, shells, strict=True)
        ]

    def electronic_structure(self) -> ElectronicStructure | None:
        """xTB's. The learned term has already made up for its smearing."""
        electrons = self._xtb.electronic_structure()
        return electrons and replace(electrons, smearing_energy=0.0)

    def is_unstable(self) -> bool:
        return self._xtb.is_unstable()
