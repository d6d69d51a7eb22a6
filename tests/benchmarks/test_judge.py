"""The judge against Sella's IRC and ASE's Hessian, on saddles that Sella finds."""

import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from ase import Atoms
from ase.optimize import BFGS
from scipy.spatial.transform import Rotation

from . import identity, judge, peers
from .descent import irc, root_masses
from .gfn2 import Gfn2, Gfn2Calculator

sella = pytest.importorskip("sella")

GUESSES = {
    "isocyanide": ("CNH", [[0, 0, 0], [1.19, 0, 0], [0.4, 1.13, 0]]),
    "hydroxycarbene": ("COHH", [[0, 0, 0], [1.3, 0, 0], [0.75, 1.05, 0], [-0.5, -0.98, 0]]),
    "syngas": ("COHH", [[0, 0, 0], [1.16, 0, 0], [-1.05, 0.35, 0], [-0.7, 1.5, 0]]),
    # FC-NH2 to FHC=NH, and a chiral CHFCl-OH that loses HF.
    "imine": (
        "CNHFH",
        [[0, 0, 0], [1.3, 0, 0], [0.65, 1.1, 0], [-0.8, -1.05, 0], [1.95, -0.78, 0]],
    ),
    "chiral": (
        "COHFHCl",
        [
            [0, 0, 0],
            [1.28, 0, 0.1],
            [1.25, 0, 1.3],
            [0.05, 0, 1.8],
            [-0.55, 0.95, 0],
            [-0.9, -1.45, -0.3],
        ],
    ),
    "inversion": ("NHHH", [[0, 0, 0.02], [1, 0, 0], [-0.5, 0.87, 0], [-0.5, -0.87, 0]]),
}


def optimized(system, guess, order):
    atoms = Atoms(system[0], guess, calculator=Gfn2Calculator(*system))
    optimizer = sella.Sella(atoms, logfile=None) if order else BFGS(atoms, logfile=None)
    assert optimizer.run(0.003, 200)
    return atoms.positions


@cache
def reaction(name):
    """The system, the two ends of Sella's IRC, and the saddle."""
    symbols, guess = GUESSES[name]
    system = (Atoms(symbols).numbers, 0, 1)
    saddle = optimized(system, guess, order=1)
    return system, peers.sella_irc_ends(system, saddle), saddle


def turned(positions, seed):
    return Rotation.random(random_state=seed).apply(positions) + seed


@pytest.mark.parametrize("name", GUESSES)
def test_accepts_the_saddle_between_the_ends_of_sellas_irc(name):
    system, ends, saddle = reaction(name)
    assert identity.rmsd(*ends) > 0.1
    for reactant, product in (ends, ends[::-1]):
        verdict = judge.judge(*system, turned(reactant, 1), turned(product, 2), turned(saddle, 3))
        assert verdict.reason == judge.INTENDED

    by_ase = peers.ase_wavenumbers(system, saddle)
    assert verdict.wavenumbers == pytest.approx(by_ase[[0, 7]], rel=0.02)  # six are rigid motions


def test_follows_the_same_valley_as_sella():
    system, _, saddle = reaction("syngas")
    atoms = Atoms(system[0], saddle, calculator=Gfn2Calculator(*system))
    walker = sella.IRC(atoms, logfile=None, dx=0.05, keep_going=True)
    theirs = [saddle]
    for direction in ("forward", "reverse"):
        theirs += [atoms.positions.copy() for _ in walker.irun(0.3, steps=40, direction=direction)]

    surface, ours = Gfn2(*system), []
    _, gradient = surface(saddle)
    hessian = judge._weighted_hessian(surface, saddle, gradient)

    def watched(positions):
        ours.append(positions.reshape(-1, 3))
        return surface(positions)

    watched.numbers = surface.numbers
    for sign in (-1, 1):
        irc(watched, saddle, gradient, hessian, sign, judge.CARE[0][0])
    near = [x for x in ours if np.linalg.norm((x - saddle).ravel() * root_masses(system[0])) < 1]
    assert len(near) > 6
    assert max(min(identity.rmsd(x, y) for y in theirs) for x in near) < 0.03


def test_rejects_another_reactions_saddle():
    system, ends, _ = reaction("hydroxycarbene")
    assert judge.judge(*system, *ends, reaction("syngas")[2]).reason == judge.OTHER_BONDS


def test_accepts_equivalent_atoms_numbered_otherwise():
    system, ends, saddle = reaction("hydroxycarbene")
    assert judge.judge(*system, *ends, saddle[[0, 1, 3, 2]]).intended


def test_rejects_the_enantiomer():
    system, ends, saddle = reaction("chiral")
    verdict = judge.judge(*system, *ends, saddle * [1, 1, -1])
    assert verdict.reason == judge.OTHER_STEREOCHEMISTRY
    assert verdict.right_bonds


def test_rejects_the_other_isomer_of_a_double_bond():
    system, ends, saddle = reaction("imine")
    carbene, imine = sorted(ends, key=lambda x: identity.bonds(system[0], x)[0].sum())
    axis = (imine[1] - imine[0]) / np.linalg.norm(imine[1] - imine[0])
    flipped = imine.copy()
    flipped[4] = imine[1] + Rotation.from_rotvec(np.pi * axis).apply(imine[4] - imine[1])
    other = optimized(system, flipped, order=0)
    assert judge.judge(*system, carbene, other, saddle).reason == judge.OTHER_STEREOCHEMISTRY


def test_rejects_what_is_no_first_order_saddle():
    system, ends, saddle = reaction("hydroxycarbene")
    minimum = optimized(system, ends[0], order=0)
    assert judge.judge(*system, *ends, minimum).reason == judge.NO_IMAGINARY_MODE
    assert judge.judge(*system, *ends, saddle * 1.01).reason == judge.NOT_STATIONARY

    water = (np.array([8, 1, 1]), 0, 1)
    linear = optimized(water, [[0, 0, 0], [0.93, 0, 0], [-0.93, 0, 0]], order=0)
    assert np.count_nonzero(peers.ase_wavenumbers(water, linear) < -100) == 2
    assert judge.judge(*water, linear, linear, linear).reason == judge.SEVERAL_IMAGINARY_MODES


def test_recalls_a_verdict_only_for_the_same_stationary_saddle():
    system, _, saddle = reaction("chiral")
    known = [(saddle, judge.INTENDED)]
    assert judge.recall(*system, turned(saddle, 4), known) == judge.INTENDED
    assert judge.recall(*system, saddle * [1, 1, -1], known) is None
    assert judge.recall(*system, saddle * 1.002, known) is None
    assert judge.recall(*system, saddle, [(saddle * 1.002, judge.NOT_STATIONARY)]) is None


def test_shares_no_code_with_the_product():
    code = "import sys, tests.benchmarks.judge; print([m for m in sys.modules if 'saddle' in m])"
    root = Path(__file__).parents[2]
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=root, text=True)
    assert "'saddlepath" not in loaded
