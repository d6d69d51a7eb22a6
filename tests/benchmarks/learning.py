"""Times `dataset`, `train` and `evaluate` on 20 and 200 reactions of RDB7's train split.

python -m tests.benchmarks.learning DATA --work FOLDER

Each runs cold, on one worker. It goes on where it stopped.
"""

import shutil
from itertools import islice, takewhile
from pathlib import Path

import ase.io
import click

from saddlepath_core.table import read_table

from .cases import _file
from .interfaces import cell, command, timed

_SIZES = (20, 200)
_HELD_OUT = 20  # reactions of val that training also reads
_TRAINING = "-o new.safetensors --device cpu"
COMMANDS = {
    "dataset path": "dataset path rdb7.extxyz --split train --verify train -o new.extxyz",
    "dataset corrector": "dataset corrector rdb7.extxyz --split train -o new.extxyz",
    "train path, 2 epochs": f"train path rdb7-xtb.extxyz --set path.training.epochs=2 {_TRAINING}",
    "train corrector, 2 epochs": (
        f"train corrector rdb7-xtb.extxyz --level L --set corrector.training.epochs=2 {_TRAINING}"
    ),
    "evaluate path": "evaluate path rdb7-xtb.extxyz --split train -m pairnet",
    "evaluate corrector": "evaluate corrector rdb7-xtb.extxyz --split train",
}


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--work", type=click.Path(path_type=Path), required=True, help="Keeps the results.")
def learning(data, work):
    for size in _SIZES:
        if not (work / str(size) / "rdb7.csv").exists():
            _write_sample(data, size, work / str(size))
    print("| CPU time, peak memory |", *(f"{size} reactions |" for size in _SIZES))
    print("|---" * (len(_SIZES) + 1) + "|")
    for name, line in COMMANDS.items():
        rows = (timed(name, command(line), work / str(size)) for size in _SIZES)
        print(f"| {name} |", *(f"{cell(row)} |" for row in rows), flush=True)


def _write_sample(data, size, folder):
    folder.mkdir(parents=True, exist_ok=True)
    table = read_table(data / "rdb7.csv", "reaction")
    chosen = set()
    for split, count in (("train", size), ("val", _HELD_OUT)):
        names = (name for name, row in table.items() if row["split"] == split)
        chosen.update(islice(names, count))
    for stem in ("rdb7", "rdb7-xtb"):
        frames = takewhile(
            lambda frame: frame.info["reaction"] <= max(chosen), ase.io.iread(_file(data, stem))
        )
        kept = [frame for frame in frames if frame.info["reaction"] in chosen]
        ase.io.write(folder / f"{stem}.extxyz", kept)
    shutil.copy(data / "rdb7.csv", folder)


if __name__ == "__main__":
    learning()
