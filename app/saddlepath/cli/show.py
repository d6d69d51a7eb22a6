"""`saddlepath show`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

import click

from saddlepath.cli.files import check_output, write_output
from saddlepath.cli.options import database_option, json_option, units_option
from saddlepath.report.units import UNITS
from saddlepath_core.errors import InputError

if TYPE_CHECKING:
    from saddlepath_registry.database import ReactionDatabase, Run

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("which", metavar="ID_OR_NAME")
@click.option("--ts", type=_FILE, help="Write the TS, or an unverified run's best saddle, as xyz.")
@click.option("--irc", type=_FILE, help="Write the IRC, with its energies in eV.")
@click.option("--mode", type=_FILE, help="Write a movie of the imaginary mode.")
@database_option
@json_option
@units_option
def show(which: str, db: Path, as_json: bool, units: str, **files: Path | None) -> None:
    """Show one stored run, or write its structures to files.

    A name stands for the newest run of that name.
    """
    from saddlepath.report.record import json_line
    from saddlepath.report.summary import summary
    from saddlepath.report.xyz import irc_frames, mode_frames, ts_frames
    from saddlepath_registry.database import ReactionDatabase

    with ReactionDatabase(db) as database:
        run = _find(database, which)
    contents: dict[Path, list[str]] = {}
    for option, frames in (("ts", ts_frames), ("irc", irc_frames), ("mode", mode_frames)):
        if file := files[option]:
            check_output(file, keep=[db])
            if file.resolve() in map(Path.resolve, contents):
                raise InputError(f"{file}: named twice. Give each structure its own file")
            contents[file] = list(frames(run))
    for file, chunks in contents.items():
        write_output(file, chunks)
    click.echo(json_line(run) if as_json else summary(run, db, UNITS[units]))
    if contents:
        caution = "" if run.status == "verified" else " This saddle is not the verified TS."
        click.echo(f"Wrote {', '.join(map(str, contents))}.{caution}", err=True)


def _find(database: "ReactionDatabase", which: str) -> "Run":
    from saddlepath.inputs.endpoints import printable

    ids = database.ids(printable(which))
    if re.fullmatch("[1-9][0-9]{0,14}", which):
        ids = [row.id for row in database.rows(f"id={which}")] + ids
    if not ids:
        raise InputError(f"{database.path} has no run {which!r}. `saddlepath query` lists its runs")
    chosen, *others = dict.fromkeys(ids)
    if others:
        click.echo(f"Showing run {chosen}. Others of that name: {str(others)[1:-1]}.", err=True)
    return database.get(chosen)
