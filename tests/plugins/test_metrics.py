"""The metrics, against their definitions and SciPy's superposition."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from saddlepath_core.interfaces.metric import Pathway
from saddlepath_core.reaction import System
from saddlepath_core.result import Profile
from saddlepath_core.testing import MetricContract
from saddlepath_registry.discovery import discover

# Two C2 units close to a ring. The helium is a spectator.
RING = System(np.array([6, 6, 6, 6, 2]))


def metric(name):
    return discover().build(discover().select("metric", name))


def closing(first, second, spectator=6.0):
    def frame(left, right):
        return [[0, 0, 0], [1.5, 0, 0], [0, left, 0], [1.5, right, 0], [0, 0, spectator]]

    frames = np.array([frame(3.5, 3.5), frame(first, second), frame(1.5, 1.5)])
    return Pathway.from_profile(Profile(frames, np.array([0.0, 1.0, -1.0])))


def profile(energies):
    return Pathway.from_profile(Profile(np.zeros((len(energies), 5, 3)), np.array(energies)))


def scipy_rmsd(first, second):
    centred = (x - x.mean(axis=0) for x in (first, second))
    return Rotation.align_vectors(*centred)[1] / np.sqrt(len(first))


class TestMetrics(MetricContract):
    @pytest.fixture(
        params=[
            "ts_energy",
            "ts_rmsd",
            "reacting_rmsd",
            "frechet_energy",
            "frechet_profile",
            "frechet_rmsd",
        ]
    )
    def plugin(self, request):
        return metric(request.param)


class TestAsynchronicity(MetricContract):
    plugin = pytest.fixture(lambda self: metric("asynchronicity"))
    system = pytest.fixture(lambda self: RING)
    prediction = pytest.fixture(lambda self: closing(2.1, 2.2))
    reference = pytest.fixture(lambda self: closing(2.4, 2.0))

    def test_is_the_gap_between_the_two_bonds(self, plugin, prediction, reference):
        assert plugin.value(RING, reference) == pytest.approx(0.4)
        assert plugin.measure(RING, prediction, reference) == pytest.approx(0.3)
        backward = Profile(reference.profile.frames[::-1], reference.profile.energies[::-1])
        assert plugin.value(RING, Pathway.from_profile(backward)) == pytest.approx(0.4)


def walks(rows, columns, row=0, column=0):
    if (row, column) == (rows - 1, columns - 1):
        yield [(row, column)]
    for step in ((row + 1, column), (row, column + 1), (row + 1, column + 1)):
        if step[0] < rows and step[1] < columns:
            yield from ([(row, column), *rest] for rest in walks(rows, columns, *step))


ENERGIES = st.lists(st.floats(-5, 5), min_size=4, max_size=5)


@given(ENERGIES, ENERGIES)
def test_frechet_is_the_best_of_all_walks(first, second):
    expected = min(
        max(abs(first[i] - second[j]) for i, j in walk) for walk in walks(len(first), len(second))
    )
    assert metric("frechet_energy").measure(RING, profile(first), profile(second)) == expected


def test_frechet_profile_sees_a_detour_but_not_the_spacing_of_frames():
    reference, same = profile([0, 3, 1, 1]), profile([0, 1.5, 3, 2, 1])
    assert metric("frechet_energy").measure(RING, same, reference) == 1.5
    assert metric("frechet_profile").measure(RING, same, reference) < 0.02
    dip = profile([0, 2, 1.2, 3, 1])  # the reference waits halfway down it
    assert metric("frechet_profile").measure(RING, dip, reference) == pytest.approx(0.4, abs=0.02)


def test_frechet_rmsd_sees_order_but_not_pace():
    frames = np.random.default_rng(0).normal(size=(4, 5, 3))

    def distance(order):
        paths = (
            Pathway.from_profile(Profile(f, np.zeros(len(f)))) for f in (frames[order], frames)
        )
        return metric("frechet_rmsd").measure(RING, *paths)

    assert distance([0, 0, 1, 2, 2, 2, 3]) == pytest.approx(0, abs=1e-9)
    assert distance([3, 2, 1, 0]) >= scipy_rmsd(frames[0], frames[3]) - 1e-9


def test_rmsds_agree_with_scipy_and_the_reacting_one_ignores_spectators():
    prediction, reference = closing(2.1, 2.2, spectator=9.0), closing(2.4, 2.0)
    whole, reacting = (
        metric(name).measure(RING, prediction, reference) for name in ("ts_rmsd", "reacting_rmsd")
    )
    assert whole == pytest.approx(scipy_rmsd(prediction.ts, reference.ts))
    assert reacting == pytest.approx(scipy_rmsd(prediction.ts[:4], reference.ts[:4]))


def test_ts_energy_compares_the_highest_image():
    paths = profile([0, 2.5, 1, 0]), profile([0, 1, 3.0, 0])
    assert metric("ts_energy").measure(RING, *paths) == 0.5


def test_a_metric_without_meaning_is_none():
    without_irc, without_bond_changes = closing(2.4, 2.0), profile([0, 1, 2, 0])
    assert metric("frechet_energy").measure(RING, without_irc, without_irc) is None
    for name in ("reacting_rmsd", "asynchronicity"):
        assert metric(name).measure(RING, without_bond_changes, without_bond_changes) is None
