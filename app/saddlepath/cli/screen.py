"""What `run` and `refine` share: computing tasks into a database, and printing the outcomes."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, nullcontext, redirect_stdout
from typing import TYPE_CHECKING, Any

import click

from saddlepath.cli import EXIT_NO_ANSWER
from saddlepath.cli.options import Command, database_option, json_option, units_option
from saddlepath.report.units import UNITS, Unit
from saddlepath_core.errors import SaddlepathError
from saddlepath_registry.location import Location

if TYPE_CHECKING:
    from saddlepath.config.settings import Config
    from saddlepath.execution.driver import Outcome, Watch
    from saddlepath.execution.worker_job import Task
    from saddlepath.inputs.batch import Refusal

Outcomes = Iterator[tuple[int, "Outcome"]]
Compute = Callable[["Watch"], Outcomes]

_REUSED = "taken from the database, not computed again (--retry repeats those without an answer)"
_EXIT_INTERRUPTED = 130  # as shells report Ctrl-C


def screening_options(command: Command) -> Command:
    """Adds `jobs`, `time_limit` and the keywords of `screen`."""
    for decorate in (
        units_option,
        json_option,
        click.option(
            "--retry", is_flag=True, help="Repeat stored runs that are unverified or failed."
        ),
        click.option(
            "--time-limit",
            type=float,
            metavar="SECONDS",
            help="End a reaction that takes longer, and keep the best that it has found. By "
            "default only one that hangs is ended.",
        ),
        click.option(
            "--scheduler", metavar="ADDRESS", help="Compute on this Dask scheduler's workers."
        ),
        click.option("--jobs", "-j", type=click.IntRange(min=1), help="Worker processes."),
        database_option,
    ):
        command = decorate(command)
    return command


def screen(
    config: "Config",
    tasks: Iterable["Task | Refusal"],
    count: int,
    *,
    db: Location,
    scheduler: str | None,
    retry: bool,
    as_json: bool,
    units: str,
) -> None:
    """Prints a summary of one task, or a line for each of several, and sets the exit status."""
    unit = None if as_json else UNITS[units]
    with computing(config, tasks, count, db=db, scheduler=scheduler, retry=retry) as compute:
        statuses = (
            _print_one(compute, unit, db) if count == 1 else _print_all(compute, count, unit, db)
        )

    from saddlepath_registry.database import UNANSWERED

    if statuses.intersection(UNANSWERED):
        sys.exit(EXIT_NO_ANSWER)


@contextmanager
def computing(
    config: "Config",
    tasks: Iterable["Task | Refusal"],
    count: int,
    *,
    db: Location,
    scheduler: str | None,
    retry: bool,
) -> Iterator[Compute]:
    """Opens the workers and the database."""
    from saddlepath.execution.solver import Solver
    from saddlepath.execution.worker_job import open_pool
    from saddlepath.inputs.batch import Refusal

    with redirect_stdout(sys.stderr):  # some libraries print as they load
        solver = Solver(config)
    if count == 1:
        (only,) = tasks = list(tasks)
        if not isinstance(only, Refusal):
            solver.check(only)
    with resumable(db), closing(open_pool(solver, count, scheduler)) as pool:
        from saddlepath.execution.driver import Driver  # SQLAlchemy loads while a worker starts
        from saddlepath_registry.database import ReactionDatabase

        with ReactionDatabase(db, create=True) as database:
            if not pool.size:
                click.echo(f"Waiting for Dask workers to join {scheduler}.", err=True)
            yield lambda watch: Driver(solver, database, retry, watch).run_batch(tasks, pool)


@contextmanager
def resumable(db: Location) -> Iterator[None]:
    """On Ctrl-C, says how to go on."""
    try:
        yield
    except KeyboardInterrupt:
        click.echo(f"Interrupted. {_resuming(db)}", err=True)
        sys.exit(_EXIT_INTERRUPTED)


def _print_one(compute: Compute, unit: Unit | None, db: Location) -> set[str]:
    """The summary, or JSON if there is no unit. Returns the status."""
    from saddlepath.cli.progress import StageLine
    from saddlepath.report.record import json_line
    from saddlepath.report.summary import summary

    with closing(StageLine()) as line:
        ((_, (stored, reused)),) = compute(line.watch)
    _print(summary(stored, db, unit) if unit else json_line(stored, reused=reused))
    if reused:
        click.echo(f"Run {stored.id} was {_REUSED}.", err=True)
    return {stored.status}


def _print_all(compute: Compute, count: int, unit: Unit | None, db: Location) -> set[str]:
    """A line per task, in the input's order whichever ends first."""
    from saddlepath.cli.progress import Progress
    from saddlepath.inputs.spool import Spool
    from saddlepath.report.record import json_line
    from saddlepath.report.table import GrowingTable, Line

    table = GrowingTable(unit) if unit else None
    statuses: Counter[str] = Counter()
    printed = reuses = cut_short = 0
    with Progress(count) as bar, closing(Spool[Any]()) as waiting:
        try:
            for index, (stored, reused) in compute(bar.watch):
                statuses[stored.status] += 1
                reuses += reused
                cut_short += bool(stored.timeout and stored.status != "failed")
                bar.count(reused, _tally(statuses))
                line = Line.from_run(stored) if table else json_line(stored, reused=reused)
                waiting.add(index, line)
                while lines := waiting.take(printed):
                    with bar.external_write_mode() if bar.leave else nullcontext():
                        _print(table.format(*lines) if table else lines[0])
                    printed += 1
        except SaddlepathError as error:
            raise type(error)(f"{str(error).rstrip('.')}. {_resuming(db)}") from None
    click.echo(f"{_tally(statuses)}; stored in {db}. `saddlepath show ID` tells more.", err=True)
    if reuses:
        click.echo(f"Of these, {reuses} were {_REUSED}.", err=True)
    if cut_short:
        click.echo(f"{cut_short} ran out of time, and are the best that was found.", err=True)
    return set(statuses)


def _print(text: str) -> None:
    try:
        click.echo(text)
    except BrokenPipeError:  # as under `head`; click ends quietly
        raise
    except OSError as error:
        raise SaddlepathError(f"cannot write the output: {error.strerror}") from None


def _tally(statuses: Counter[str]) -> str:
    return ", ".join(f"{count} {status}" for status, count in statuses.most_common())


def _resuming(db: Location) -> str:
    return f"What was finished is in {db}, and the same command goes on from there."
