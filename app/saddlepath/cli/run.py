"""`saddlepath run`."""

import sys
from collections import Counter
from contextlib import closing, nullcontext, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from saddlepath.cli import EXIT_NO_ANSWER
from saddlepath.cli.options import (
    config_options,
    database_option,
    input_options,
    json_option,
    units_option,
)
from saddlepath.cli.reactions import progress_bar, read_arguments
from saddlepath.report.units import UNITS, Unit

if TYPE_CHECKING:
    from saddlepath.driver import Driver
    from saddlepath.inputs.batch import Batch
    from saddlepath_core.reaction import Reaction

_REUSED = "taken from the database, not computed again (--retry repeats those without an answer)"


@click.command()
@input_options
@click.option(
    "--ts-guess",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A structure to start the search from, in any atom order.",
)
@click.option("--conformers", type=int, help="Try this many conformers of the TS.")
@click.option("--temperature", type=float, help="In K, for free energies and rates.")
@config_options
@database_option
@click.option("--jobs", "-j", type=click.IntRange(min=1), help="Worker processes for a batch.")
@click.option("--retry", is_flag=True, help="Repeat stored runs that are unverified or failed.")
@json_option
@units_option
def run(
    db: Path,
    conformers: int | None,
    temperature: float | None,
    jobs: int | None,
    retry: bool,
    as_json: bool,
    units: str,
    overrides: tuple[str, ...],
    **arguments: Any,
) -> None:
    """Find and verify transition states, and store them.

    \b
    INPUTS are one of:
      'C=CC=C.C=C>>C1=CCCCC1'     a reaction SMILES, in quotes
      reactant.xyz product.xyz    also sdf, mol, pdb, Gaussian and ORCA files
      a.xyz + b.xyz product.xyz   the molecules of a side in separate files
      both.xyz                    two frames: the reactant and the product
      reactions.csv               a batch; also a .smi list, extxyz or a folder

    Exits with 0 if every reaction got an answer, 1 if one is unverified or failed, and 2 for bad
    input or options.
    """
    given = {"jobs": jobs, "conformers": conformers}
    flags: dict[str, Any] = {key: value for key, value in given.items() if value is not None}
    if temperature is not None:
        flags["thermochemistry"] = {"temperature": temperature}
    config, reactions = read_arguments(overrides=(*overrides, flags), **arguments)

    from saddlepath.driver import Driver
    from saddlepath.solver import Solver
    from saddlepath_core.reaction import Reaction
    from saddlepath_registry.database import UNANSWERED, ReactionDatabase

    with redirect_stdout(sys.stderr):  # some libraries print as they load
        solver = Solver(config)
    if isinstance(reactions, Reaction):
        solver.check(reactions)
    with ReactionDatabase(db, create=True) as database:
        driver = Driver(solver, database, retry)
        unit = None if as_json else UNITS[units]
        if isinstance(reactions, Reaction):
            statuses = {_run_one(driver, reactions, unit, db)}
        else:
            statuses = _run_batch(driver, reactions, unit, db)
    if statuses.intersection(UNANSWERED):
        sys.exit(EXIT_NO_ANSWER)


def _run_one(driver: "Driver", reaction: "Reaction", unit: Unit | None, db: Path) -> str:
    """Prints the summary, or JSON if there is no unit, and returns the status."""
    from saddlepath.report.record import json_line
    from saddlepath.report.summary import summary

    with redirect_stdout(sys.stderr):
        stored, reused = driver.run_one(reaction)
    click.echo(summary(stored, db, unit) if unit else json_line(stored, reused=reused))
    if reused:
        click.echo(f"Run {stored.id} was {_REUSED}.", err=True)
    return stored.status


def _run_batch(driver: "Driver", batch: "Batch", unit: Unit | None, db: Path) -> set[str]:
    """Prints a line per reaction, in the input's order whichever ends first."""
    from saddlepath.report.record import json_line
    from saddlepath.report.table import Line, header

    if unit:
        click.echo(header(unit))
    statuses: Counter[str] = Counter()
    waiting: dict[int, str] = {}
    printed = reuses = 0
    with progress_bar(len(batch)) as bar, closing(driver.run_batch(batch)) as outcomes:
        for index, (stored, reused) in outcomes:
            statuses[stored.status] += 1
            reuses += reused
            bar.set_postfix(statuses, refresh=False)
            bar.update()
            waiting[index] = (
                Line.from_run(stored).format(unit) if unit else json_line(stored, reused=reused)
            )
            while printed in waiting:
                with bar.external_write_mode() if sys.stdout.isatty() else nullcontext():
                    click.echo(waiting.pop(printed))
                printed += 1
    tally = ", ".join(f"{count} {status}" for status, count in statuses.most_common())
    click.echo(f"{tally}; stored in {db}. `saddlepath show ID` tells more.", err=True)
    if reuses:
        click.echo(f"Of these, {reuses} were {_REUSED}.", err=True)
    return set(statuses)
