"""`saddlepath dataset`."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from saddlepath.cli.files import check_output, write_output
from saddlepath.cli.options import Command, config_options
from saddlepath.cli.reactions import progress_bar
from saddlepath.threads import start_no_threads
from saddlepath_core.errors import SaddlepathError

if TYPE_CHECKING:
    from saddlepath.config import Config, Settings

_SPLIT = click.Choice(["train", "val", "test"])
_SHARE = click.FloatRange(0, 1)


def source_options(command: Command) -> Command:
    """Adds `source`, `splits`, `limit`, and the arguments of `read_config`."""
    for decorate in (
        config_options,
        click.option("--jobs", "-j", type=click.IntRange(min=1), help="Worker processes."),
        click.option("--limit", type=click.IntRange(min=1), help="Only the first so many."),
        click.option(
            "--split", "splits", type=_SPLIT, multiple=True, help="Only this split. Repeatable."
        ),
        click.argument("source", type=click.Path(path_type=Path)),
    ):
        command = decorate(command)
    return command


def read_config(
    config_file: Path | None, overrides: tuple[str, ...], jobs: int | None
) -> tuple["Config", "Settings"]:
    """The config, and the settings, which may also have a `dataset` section."""
    start_no_threads()

    from saddlepath.config import parse_config, read_settings

    settings = read_settings(config_file, (*overrides, {"jobs": jobs} if jobs else {}))
    return parse_config({k: v for k, v in settings.items() if k != "dataset"}), settings


@click.command()
@source_options
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    required=True,
    help="The extxyz file to write.",
)
@click.option(
    "--verify",
    type=_SPLIT,
    multiple=True,
    default=["test"],
    show_default=True,
    help="Reactions of this split need a verified TS and IRC. Repeatable.",
)
@click.option("--val-share", type=_SHARE, default=0.05, show_default=True, help="See below.")
@click.option(
    "--test-share",
    type=_SHARE,
    default=0.05,
    show_default=True,
    help="The share of the reactions without a split that goes to val, and to test.",
)
def dataset(
    source: Path,
    splits: tuple[str, ...],
    limit: int | None,
    output: Path,
    verify: tuple[str, ...],
    val_share: float,
    test_share: float,
    **arguments: Any,
) -> None:
    """Curate reactions for `train` and `evaluate`.

    SOURCE is an extxyz file, a MEPIN folder, Transition1x or RGD1. Endpoints are relaxed on the
    potential, and a reaction is kept if they keep their bonds. Each one left out is named, with
    the reason.
    """
    config, settings = read_config(**arguments)

    from saddlepath.learning.curation import Curator, Rejection, Rules, frames
    from saddlepath.learning.parallel import map_in_order
    from saddlepath.learning.records import read_entries

    rules = Rules(verify, val_share, test_share)
    if output.suffix.lower() not in (".extxyz", ".xyz"):
        raise click.BadParameter("give it the suffix .extxyz", param_hint="--output")
    check_output(output, keep=[source])
    entries = list(islice(read_entries(source, splits, settings), limit))
    outcomes = map_in_order(partial(Curator, config, rules), entries, config.limits.jobs)
    kept: Counter[str | None] = Counter()

    def reactions() -> Iterator[str]:
        with progress_bar(len(entries)) as bar:
            for outcome in outcomes:
                bar.update()
                if isinstance(outcome, Rejection):
                    with bar.external_write_mode():
                        click.echo(f"Left out {outcome.name!r}: {outcome.reason}", err=True)
                else:
                    kept[outcome.split] += 1
                    yield "".join(frames(outcome))

    chunks = reactions()
    if (first := next(chunks, None)) is None:
        raise SaddlepathError(f"no reaction was kept, so {output} was not written")
    write_output(output, chain([first], chunks))
    tally = ", ".join(f"{count} {split}" for split, count in kept.most_common())
    click.echo(f"Kept {kept.total()} of {len(entries)} reactions in {output}: {tally}.")
