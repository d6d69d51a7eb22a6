"""`saddlepath dataset path`, checked by ASE's reader and tblite's own calculator."""

from dataclasses import replace
from pathlib import Path

import ase.io
import numpy as np
import pytest
from ase import Atoms
from ase.collections import g2
from tblite.ase import TBLite

from saddlepath.learning.curation import Rules, assign_split
from saddlepath.learning.records import read_records
from saddlepath_core.reaction import Reaction, System
from saddlepath_core.testing.samples import hydrogen_shift

SHIFT = hydrogen_shift()


@pytest.fixture
def source(tmp_path):
    stretched = SHIFT.reactant.copy()
    stretched[2] *= 1.35  # unbonded, but it springs back
    reactions = {
        "for training": ("train", SHIFT.reactant, SHIFT.product),
        "for testing": ("test", SHIFT.reactant, SHIFT.product),
        "unstable": ("train", SHIFT.product, stretched),
    }
    frames = [
        Atoms(SHIFT.system.numbers, x, info={"reaction": name, "role": role})
        for name, (_, *ends) in reactions.items()
        for role, x in zip(("reactant", "product"), ends, strict=True)
    ]
    ase.io.write(tmp_path / "raw.extxyz", frames)
    rows = "".join(f"{name},{split},86.5\n" for name, (split, *_) in reactions.items())
    (tmp_path / "raw.csv").write_text(f"reaction,split,barrier_kcal\n{rows}")
    return tmp_path / "raw.extxyz"


def test_keeps_stable_reactions_and_verifies_the_test_split(cli, source):
    done = cli("dataset", "path", source, "-o", "curated.extxyz")
    assert done.exit_code == 0
    assert "Kept 2 of 3" in done.stdout
    assert "'unstable': the product changes bonds when relaxed: C1-H3" in done.stderr

    train, test = read_records(Path("curated.extxyz"))
    assert (train.split, train.ts, train.labels) == ("train", None, {"barrier_kcal": 86.5})
    assert test.split == "test"
    assert np.array_equal(test.irc[[0, -1]], [test.reaction.reactant, test.reaction.product])

    energies = {}
    for frame in ase.io.read("curated.extxyz", ":"):
        frame.calc = TBLite(verbosity=0)
        energies.setdefault(frame.info["role"], []).append(frame.get_potential_energy())
        assert frame.info["role"] == "irc" or np.abs(frame.get_forces()).max() < 0.021
    assert max(energies["irc"]) == pytest.approx(energies["ts"][0], abs=1e-3)

    assert cli("dataset", "path", source, "-o", "again.extxyz", "--jobs", 2).exit_code == 0
    assert Path("again.extxyz").read_text() == Path("curated.extxyz").read_text()
    assert (
        cli("evaluate", "path", "curated.extxyz", "--split", "test", "-m", "linear").exit_code == 0
    )


def test_writes_nothing_if_it_keeps_nothing(cli, source):
    ase.io.write("one.extxyz", ase.io.read(source, "-2:"))
    Path("old.extxyz").write_text("precious")
    assert cli("dataset", "path", "one.extxyz", "-o", "old.extxyz").exit_code == 1
    assert Path("old.extxyz").read_text() == "precious"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-o", "raw.extxyz"], "reads that file"),
        (["-o", "raw.csv"], "suffix"),
        (["-o", "new.extxyz", "--split", "val"], "no reaction is in val"),
        (["-o", "new.extxyz", "--val-share", 0.99], "more than 1"),
        (["-o", "new.extxyz", "--set", "dataset.label=x.csv"], "labels"),
    ],
)
def test_refuses_bad_options(cli, source, options, message):
    before = {path: path.read_bytes() for path in source.parent.iterdir()}
    done = cli("dataset", "path", source, *options)
    assert done.exit_code == 2
    assert message in done.stderr
    assert {path: path.read_bytes() for path in source.parent.iterdir()} == before


def test_a_reactant_has_one_split_however_it_is_numbered():
    rules, splits = Rules((), val_share=0.2, test_share=0.3), []
    for atoms in g2:
        system = System(atoms.numbers, multiplicity=1 + atoms.numbers.sum() % 2)
        reaction = Reaction("", system, atoms.positions, atoms.positions)
        renumbered = replace(system, numbers=atoms.numbers[::-1])
        twin = replace(reaction, system=renumbered, reactant=atoms.positions[::-1])
        splits.append(assign_split(reaction, rules))
        assert assign_split(twin, rules) == splits[-1]
    shares = [splits.count(split) / len(splits) for split in ("train", "val", "test")]
    assert shares == pytest.approx([0.5, 0.2, 0.3], abs=0.1)
