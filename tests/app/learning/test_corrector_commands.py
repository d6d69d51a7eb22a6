"""`dataset corrector`, `train corrector`, `evaluate corrector` and `correct`."""

import json
from pathlib import Path

import numpy as np
import pytest
from ase import Atoms
from ase.build import molecule
from ase.io import read, write

from saddlepath import find_ts
from saddlepath.learning.corrector.outliers import outliers
from saddlepath.learning.corrector.splits import assign_splits
from saddlepath.learning.curation import Rules
from saddlepath.thermo.step import Step
from saddlepath_core.interfaces.dataset import Entry
from saddlepath_core.reaction import System
from saddlepath_core.result import StationaryPoint
from saddlepath_core.testing.samples import hydrogen_shift

SHIFTS = (6.0, -4.0)  # kcal/mol; our made-up high level is xTB with these added
TINY = [f"--set=corrector.training.{each}" for each in ("members=2", "width=16", "epochs=60")]


@pytest.fixture(scope="module")
def results():
    shift = hydrogen_shift()
    hcn = Atoms("CNH", [[0, 0, 0], [0, 0, 1.15], [0, 0, -1.06]])
    hnc = Atoms("CNH", [[0, 0, 0], [0, 0, 1.17], [0, 0, 2.17]])
    return [find_ts(*map(shift.system.atoms, shift.ends)), find_ts(hcn, hnc)]


def frames(result, name, roles=("reactant_molecule", "ts", "product_molecule"), **info):
    found = [result.reactant, result.ts, result.product]
    for atoms, role in zip(found, roles, strict=True):
        atoms.info = {"reaction": name, "role": role, **info}
    return found


def labelled(results, file="set.extxyz"):
    splits = ["train"] * 4 + ["val"] * 10 + ["test"] * 2
    write(
        file,
        [
            frame
            for index, split in enumerate(splits)
            for result, shift in [(results[index % 2], SHIFTS[index % 2])]
            for frame in frames(
                result,
                f"r{index}",
                split=split,
                electronic_barrier_kcal=result.barrier_kcal + shift,
                electronic_energy_kcal=result.reaction_energy_kcal + shift / 2,
            )
        ],
    )
    return file


def test_correct_gives_what_run_gives(cli, results):
    write("points.extxyz", frames(results[0], "a") + frames(results[1], "b")[:2])
    done = cli("correct", "points.extxyz", "--json")
    whole, forward = map(json.loads, done.stdout.splitlines())
    assert (done.exit_code, whole["name"]) == (0, "a")
    for key in ("barrier_0k_kcal", "enthalpy_kcal", "sigma_kcal", "free_barrier_kcal"):
        assert whole["corrected"][key] == pytest.approx(
            getattr(results[0].corrected, key), abs=0.02
        )
    assert forward["corrected"]["enthalpy_kcal"] is None
    assert "with zero-point energy" in cli("correct", "points.extxyz").stdout


def test_the_reverse_reaction_agrees_with_the_forward_one(results):
    forward = results[0].corrected
    backward = find_ts(results[0].product, results[0].reactant, mapping="keep").corrected
    assert backward.barrier_0k_kcal == pytest.approx(forward.reverse_barrier_0k_kcal, abs=0.05)
    assert backward.enthalpy_kcal == pytest.approx(-forward.enthalpy_kcal, abs=0.05)


def test_correct_declines_with_the_reason(cli, results):
    strained, swapped = frames(results[0], "strained"), frames(results[0], "swapped")
    strained[1].positions *= 1.03
    swapped[1].positions = swapped[2].positions
    write("points.extxyz", strained + swapped + frames(results[0], "lone")[1:])
    done = cli("correct", "points.extxyz", "--json")
    answers = [json.loads(line) for line in done.stdout.splitlines()]
    assert done.exit_code == 1
    assert [each["corrected"] for each in answers] == [None] * 3
    for answer, why in zip(answers, ("not stationary", "0 imaginary", "one ts frame"), strict=True):
        assert why in answer["reason"]
    assert cli("correct", "points.extxyz", "--solvent", "honey").exit_code == 2
    twice = frames(results[0], "twice")
    twice[2].positions = twice[0].positions
    write("twice.extxyz", twice)
    assert "does not lead to its molecules" in cli("correct", "twice.extxyz").stdout
    write("lone.extxyz", frames(results[0], "lone")[1:])
    assert cli("correct", "lone.extxyz").exit_code == 2


