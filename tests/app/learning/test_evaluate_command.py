"""`saddlepath evaluate path`, checked by ASE's alignment and tblite's own calculator."""

import json
from pathlib import Path

import ase.io
import numpy as np
import pytest
from ase import Atoms
from ase.build import minimize_rotation_and_translation
from tblite.ase import TBLite

from saddlepath import find_ts
from saddlepath.learning.evaluation import Comparison, Score, turned
from saddlepath.learning.plots import write_plots
from saddlepath.learning.scoreboard import Scoreboard
from saddlepath_core.geometry.alignment import rmsd
from saddlepath_core.testing.samples import hydrogen_shift

SHIFT = hydrogen_shift()


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    result = find_ts(*(SHIFT.system.atoms(x) for x in (SHIFT.reactant, SHIFT.product)))
    irc = result.irc.frames
    roles = [("reactant", irc[0]), ("product", irc[-1]), ("ts", result.ts.positions)]
    frames = [
        Atoms(SHIFT.system.numbers, x, info={"reaction": "shift", "role": role})
        for role, x in (*roles, *(("irc", x) for x in irc))
    ]
    path = tmp_path_factory.mktemp("data") / "reference.extxyz"
    ase.io.write(path, frames)
    return path


def energy(atoms):
    return TBLite(verbosity=0).get_potential_energy(atoms)


def test_scores_the_straight_line_as_by_hand(cli, source):
    reactant, product, ts = ase.io.read(source, ":3")
    minimize_rotation_and_translation(reactant, product)
    line = np.linspace(reactant.positions, product.positions, 11)
    top = max(energy(Atoms(ts.numbers, x)) for x in line)

    done = cli("evaluate", "path", source, "-m", "linear", "--images", 11, "--json")
    medians = json.loads(done.stdout)["methods"]["linear"]["medians"]
    assert medians["ts_energy"] == pytest.approx(abs(top - energy(ts)), abs=1e-3)
    assert medians["frechet_energy"] >= medians["ts_energy"] - 1e-3
    assert "asynchronicity" not in medians
    assert "Warning" not in done.stderr


def test_compares_labelled_methods_in_workers(cli, source):
    methods = ("-m", "geodesic", "-m", "$coarse: geodesic segments=3")
    done = cli("evaluate", "path", source, *methods, "--refine", "--jobs", 2, "-o", "out")
    assert done.exit_code == 0
    assert done.stdout.splitlines()[1].split() == ["geodesic", "$coarse"]
    results = json.loads(Path("out/results.json").read_text())
    fine, coarse = results["methods"].values()
    assert results["options"]["$coarse"] == {"name": "geodesic", "segments": 3}
    assert fine["medians"]["ts_rmsd"] != coarse["medians"]["ts_rmsd"]
    assert fine["match_rate"] == 1
    assert fine["refinement_calls"] > 1
    assert {path.name for path in Path("out").glob("*.png")} == {
        "errors.png",
        "refinement.png",
        "correlation-barrier_error.png",
    }


def test_warns_of_a_reference_from_another_surface(cli, source):
    done = cli("evaluate", "path", source, "-m", "linear", "--set", "potential.method=gfn1")
    assert "not stationary on GFN1-xTB" in done.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-m", "geodesik"], "geodesic"),
        (["-m", "geodesic segment=3"], "segments"),
        (["-m", "label:"], "NAME"),
        (["-m", "a: linear", "-m", "a: idpp"], "two are labelled"),
        (["--metric", "ts_energi"], "ts_energy"),
    ],
)
def test_refuses_bad_options(cli, source, options, message):
    done = cli("evaluate", "path", source, *options, "-o", "out")
    assert done.exit_code == 2
    assert message in done.stderr
    assert not Path("out").exists()


def test_refuses_reactions_without_a_reference(cli, source):
    ase.io.write("bare.extxyz", ase.io.read(source, ":2"))
    done = cli("evaluate", "path", "bare.extxyz")
    assert done.exit_code == 2
    assert "no ts or irc" in done.stderr


def test_each_endpoint_gets_its_own_proper_turn():
    reactions = [turned(SHIFT, seed) for seed in range(300)]
    assert max(rmsd(each.product, SHIFT.product) for each in reactions) < 1e-9
    overlaps = [np.vdot(each.reactant, each.product) for each in reactions]
    assert abs(np.mean(overlaps)) < 0.2 * np.std(overlaps)


def test_a_failure_counts_as_the_worst_error(tmp_path):
    def comparison(true, score):
        return Comparison("r", "level", ("gap",), {"gap": true}, 0.0, {"m": score})

    good = [comparison(x, Score({"gap": x}, {"gap": x**3}, 0.1)) for x in (1.0, 2.0, 3.0)]
    bad = [comparison(4.0, Score(failure="no SCF"))] * 2
    board = Scoreboard(good + bad, {"gap": "Å"}, refined=False)
    summary = board.summary("m")
    assert (summary["medians"], summary["failures"]) == ({"gap": 3.0}, 2)
    assert summary["correlations"]["gap"] == pytest.approx(
        {"pearson": np.corrcoef([1, 2, 3], [1, 8, 27])[0, 1], "spearman": 1.0}
    )
    assert list(board.warnings()) == ["m failed on 2, counted as the worst: no SCF"]
    write_plots(board, tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {"errors.png", "correlation-gap.png"}
