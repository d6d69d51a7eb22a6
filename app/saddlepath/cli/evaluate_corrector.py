"""`saddlepath evaluate corrector`."""

import json
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import click

from saddlepath.cli.dataset import label_options, read_config, source_options
from saddlepath.cli.files import check_plots, results_options, write_results
from saddlepath.cli.reactions import progress_bar
from saddlepath_core.errors import InputError, SaddlepathError


@click.command("corrector")
@source_options
@label_options
@click.option(
    "--learning-curve",
    "curve",
    is_flag=True,
    help="Also train single members on 1/9, 1/3 and all of `train`, and the direct baseline.",
)
@results_options
def corrector(
    source: Path,
    splits: tuple[str, ...],
    limit: int | None,
    labels: Path | None,
    solvent: str | None,
    curve: bool,
    output: Path | None,
    as_json: bool,
    **arguments: Any,
) -> None:
    """Score the config's corrector on labelled critical points.

    SOURCE is what `train corrector` takes. By default its test split is scored, or all of it if
    it has no splits.
    """
    config, settings = read_config(**arguments)

    from saddlepath.learning.corrector import scores
    from saddlepath.learning.corrector.curve import learning_curve
    from saddlepath.learning.corrector.examples import Reader
    from saddlepath.learning.corrector.training import training_examples
    from saddlepath.learning.curation import Rejection
    from saddlepath.learning.parallel import map_in_order
    from saddlepath_core.solvents import solvent_name

    if config.corrector is None:
        raise InputError("corrector=none leaves nothing to evaluate")
    check_plots(output, source)
    say = partial(click.echo, err=True)
    reader = Reader(config, settings, solvent_name(solvent), labels, say)
    entries = reader.entries([source])
    if not (chosen := [entry for entry in entries if entry.split in (splits or ("test", None))]):
        raise InputError(f"{source}: no reaction is in {' or '.join(splits or ['test'])}")
    if curve and any(entry.split != "test" for entry in chosen):
        raise InputError("--learning-curve trains on train and val, so it scores test alone")
    pairs = reader.examples(chosen[:limit], "reference")

    predictions, declined = [], {}
    job = partial(scores.Scorer, config.potential, config.corrector)
    with progress_bar(len(pairs)) as bar:
        for outcome in map_in_order(job, pairs, config.limits.jobs):
            bar.update()
            if isinstance(outcome, Rejection):
                declined[outcome.name] = outcome.reason
            else:
                predictions += outcome
    if not predictions:
        raise SaddlepathError(f"every reaction was declined: {next(iter(declined.values()))}")
    for name, reason in declined.items():
        say(f"Declined {name!r}: {reason}")

    classes = scores.breakdown(predictions)
    lines = [f"Corrected {len(pairs) - len(declined)} of {len(pairs)}.", scores.table(classes)]
    stages = []
    if curve:
        train, _ = training_examples(reader, entries, "reference")
        stages = list(learning_curve(reader, train, [example for _, example in pairs]))
        lines += ["", "model    reactions  barrier MAE"]
        lines += ["{:<8} {:>9} {:>12.2f}".format(*stage) for stage in stages]
    results = json.dumps(
        {
            "source": str(source),
            "classes": classes,
            "declined": declined,
            "learning_curve": [stage._asdict() for stage in stages],
            "predictions": [asdict(each) for each in predictions],
        }
    )
    click.echo(results if as_json else "\n".join(lines))
    if output:
        from saddlepath.learning.corrector.plots import write_plots

        write_results(output, results)
        write_plots(predictions, stages, output)
