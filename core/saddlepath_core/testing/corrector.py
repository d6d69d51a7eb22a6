"""The contract of a corrector."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from saddlepath_core.errors import UnsupportedError
from saddlepath_core.interfaces.corrector import Corrector, CriticalPoint
from saddlepath_core.interfaces.potential import Potential
from saddlepath_core.testing.samples import moved


class CorrectorContract:
    """Also define the fixtures `potential`, the low level, and `point`, a minimum on it."""

    tolerance = 1e-3  # eV

    def test_names_its_weights(self, plugin: Corrector) -> None:
        assert plugin.weights_hash

    def test_gives_energies_at_another_level(
        self, plugin: Corrector, potential: Potential, point: CriticalPoint
    ) -> None:
        correction = plugin.correct(potential, [point, point])
        assert correction.level not in ("", potential.level(point.system))
        assert correction.energies.shape == (2,)
        assert np.isfinite(correction.energies).all()
        assert_allclose(correction.covariance, correction.covariance.T, atol=1e-9)
        assert correction.difference([1, 0])[1] > 0

    def test_ignores_rotation_translation_and_numbering(
        self, plugin: Corrector, potential: Potential, point: CriticalPoint
    ) -> None:
        system = replace(point.system, numbers=point.system.numbers[::-1].copy())
        other = CriticalPoint(system, moved(point.positions)[::-1].copy())
        assert (
            abs(plugin.correct(potential, [point, other]).difference([1, -1])[0]) < self.tolerance
        )

    def test_molecules_far_apart_add_up(
        self, plugin: Corrector, potential: Potential, point: CriticalPoint
    ) -> None:
        system = replace(point.system, numbers=np.tile(point.system.numbers, 2))
        pair = CriticalPoint(system, np.vstack([point.positions, moved(point.positions) + 100]))
        # The low level itself may not add up: ALPB adds one constant to each calculation.
        allowed = abs(2 * point.evaluate(potential)[0].energy - pair.evaluate(potential)[0].energy)
        excess, _ = plugin.correct(potential, [point, pair]).difference([2, -1])
        assert abs(excess) < allowed + self.tolerance

    def test_declines_another_low_level(self, plugin: Corrector, point: CriticalPoint) -> None:
        with pytest.raises(UnsupportedError):
            plugin.check(point.system, "no such level")

    def test_declines_a_point_that_is_not_stationary(
        self, plugin: Corrector, potential: Potential, point: CriticalPoint
    ) -> None:
        with pytest.raises(UnsupportedError):
            plugin.correct(potential, [replace(point, positions=1.1 * point.positions)])
