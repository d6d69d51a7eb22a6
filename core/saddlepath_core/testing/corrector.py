"""The contract of a corrector."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from saddlepath_core.errors import UnsupportedError
from saddlepath_core.interfaces.corrector import Corrector
from saddlepath_core.reaction import System
from saddlepath_core.result import StationaryPoint
from saddlepath_core.testing.samples import moved, rotation


class CorrectorContract:
    """Also define the fixtures `system`, `point` and `level`: a minimum at the low level."""

    tolerance = 1e-3  # eV

    def test_names_its_weights(self, plugin: Corrector) -> None:
        assert plugin.weights_hash

    def test_gives_energies_at_another_level(
        self, plugin: Corrector, system: System, point: StationaryPoint, level: str
    ) -> None:
        correction = plugin.correct(system, point, level)
        assert correction.level not in ("", level)
        assert correction.energies.ndim == 1
        assert correction.energies.size
        assert np.isfinite(correction.energies).all()

    def test_ignores_rotation_and_translation(
        self, plugin: Corrector, system: System, point: StationaryPoint, level: str
    ) -> None:
        turn = np.kron(np.eye(len(system.numbers)), rotation())
        turned = replace(
            point,
            positions=moved(point.positions),
            hessian=None if point.hessian is None else turn.T @ point.hessian @ turn,
        )
        before, after = (plugin.correct(system, each, level).energies for each in (point, turned))
        assert_allclose(after, before, rtol=0, atol=self.tolerance)

    def test_declines_another_low_level(
        self, plugin: Corrector, system: System, point: StationaryPoint
    ) -> None:
        with pytest.raises(UnsupportedError):
            plugin.correct(system, point, "no such level")

    def test_declines_a_point_that_is_not_stationary(
        self, plugin: Corrector, system: System, point: StationaryPoint, level: str
    ) -> None:
        strained = replace(point, positions=1.1 * point.positions, max_force=3.0)
        with pytest.raises(UnsupportedError):
            plugin.correct(system, strained, level)
