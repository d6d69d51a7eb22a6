"""Many runs, one line each. The widths are fixed, so that lines can be printed as they come."""

from typing import Any, NamedTuple

from saddlepath.report.units import Unit
from saddlepath_registry.database import Run

_LAYOUT = "{:>6}  {:<24}  {:<11}  {:>8}  {:>8}  {:<9}  {}"


class Line(NamedTuple):
    """The fields of a database row that the table shows."""

    id: int
    name: str
    status: str
    barrier: float | None
    reaction_energy: float | None
    level: str
    reason: str
    diradical: bool

    @classmethod
    def from_row(cls, row: Any) -> "Line":
        return cls(*(getattr(row, field) for field in cls._fields))

    @classmethod
    def from_run(cls, run: Run) -> "Line":
        diradical = run.saddle is not None and run.saddle.diradical
        energies = run.barrier_kcal, run.reaction_energy_kcal
        return cls(
            run.id, run.reaction.name, run.status, *energies, run.level, run.reason, diradical
        )

    def format(self, unit: Unit) -> str:
        energies = (
            "-" if e is None else unit.number(e) for e in (self.barrier, self.reaction_energy)
        )
        remarks = ["likely diradical"] * self.diradical + [self.reason] * (
            self.status != "verified"
        )
        cells = (self.id, self.name, self.status, *energies, self.level, "; ".join(remarks))
        return _LAYOUT.format(*cells).rstrip()


def header(unit: Unit) -> str:
    return f"Electronic energies in {unit.label}, from the relaxed reactant.\n" + _LAYOUT.format(
        "id", "name", "status", "ΔE‡", "ΔE", "level", "remarks"
    )
