"""Times `dataset`, `train` and `evaluate` on 20 and 200 reactions of RDB7's train split.

python -m tests.benchmarks.learning DATA --work FOLDER

Each runs cold, on one worker. It goes on where it stopped.
"""

import re
import shutil
from itertools import islice
from pathlib import Path

import click
from ase.io.formats import open_with_compression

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
        with (
            open_with_compression(str(_file(data, stem))) as lines,
            (folder / f"{stem}.extxyz").open("w", encoding="utf-8") as sample,
        ):
            for count in lines:  # as text, as ASE takes minutes to read these
                frame = [count, *islice(lines, int(count) + 1)]
                if re.search(r"reaction=(\S+)", frame[1])[1] in chosen:
                    sample.writelines(frame)
    shutil.copy(data / "rdb7.csv", folder)


if __name__ == "__main__":
    learning()