def test_dataset_takes_points_to_the_low_level_and_names_bad_rows(cli, results):
    published = []
    for name in ("good", "text", "blank", "wrong"):
        published += frames(results[0], name, ("reactant", "ts", "product"))
    for atoms in published:
        atoms.positions *= 1.03
    published[-1].positions = [[0, 0, 0], [1.13, 0, 0], [0, 3, 0], [0, 3.76, 0]]  # CO + H2
    write("published.extxyz", published)
    Path("published.csv").write_text(
        "reaction,free_barrier_kcal\ngood,80\ntext,n/a\nblank,\nwrong,70\n"
    )
    done = cli("dataset", "corrector", "published.extxyz", "-o", "low.extxyz")
    assert "Kept 1 of 4" in done.stdout
    for why in (
        "'text': its free_barrier_kcal is 'n/a'",
        "'blank': it has no",
        "'wrong': its saddle",
    ):
        assert why in done.stderr
    ts = read("low.extxyz", 0)
    assert (ts.info["role"], ts.info["free_barrier_kcal"]) == ("ts", 80)
    np.testing.assert_allclose(ts.get_all_distances(), results[0].ts.get_all_distances(), atol=0.01)


@pytest.mark.parametrize(
    "start", [[], ["--fine-tune", "gas"], ["--set=corrector.training.network=paper"]]
)
def test_a_trained_corrector_learns_its_labels_and_drives_a_run(cli, results, start):
    done = cli(
        "train",
        "corrector",
        labelled(results),
        "--level",
        "made up",
        *TINY,
        *start,
        "--set=corrector.training.batch=2",
    )
    assert json.loads(done.stdout)["barrier_mae_kcal"] < 0.7
    mine = find_ts(
        results[0].reactant,
        results[0].product,
        mapping="keep",
        corrector={"weights": "corrector.safetensors"},
    )
    assert mine.corrected.level == "made up"
    with_zero_point = mine.thermochemistry.barrier_0k_kcal + SHIFTS[0]
    assert mine.corrected.barrier_0k_kcal == pytest.approx(with_zero_point, abs=1)


def test_training_on_a_database_with_labels_and_evaluating(cli, results):
    rows = ["reaction;split;electronic_barrier_kcal"]
    for index, split in enumerate(["train"] * 9 + ["val"] * 10 + ["test"] * 10):
        rows.append(f"r{index};{split};{results[1].barrier_kcal + 3}")
        find_ts(
            results[1].reactant, results[1].product, name=f"r{index}", db="my.db", mapping="keep"
        )
    Path("labels.csv").write_text("\n".join(rows))
    data = ["my.db", "--labels", "labels.csv", *TINY]
    assert cli("train", "corrector", "my.db", "--level", "x").exit_code == 2
    assert cli("train", "corrector", *data, "--level", "x").exit_code == 0

    weights = "--set=corrector.weights=corrector.safetensors"
    done = cli("evaluate", "corrector", *data, weights, "--learning-curve", "-o", "out")
    assert "forward barrier" in done.stdout
    scores = json.loads(Path("out/results.json").read_text())
    forward = scores["classes"]["forward barrier"]
    assert forward["low_level_mae"] == pytest.approx(3, abs=0.02)
    assert forward["mae"] < 0.5
    assert [stage["reactions"] for stage in scores["learning_curve"]] == [1, 1, 3, 3, 9, 9]
    assert len(list(Path("out").glob("*.png"))) == 3
    assert "zero_point energies" in cli("evaluate", "corrector", *data).stderr


def test_data_of_another_low_level_is_refused(cli, results):
    done = cli("train", "corrector", labelled(results), "--level=x", "--set=potential.method=gfn1")
    assert (done.exit_code, "not stationary" in done.stderr) == (2, True)
    assert not Path("corrector.safetensors").exists()


def test_no_molecule_lands_on_both_sides_of_a_split():
    names = (
        "butadiene cyclobutene bicyclobutane 2-butyne isobutane isobutene C6H6 C5H5N C4H4O CH3COOH"
    )
    a, b, c, d, e, f, *rest = (molecule(name) for name in names.split())
    pairs = [(a, b), (c, b), (d, c), (e, f), (f, e), *((each, each) for each in rest)]
    entries = [
        Entry(str(k), (one,), (other, molecule("H2O"))) for k, (one, other) in enumerate(pairs)
    ]
    splits = [entry.split for entry in assign_splits(entries, Rules((), 0.25, 0.25))]
    assert len(set(splits[:3])) == len(set(splits[3:5])) == 1
    assert (splits.count("test"), splits.count("val")) == (2, 2)


def test_cross_validation_finds_the_one_wrong_label():
    system, lengths = System(np.array([6, 8])), np.linspace(1.3, 2.0, 40)

    def species(length):
        return system, StationaryPoint(np.array([[0, 0, 0], [0, 0, length]]), length, 0.0)

    barriers = 60 * lengths**2
    barriers[17] += 25
    found = outliers([Step([species(1.2)], species(each)) for each in lengths], barriers)
    assert found == {17: pytest.approx(25, abs=4)}
