"""Many runs, one line each."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from saddlepath.report.units import Unit
from saddlepath_core.levels import full_level

if TYPE_CHECKING:
    from saddlepath_registry.database import Run

_WIDEST_NAME = 48  # characters; a longer one shifts its own line alone
_USUAL_NAME, _USUAL_LEVEL = 24, 9  # characters, for lines that are yet to come


def _layout(name: int, level: int) -> str:
    return f"{{:>6}}  {{:<{name}}}  {{:<11}}  {{:>8}}  {{:>8}}  {{:<{level}}}  {{:<14}}  {{}}"


class Line(NamedTuple):
    """The fields of a database row that the table shows."""

    id: int
    name: str
    status: str
    barrier: float | None
    reaction_energy: float | None
    level: str
    geometry_level: str | None
    reason: str
    diradical: bool
    corrected_barrier: float | None = None
    sigma: float | None = None
    corrected_level: str | None = None

    @classmethod
    def from_run(cls, run: "Run") -> "Line":
        energies = run.barrier_kcal, run.reaction_energy_kcal
        levels = run.level, run.geometry_level
        line = cls(
            run.id, run.reaction.name, run.status, *energies, *levels, run.reason, run.diradical
        )
        if (best := run.corrected) is None:
            return line
        return line._replace(
            corrected_barrier=best.barrier_0k_kcal,
            sigma=best.sigma_kcal,
            corrected_level=best.level,
        )

    @property
    def full_level(self) -> str:
        return full_level(self.level, self.geometry_level)

    def format(self, unit: Unit, layout: str, first_remark: str = "") -> str:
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
        cells = (self.id, self.name, self.status, *energies, self.full_level, corrected.center(6))
        return layout.format(*cells, "; ".join(filter(None, (first_remark, *remarks)))).rstrip()


def _legend(unit: Unit) -> str:
    return (
        f"In {unit.label}. ΔE‡, ΔE: electronic, from the relaxed reactant. "
        "ΔE₀‡ ± σ: with zero-point energy, from the molecules apart."
    )


def _headings(layout: str) -> str:
    return layout.format("id", "name", "status", "ΔE‡", "ΔE", "level", "corrected ΔE₀‡", "remarks")


class GrowingTable:
    """Prints lines as they come. A level that needs a wider column brings the headings again."""

    def __init__(self, unit: Unit) -> None:
        self._unit, self._width = unit, 0

    def format(self, line: Line) -> str:
        before, self._width = self._width, max(self._width, _USUAL_LEVEL, len(line.full_level))
        layout = _layout(_USUAL_NAME, self._width)
        above = [_legend(self._unit)] * (not before) + [_headings(layout)] * (self._width > before)
        return "\n".join([*above, line.format(self._unit, layout)])


def table(rows: Sequence[Sequence[Any]], unit: Unit, more: Sequence[str] = ()) -> str:
    """With its header, and widths that fit. A row has a `Line`'s fields, and then `more`."""
    known = len(Line._fields)
    lines = [Line(*row[:known]) for row in rows]
    remarks = ("; ".join(map(_remark, more, row[known:])) for row in rows)
    name = min(_WIDEST_NAME, max(len("name"), *(len(line.name) for line in lines)))
    layout = _layout(name, max(len("level"), *(len(line.full_level) for line in lines)))
    body = (line.format(unit, layout, each) for line, each in zip(lines, remarks, strict=True))
    return "\n".join([_legend(unit), _headings(layout), *body])


def _remark(heading: str, value: object) -> str:
    shown = f"{value:.4g}" if isinstance(value, float) else "-" if value is None else value
    return f"{heading} {shown}"
