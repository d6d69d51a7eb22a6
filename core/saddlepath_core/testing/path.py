"""The contracts of interpolators and path models."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from saddlepath_core.geometry.bonds import distances
from saddlepath_core.interfaces.path import Interpolator, PathModel
from saddlepath_core.reaction import Reaction
from saddlepath_core.testing.samples import hydrogen_shift, moved

_TIMES = np.linspace(0.03, 0.97, 7)


class InterpolatorContract:
    """Override `reaction` to try one of your own."""

    tolerance = 0.02  # Å; how far two paths that should be the same may differ

    @pytest.fixture
    def reaction(self) -> Reaction:
        return hydrogen_shift()

    @pytest.mark.parametrize("variant", [0, 1, 2])
    def test_joins_the_endpoints(
        self, plugin: Interpolator, reaction: Reaction, variant: int
    ) -> None:
        path = plugin.path(reaction, variant)
        assert_allclose(path.positions(0.0), reaction.reactant, atol=1e-5)
        assert_allclose(path.positions(1.0), reaction.product, atol=1e-5)
        assert path.top is None or 0 < path.top < 1

    def test_takes_one_t_or_many(self, plugin: Interpolator, reaction: Reaction) -> None:
        path = plugin.path(reaction)
        for curve in (path.positions, path.velocity):
            assert curve(_TIMES).shape == (len(_TIMES), *reaction.reactant.shape)
            assert_allclose(curve(_TIMES), [curve(t) for t in _TIMES.tolist()], atol=1e-4)

    def test_is_continuous(self, plugin: Interpolator, reaction: Reaction) -> None:
        frames = plugin.path(reaction).positions(np.linspace(0, 1, 201))
        assert np.abs(np.diff(frames, axis=0)).max() < 0.1

    def test_velocity_is_the_slope_of_the_positions(
        self, plugin: Interpolator, reaction: Reaction
    ) -> None:
        path, step = plugin.path(reaction), 1e-3
        slope = (path.positions(_TIMES + step) - path.positions(_TIMES - step)) / (2 * step)
        assert_allclose(path.velocity(_TIMES), slope, atol=0.01)

    def test_repeats_itself_and_leaves_the_reaction_alone(
        self, plugin: Interpolator, reaction: Reaction
    ) -> None:
        ends = np.stack([reaction.reactant, reaction.product])
        first = plugin.path(reaction).positions(_TIMES)
        plugin.path(reaction, variant=1)
        assert np.array_equal(plugin.path(reaction).positions(_TIMES), first)
        assert np.array_equal([reaction.reactant, reaction.product], ends)

    def test_ignores_rotation_and_translation(
        self, plugin: Interpolator, reaction: Reaction
    ) -> None:
        turned = replace(
            reaction, reactant=moved(reaction.reactant), product=moved(reaction.product)
        )
        before, after = (distances(plugin.path(r).positions(_TIMES)) for r in (reaction, turned))
        assert_allclose(after, before, atol=self.tolerance)


class PathModelContract(InterpolatorContract):
    """A path model is an interpolator that also names its weights and its domain."""

    def test_names_its_weights(self, plugin: PathModel) -> None:
        assert isinstance(plugin, PathModel)
        assert plugin.weights_hash

    def test_covers_the_reaction(self, plugin: PathModel, reaction: Reaction) -> None:
        assert plugin.domain.excludes(reaction.system) is None
