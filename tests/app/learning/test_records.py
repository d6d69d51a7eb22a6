"""From a data set's entries to records in one atom order."""

import subprocess
import sys

import ase.io
import numpy as np
import pytest
from ase import Atoms
from ase.build import molecule
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from saddlepath.learning.records import read_records, to_record
from saddlepath_core.errors import InputError
from saddlepath_core.geometry.alignment import rmsd
from saddlepath_core.geometry.bonds import bond_matrix, distances
from saddlepath_core.interfaces.dataset import Entry
from saddlepath_core.testing.samples import hydrogen_shift, moved

SHIFT = hydrogen_shift()
REACTANT, PRODUCT = (Atoms(SHIFT.system.numbers, x) for x in (SHIFT.reactant, SHIFT.product))


@pytest.fixture
def source(tmp_path):
    frames = [
        Atoms(atoms, info={"reaction": f"r{index}", "role": role, "split": split})
        for index, split in enumerate(["train", "Validation", "train", "train"])
        for role, atoms in (("reactant", REACTANT), ("product", PRODUCT))
    ]
    ase.io.write(tmp_path / "set.extxyz", frames)
    return tmp_path / "set.extxyz"


def test_picks_splits_before_the_limit(source):
    def names(*arguments):
        return [record.reaction.name for record in read_records(source, *arguments)]

    assert names() == ["r0", "r1", "r2", "r3"]
    assert names(["train"], 2) == ["r0", "r2"]
    assert names(["val"]) == ["r1"]
    with pytest.raises(InputError, match="no reaction is in test; it has 3 in train, 1 in val"):
        names(["test"])


def test_names_an_unknown_layout_and_can_be_told(source):
    renamed = source.rename(source.with_suffix(".txt"))
    with pytest.raises(InputError, match="none of the known layouts"):
        read_records(renamed)
    assert len(read_records(renamed, settings={"dataset": "extxyz"})) == 4
    with pytest.raises(InputError, match="no such file"):
        read_records(source)


def test_needs_nothing_heavy(source):
    code = f"""
import pathlib, sys
sys.modules.update(dict.fromkeys(["omegaconf", "sqlalchemy", "h5py", "networkx", "tblite"]))
from saddlepath.learning.records import read_records
print(len(read_records(pathlib.Path({str(source)!r}))))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "4\n"


def test_an_irc_runs_from_the_reactant():
    irc = np.linspace(SHIFT.reactant, SHIFT.product, 5)
    for given_irc in (irc, irc[::-1]):
        assert_allclose(to_record(Entry("r", (REACTANT,), (PRODUCT,), irc=given_irc)).irc, irc)


@given(st.integers(0, 1000))
def test_shuffled_molecules_return_to_their_atoms_of_the_ts(seed):
    """Ethanol's methyl and methylene hydrogens have a mirror image with the same distances."""
    rng = np.random.default_rng(seed)
    ethanol, methanol = molecule("CH3CH2OH"), molecule("CH3OH")
    methanol.translate([0.3, 0.4, 3.0])
    ts = ethanol + methanol
    ts.rattle(0.02, seed)
    apart = [Atoms(m.numbers, moved(m.positions, seed)) for m in (methanol, ethanol)]
    apart = tuple(m[rng.permutation(len(m))] for m in apart)

    reactant = to_record(Entry("r", apart, (ts,), ts)).reaction.reactant
    assert_array_equal(bond_matrix(ts.numbers, reactant), bond_matrix(ts.numbers, ts.positions))
    assert rmsd(reactant[:9], ethanol.positions) < 1e-6
    assert rmsd(reactant[9:], methanol.positions) < 1e-6
    assert distances(reactant)[:9, 9:].min() > 2.1


def test_an_odd_electron_count_is_a_doublet():
    cation = Atoms(REACTANT, info={"charge": 1})
    system = to_record(Entry("r", (cation,), (PRODUCT,))).reaction.system
    assert (system.charge, system.multiplicity) == (1, 2)


@pytest.mark.parametrize(
    ("product", "message"),
    [
        (PRODUCT[:3], "formulas differ"),
        (PRODUCT[::-1], "no atom order"),
        (Atoms(PRODUCT, info={"charge": 2}), "different charges"),
        (Atoms(PRODUCT.numbers, PRODUCT.positions * np.nan), "not a number"),
        (Atoms(PRODUCT.numbers, PRODUCT.positions[[0, 1, 2, 2]]), "one spot"),
    ],
)
def test_refuses_sides_that_do_not_match(product, message):
    with pytest.raises(InputError, match=message):
        to_record(Entry("r", (Atoms(REACTANT, info={"charge": 0}),), (product,)))
