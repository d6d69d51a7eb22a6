"""One run, for a chemist."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from saddlepath.report.thermal import corrected_lines, thermochemistry_lines
from saddlepath.report.units import Unit
from saddlepath_core.geometry.bonds import bond_matrix, molecules
from saddlepath_core.result import Bond, Result
from saddlepath_registry.database import UNANSWERED, Run
from saddlepath_registry.database.records import imaginary_cm

_Line = tuple[str, str]


def summary(run: Run, database: Path, unit: Unit) -> str:
    lines = [
        *_reaction(run),
        *corrected_lines(run, unit),
        *_energies(run, unit),
        *thermochemistry_lines(run, unit),
        *_remarks(run),
        *_cost(run),
        *_whereabouts(run, database),
    ]
    heading = f"{run.reaction.name}: {run.status}"
    return "\n".join([heading, *(f"  {label:<21}{text}" for label, text in lines)])


def all_notes(result: Result) -> list[str]:
    return list(dict.fromkeys((*result.reaction.notes, *result.notes)))


def _reaction(run: Run) -> Iterator[_Line]:
    yield "why", run.reason
    system = run.reaction.system
    if not len(system.numbers):
        return
    formula = system.atoms(run.reaction.reactant).get_chemical_formula()
    yield "system", f"{formula}, charge {system.charge}, multiplicity {system.multiplicity}"
    if run.product_minimum is not None:
        yield "bonds made", _bonds(run, run.bonds_made)
        yield "bonds broken", _bonds(run, run.bonds_broken)


def _bonds(run: Run, bonds: tuple[Bond, ...]) -> str:
    label = run.reaction.system.label
    return ", ".join(f"{label(first)}-{label(second)}" for first, second in bonds) or "none"


def _energies(run: Run, unit: Unit) -> Iterator[_Line]:
    if len(run.reaction.system.numbers):
        yield "level", f"{run.level}; ΔE is electronic, without zero-point energy"
    if run.reactant_minimum is None:
        return
    bonds = bond_matrix(run.reaction.system.numbers, run.reactant_minimum.positions)
    is_complex = len(molecules(bonds)) > 1
    start = "from the relaxed reactant" + " complex" * is_complex
    separated = run.separated_barrier_kcal if is_complex else None
    for label, kcal, reference in (
        ("barrier ΔE‡", run.barrier_kcal, start),
        ("separated ΔE‡", separated, "from the reactant's molecules, relaxed apart"),
        ("reverse ΔE‡", run.reverse_barrier_kcal, "from the relaxed product"),
        ("reaction energy ΔE", run.reaction_energy_kcal, start),
    ):
        if kcal is not None:
            yield label, f"{unit.number(kcal)} {unit.label} {reference}"
    if (wavenumber := imaginary_cm(run)) is not None:
        yield "imaginary frequency", f"{wavenumber:.0f}i cm⁻¹"


def _remarks(run: Run) -> Iterator[_Line]:
    if run.saddle is not None and run.saddle.diradical:
        yield "warning", "the saddle is likely a diradical, so its energy is unreliable"
    for note in all_notes(run):
        yield "note", note
    if run.status in UNANSWERED:
        for attempt in run.attempts:
            yield "tried", f"{attempt.method}: {attempt.outcome}"


def _cost(run: Run) -> Iterator[_Line]:
    spent = {stage: cost for stage, cost in run.cost.items() if cost.calls}
    if spent:
        calls = ", ".join(f"{stage} {cost.calls}" for stage, cost in spent.items())
        seconds = sum(cost.seconds for cost in spent.values())
        yield "gradient calls", f"{calls}; {seconds:.2f} s of CPU"


def _whereabouts(run: Run, database: Path) -> Iterator[_Line]:
    yield "stored", f"as run {run.id} in {database}"
    if run.saddle is not None:
        verified = run.status == "verified"
        command = ["saddlepath", "show", str(run.id)]
        if database != Path("reactions.db"):
            command += ["--db", str(database)]
        command += ["--ts", "ts.xyz" if verified else "saddle.xyz"]
        if run.irc is not None:
            command += ["--irc", "irc.xyz"]
        yield "TS and IRC" if verified else "best saddle", shlex.join(command)
