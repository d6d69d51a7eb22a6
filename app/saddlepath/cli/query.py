"""`saddlepath query`."""

from pathlib import Path

import click

from saddlepath.cli.options import database_option, json_option, units_option
from saddlepath.report.units import UNITS


@click.command()
@click.argument("filters", nargs=-1)
@click.option("--sort", default="id", help="A field; with a minus in front, the largest first.")
@click.option("--limit", type=int, help="List at most this many.")
@database_option
@json_option
@units_option
def query(
    filters: tuple[str, ...], sort: str, limit: int | None, db: Path, as_json: bool, units: str
) -> None:
    """List the stored runs that pass FILTERS, such as 'status=verified, barrier<30'.

    \b
    Numbers take = != < <= > >=, with energies in kcal/mol:
      barrier, reverse_barrier, separated_barrier, reaction_energy,
      free_barrier, free_energy, rate, temperature,
      corrected_barrier, corrected_enthalpy, corrected_free_barrier,
      corrected_rate, sigma,
      imaginary, steps, atoms, charge, multiplicity, calls, seconds, id
    Text takes = != and ~ (contains):
      name, level, corrected_level, reason
    These take = and !=:
      status, formula, solvent, diradical
    """
    from saddlepath.report.record import json_line
    from saddlepath.report.table import Line, header
    from saddlepath_registry.database import ReactionDatabase

    unit = UNITS[units]
    with ReactionDatabase(db) as database:
        rows = database.rows(", ".join(filters), sort=sort, limit=limit)
        if not rows:
            click.echo(f"No run in {db} matches.", err=True)
        elif as_json:
            for row in rows:
                click.echo(json_line(database.get(row.id)))
        else:
            click.echo("\n".join([header(unit), *(Line.from_row(r).format(unit) for r in rows)]))
