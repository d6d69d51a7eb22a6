"""Counts gradient calls and CPU time, and books them to stages."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from threading import Lock
from time import process_time

from saddlepath_core.arrays import Array
from saddlepath_core.interfaces.potential import (
    ElectronicStructure,
    Item,
    Outcome,
    Point,
    Potential,
    Surface,
)
from saddlepath_core.reaction import System
from saddlepath_core.result import STAGES, Cost


class Meter(Potential):
    """Stands in for a potential. Work outside any stage counts as `search`."""

    def __init__(self, potential: Potential, on_call: Callable[[], None] = lambda: None) -> None:
        self.on_call = on_call
        self._stand_for(potential)
        self.calls, self._counting = 0, Lock()
        self._cost = dict.fromkeys(STAGES, Cost())
        self._stage, self._booked = "search", self.total

    def _stand_for(self, potential: Potential) -> None:
        self._potential, self.domain, self.costly = potential, potential.domain, potential.costly
        self.semiempirical, self.resolves_spin = potential.semiempirical, potential.resolves_spin
        self.weights_hash, self.forkable = potential.weights_hash, potential.forkable

    @property
    def cores(self) -> int:
        return self._potential.cores

    @cores.setter
    def cores(self, cores: int) -> None:
        self._potential.cores = cores

    def for_system(self, system: System) -> tuple[Potential, str | None]:
        """A meter serves one reaction, so from now on it stands in for the other potential."""
        potential, note = self._potential.for_system(system)
        self._stand_for(potential)
        return self, note

    def level(self, system: System) -> str:
        return self._potential.level(system)

    def check(self, system: System) -> None:
        self._potential.check(system)

    def surface(self, system: System) -> Surface:
        return _MeteredSurface(self._potential.surface(system), self)

    def side_by_side(
        self, system: System, job: Callable[[Item], Outcome], items: Iterable[Item]
    ) -> list[Outcome]:
        return self._potential.side_by_side(system, job, items)

    def charge(self, cost: Mapping[str, Cost]) -> None:
        """Adds what another process has spent, by stage."""
        for stage, spent in cost.items():
            self._cost[stage] += spent
        if isinstance(self._potential, Meter):
            self._potential.charge(cost)

    def count(self, calls: int) -> None:
        with self._counting:
            self.calls += calls

    @property
    def total(self) -> Cost:
        """A reading of the meter. The difference of two is what was spent between them."""
        return Cost(self.calls, process_time())

    @property
    def cost(self) -> dict[str, Cost]:
        """So far, by stage."""
        self._book()
        return dict(self._cost)

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        """Stages nest, and the innermost pays."""
        self._book()
        outer, self._stage = self._stage, name
        try:
            yield
        finally:
            self._book()
            self._stage = outer

    def _book(self) -> None:
        now = self.total
        self._cost[self._stage] += now - self._booked
        self._booked = now


class _MeteredSurface(Surface):
    def __init__(self, surface: Surface, meter: Meter) -> None:
        super().__init__(surface.system)
        self._surface, self._meter = surface, meter

    def evaluate(self, positions: Array) -> Point:
        with self._counted(1):
            return self._surface.evaluate(positions)

    def evaluate_many(self, frames: Iterable[Array]) -> list[Point]:
        frames = list(frames)
        with self._counted(len(frames)):
            return self._surface.evaluate_many(frames)

    def energy(self, positions: Array) -> float:
        with self._counted(1):
            return self._surface.energy(positions)

    def hessian(self, positions: Array) -> Array | None:
        with self._counted(0):
            return self._surface.hessian(positions)

    def electronic_structure(self) -> ElectronicStructure | None:
        return self._surface.electronic_structure()

    def is_unstable(self) -> bool:
        return self._surface.is_unstable()

    @contextmanager
    def _counted(self, calls: int) -> Iterator[None]:
        self._meter.count(calls)
        yield
        self._meter.on_call()
