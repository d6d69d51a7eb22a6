"""Training on real and on failing potentials."""

import json
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from saddlepath_core.errors import ConvergenceError, UnsupportedError
from saddlepath_core.interfaces.dataset import Record
from saddlepath_core.interfaces.training import TrainingJob
from saddlepath_core.reaction import Reaction, System
from saddlepath_core.testing.samples import hydrogen_shift
from saddlepath_plugins.potentials.options import XtbOptions
from saddlepath_plugins.potentials.xtb import Xtb
from saddlepath_registry.discovery import discover

pytest.importorskip("torch")

XTB = partial(Xtb, XtbOptions())
TIMES = np.linspace(0, 1, 21)
SMALL = {"width": 16, "layers": 2, "segments": 6}


@pytest.fixture
def train(tmp_path, monkeypatch):
    monkeypatch.setattr("saddlepath_plugins.networks.training._VALIDATIONS", 1)

    def train(reaction, variant="l", network=(), training=(), name="new", **fields):
        training = {"epochs": 2, "learning_rate": 0.01, **dict(training)}
        options = {"variant": variant, "network": SMALL | dict(network), "training": training}
        catalogue = discover()
        chosen = catalogue.select("path", "mepin", options)
        trainer = catalogue.trainer(chosen.plugin)(chosen.options, **catalogue.needs(chosen.plugin))
        records, output = [Record(reaction)], tmp_path / f"{name}.safetensors"
        job = TrainingJob(
            train=records, validation=records, data="one", potential=XTB, output=output
        )
        return trainer.train(replace(job, **fields)), str(output)

    return train


@pytest.fixture
def flaky(install):
    install(
        "flaky",
        """
        from saddlepath_core.errors import ConvergenceError
        from saddlepath_plugins.potentials.xtb import Xtb, XtbOptions

        class Flaky(Xtb):
            def __init__(self, period):
                super().__init__(XtbOptions())
                self.period, self.calls = period, 0

            def surface(self, system):
                surface = super().surface(system)
                works = surface.evaluate

                def evaluate(positions):
                    self.calls += 1
                    if self.calls % self.period == 0:
                        raise ConvergenceError("no SCF")
                    return works(positions)

                surface.evaluate = evaluate
                return surface
        """,
    )
    return __import__("flaky").Flaky


def barrier(model, reaction):
    images = model.path(reaction).positions(TIMES)
    energies = [point.energy for point in XTB().surface(reaction.system).evaluate_many(images)]
    return max(energies) - energies[0]


def test_the_triazole_hydrogen_leaves_the_plane_only_with_cross_products(train, mepin, triazole):
    heights, barriers = {}, {}
    for cross, epochs in ((True, 500), (False, 100)):
        training = {"epochs": epochs, "rotation": 0, "images": 2, "pretraining": 0}
        _, weights = train(triazole, "l", {"cross_products": cross}, training)
        model = mepin(weights=weights)
        heights[cross] = np.abs(model.path(triazole).positions(TIMES)[:, -1, 2]).max()
        barriers[cross] = barrier(model, triazole)
    assert heights[False] < 1e-4 < 0.4 < heights[True]
    # GFN2-xTB's saddle lies at 1.985 eV, and the lowest crossing within the plane at 2.146 eV.
    assert barriers[True] < 2.08 < 2.12 < barriers[False]


def test_g_falls_below_the_geodesic_although_calls_fail(train, mepin, flaky):
    reaction = hydrogen_shift()
    scores, weights = train(
        reaction, "g", training={"epochs": 60}, potential=partial(flaky, 5), jobs=2
    )
    geodesic = discover().build(discover().select("path", "geodesic"))
    assert barrier(mepin(weights=weights), reaction) < barrier(geodesic, reaction) - 0.05
    assert scores["energy_calls"] == 180
    assert 30 <= scores["failed_calls"] <= 40


def test_a_potential_that_always_fails_ends_the_run(train, flaky):
    with pytest.raises(ConvergenceError, match="every energy call"):
        train(hydrogen_shift(), training={"epochs": 40}, potential=partial(flaky, 1))


def test_pretraining_steers_atoms_round_each_other_with_no_energy_calls(train):
    reactant = np.array([[0, 0, 0], [1.15, 0, 0], [-1.05, 0.1, 0]])
    product = np.array([[0, 0, 0], [1.16, 0, 0], [2.15, 0.2, 0]])
    reaction = Reaction("HCN to HNC", System(np.array([6, 7, 1])), reactant, product)
    reports = []
    scores, _ = train(reaction, training={"epochs": 80, "pretraining": 1}, report=reports.append)
    assert scores["energy_calls"] == 0
    assert scores["height"] < 5 < 20 < reports[0].scores["height"]


def test_fine_tuning_keeps_the_weights_and_widens_the_domain(
    train, mepin, random_weights, triazole
):
    given = random_weights("g")
    cation = replace(triazole, system=System(triazole.system.numbers, 1, 2))
    _, tuned = train(cation, training={"learning_rate": 1e-7}, initial_weights=given)
    before, after = mepin(weights=given), mepin(weights=tuned)
    assert before.domain.excludes(cation.system) == "N, ions, open shells"
    assert after.domain == replace(
        before.domain, elements={1, 6, 7, 8}, charged=True, open_shell=True
    )
    frames = [model.path(hydrogen_shift()).positions(TIMES) for model in (before, after)]
    np.testing.assert_allclose(*frames, atol=1e-4)
    card = json.loads(Path(tuned).with_suffix(".json").read_text())
    assert card["data"]["fine_tuned_from"]["sha256"] == before.weights_hash
    assert (card["config"]["variant"], card["data"]["level"]) == ("g", ["GFN2-xTB"])


def test_a_system_outside_the_potential_is_refused(train):
    reaction = replace(hydrogen_shift(), system=System(np.array([92, 8, 1, 1])))
    with pytest.raises(UnsupportedError, match="does not cover U"):
        train(reaction)
