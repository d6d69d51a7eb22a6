"""Many runs, one line each. The widths are fixed, so that lines can be printed as they come."""

from typing import Any, NamedTuple

from saddlepath.report.units import Unit
from saddlepath_registry.database import Run

_LAYOUT = "{:>6}  {:<24}  {:<11}  {:>8}  {:>8}  {:<9}  {:<14}  {}"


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
    corrected_barrier: float | None = None
    sigma: float | None = None
    corrected_level: str | None = None

    @classmethod
    def from_row(cls, row: Any) -> "Line":
        return cls(*(getattr(row, field) for field in cls._fields))

    @classmethod
    def from_run(cls, run: Run) -> "Line":
        energies = run.barrier_kcal, run.reaction_energy_kcal
        line = cls(
            run.id, run.reaction.name, run.status, *energies, run.level, run.reason, run.diradical
        )
        if (best := run.corrected) is None:
            return line
        return line._replace(
            corrected_barrier=best.barrier_0k_kcal,
            sigma=best.sigma_kcal,
            corrected_level=best.level,
        )

    def format(self, unit: Unit) -> str:
        energies = (
            "-" if e is None else unit.number(e) for e in (self.barrier, self.reaction_energy)
        )
        remarks = ["likely diradical"] * self.diradical + [self.reason] * (
            self.status != "verified"
        )
        corrected = "-"
        if self.corrected_barrier is not None and self.sigma is not None:
            corrected = f"{unit.number(self.corrected_barrier):>6} ± {unit.number(self.sigma)}"
            remarks.insert(0, f"corrected to {self.corrected_level}")
        cells = (self.id, self.name, self.status, *energies, self.level, corrected.center(6))
        return _LAYOUT.format(*cells, "; ".join(remarks)).rstrip()


def header(unit: Unit) -> str:
    legend = (
        f"In {unit.label}. ΔE‡, ΔE: electronic, from the relaxed reactant. "
        "ΔE₀‡ ± σ: with zero-point energy, from the molecules apart."
    )
    columns = "id", "name", "status", "ΔE‡", "ΔE", "level", "corrected ΔE₀‡", "remarks"
    return f"{legend}\n{_LAYOUT.format(*columns)}"
