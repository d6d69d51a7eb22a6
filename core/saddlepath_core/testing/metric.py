"""The contract of a metric."""

from dataclasses import replace

import numpy as np
import pytest

from saddlepath_core.interfaces.metric import Metric, Pathway
from saddlepath_core.reaction import System
from saddlepath_core.result import Profile
from saddlepath_core.testing.samples import hydrogen_shift, moved


def _pathway(bow: float, height: float, peak: float) -> Pathway:
    """The shifting hydrogen swings out by `bow`, over a barrier of `height` at t = `peak`."""
    reaction = hydrogen_shift()
    t = np.linspace(0, 1, 21)
    frames = reaction.reactant + t[:, None, None] * (reaction.product - reaction.reactant)
    frames[:, 2] += bow * np.outer(4 * t * (1 - t), [0.3, 1.0, 0.2])
    energies = height * np.interp(t, [0, peak, 1], [0, 1, 0.5])
    return Pathway.from_profile(Profile(frames, energies))


def _turned(pathway: Pathway, seed: int) -> Pathway:
    profile = replace(pathway.profile, frames=moved(pathway.profile.frames, seed))
    return replace(pathway, profile=profile, ts=moved(pathway.ts, seed))


class MetricContract:
    """Override `system`, `prediction` and `reference` if the metric needs another reaction."""

    @pytest.fixture
    def system(self) -> System:
        return hydrogen_shift().system

    @pytest.fixture
    def prediction(self) -> Pathway:
        return _pathway(bow=0.5, height=4.5, peak=0.4)

    @pytest.fixture
    def reference(self) -> Pathway:
        return _pathway(bow=0.2, height=4.0, peak=0.55)

    def test_names_its_unit(self, plugin: Metric) -> None:
        assert isinstance(plugin.unit, str)

    def test_is_zero_for_a_perfect_prediction(
        self, plugin: Metric, system: System, reference: Pathway
    ) -> None:
        assert plugin.measure(system, reference, reference) == pytest.approx(0, abs=1e-6)

    def test_is_positive_for_another(
        self, plugin: Metric, system: System, prediction: Pathway, reference: Pathway
    ) -> None:
        error = plugin.measure(system, prediction, reference)
        assert error is not None
        assert 1e-6 < error < np.inf

    def test_ignores_how_either_path_is_turned(
        self, plugin: Metric, system: System, prediction: Pathway, reference: Pathway
    ) -> None:
        turned = plugin.measure(system, _turned(prediction, 1), _turned(reference, 2))
        assert turned == pytest.approx(plugin.measure(system, prediction, reference), abs=1e-6)
