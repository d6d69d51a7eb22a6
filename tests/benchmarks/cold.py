"""CPU and wall time of a small reaction from a cold start, against an earlier version.

    mkdir old && git archive COMMIT | tar -x -C old
    python -m tests.benchmarks.cold DATA --earlier old

The reactions are the first of `small`, each from its SMILES and from its structures.
The wall times need an idle machine, and no OMP_NUM_THREADS.
"""

import csv
import os
from itertools import product
from operator import itemgetter
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from unittest.mock import patch

import click

from .cases import read_set, write_batch
from .interfaces import command, measure
from .whole_runs import ROOT

AS_GIVEN = " --conformers 0"  # which 0.1.0 does by default
JOBS = {
    "--help": "--help",
    "from SMILES": "run '{smiles}' --db new.db",
    "from structures": "run ends.extxyz --db new.db",
    "from structures, as given": "run ends.extxyz --db new.db" + AS_GIVEN,
}


def timed(tree, line, folder):
    (folder / "new.db").unlink(missing_ok=True)
    packages = (str(tree / each) for each in ("app", "core", "plugins", "registry"))
    with patch.dict(os.environ, PYTHONPATH=os.pathsep.join(packages)):
        return measure(command(line), folder)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--earlier", type=click.Path(exists=True, path_type=Path), required=True)
@click.option("--limit", default=30, show_default=True)
@click.option("--repeats", default=3, show_default=True, help="The quickest of them counts.")
@click.option("--job", "jobs", type=click.Choice(list(JOBS)), multiple=True, default=list(JOBS))
def main(data, earlier, limit, repeats, jobs):
    with (data / "rdb7.csv").open(encoding="utf-8") as file:
        smiles = {row["reaction"]: row["smiles"] for row in csv.DictReader(file)}
    times = {name: [] for name in jobs}
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for case in read_set(data, "small", limit):
            write_batch(folder / "ends.extxyz", [case])
            for name in jobs:
                words = JOBS[name].format(smiles=smiles[case.name])
                sides = (earlier.resolve(), words.removesuffix(AS_GIVEN)), (ROOT, words)
                turns = [[timed(*side, folder) for side in sides] for _ in range(repeats)]
                times[name].append(
                    [min(side, key=itemgetter("wall")) for side in zip(*turns, strict=True)]
                )
    for (name, pairs), clock in product(times.items(), ("wall", "cpu")):
        then, now = (median(each[clock] for each in side) for side in zip(*pairs, strict=True))
        ratios = sorted(after[clock] / before[clock] for before, after in pairs)
        click.echo(
            f"{name}, {clock}: medians of {then:.2f} s before and {now:.2f} s now; "
            f"{median(ratios):.2f} times, from {ratios[0]:.2f} to {ratios[-1]:.2f}"
        )


if __name__ == "__main__":
    main()
