"""The contract of an optimizer, on a surface whose stationary points are known exactly."""

import numpy as np
from numpy.testing import assert_allclose

from saddlepath_core.arrays import Array
from saddlepath_core.geometry.bonds import distances
from saddlepath_core.interfaces.optimizer import Optimizer, Start
from saddlepath_core.interfaces.potential import Point, Surface
from saddlepath_core.reaction import System

_MAX_FORCE = 0.005  # eV/Å
_BOND = 0.96  # Å
_BOND_STIFFNESS = 40.0  # eV/Å²
_TOP = 1.6  # Å between the hydrogens at the saddle
_REACH = 0.2  # Å from there to each minimum
_HEIGHT = 0.2  # eV
_PAIRS = ([0, 0, 1], [1, 2, 2])


class _TwoWellWater(Surface):
    """Two harmonic O-H bonds, and a double well in the distance between the hydrogens."""

    def __init__(self) -> None:
        super().__init__(System(np.array([8, 1, 1])))
        self.calls = 0

    def evaluate(self, positions: Array) -> Point:
        self.calls += 1
        offsets = positions[_PAIRS[0]] - positions[_PAIRS[1]]
        lengths = np.linalg.norm(offsets, axis=1)
        stretch, x = lengths[:2] - _BOND, (lengths[2] - _TOP) / _REACH
        energy = _BOND_STIFFNESS * stretch @ stretch / 2 + _HEIGHT * (x**2 - 1) ** 2
        slopes = np.append(_BOND_STIFFNESS * stretch, 4 * _HEIGHT * x * (x**2 - 1) / _REACH)
        pulls = (slopes / lengths)[:, None] * offsets
        gradient = (np.eye(3)[_PAIRS[0]] - np.eye(3)[_PAIRS[1]]).T @ pulls
        return Point(positions, float(energy), gradient)


def _water(first: float, second: float, across: float) -> Array:
    cosine = (first**2 + second**2 - across**2) / (2 * first * second)
    return np.array(
        [[0, 0, 0], [first, 0, 0], second * np.array([cosine, (1 - cosine**2) ** 0.5, 0])]
    )


def _start(surface: Surface, across: float) -> Start:
    """Off the path, with the hints that the workflow always gives."""
    positions = _water(1.0, 0.93, across)
    return Start(
        surface.evaluate(positions),
        bonds=np.array([[0, 1, 1], [1, 0, 0], [1, 0, 0]], dtype=bool),
        direction=_water(1.0, 0.93, across + 0.01) - positions,
    )


class OptimizerContract:
    def test_finds_the_minimum(self, plugin: Optimizer) -> None:
        surface = _TwoWellWater()
        found = plugin.minimum(surface, _start(surface, 1.48), _MAX_FORCE, 100)
        assert found.converged
        self._assert_stationary(found.point, _TOP - _REACH, 0.0)

    def test_finds_the_saddle(self, plugin: Optimizer) -> None:
        surface = _TwoWellWater()
        found = plugin.saddle(surface, _start(surface, 1.56), _MAX_FORCE, 100)
        assert found.converged
        self._assert_stationary(found.point, _TOP, _HEIGHT)

    def test_admits_running_out_of_steps(self, plugin: Optimizer) -> None:
        for search in (plugin.minimum, plugin.saddle):
            surface = _TwoWellWater()
            assert not search(surface, _start(surface, 1.52), 1e-9, 1).converged
            assert surface.calls < 30

    def test_leaves_the_start_alone(self, plugin: Optimizer) -> None:
        for search in (plugin.minimum, plugin.saddle):
            surface = _TwoWellWater()
            start, twin = _start(surface, 1.56), _start(surface, 1.56)
            search(surface, start, _MAX_FORCE, 2)
            assert np.array_equal(start.point.positions, twin.point.positions)
            assert np.array_equal(start.point.gradient, twin.point.gradient)

    def _assert_stationary(self, point: Point, across: float, energy: float) -> None:
        fresh = _TwoWellWater().evaluate(point.positions)
        assert fresh.max_force < _MAX_FORCE
        assert_allclose(point.gradient, fresh.gradient, atol=1e-8)
        assert_allclose(point.energy, energy, atol=1e-5)
        assert_allclose(distances(point.positions)[_PAIRS], [_BOND, _BOND, across], atol=2e-3)
