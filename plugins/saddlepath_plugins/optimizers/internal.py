"""Trust-radius quasi-Newton steps in whitened internal coordinates."""

import numpy as np

from saddlepath_core.arrays import Array
from saddlepath_core.hooks import NoOptions
from saddlepath_core.interfaces.optimizer import Optimized, Optimizer, Start
from saddlepath_core.interfaces.potential import Surface
from saddlepath_core.local_model import ENERGY_NOISE, LEAST_CURVATURE, LocalModel
from saddlepath_core.vibrations import measure_vibrations

_FIRST_TRUST, _LEAST_TRUST, _MOST_TRUST = 0.8, 0.1, 1.5  # √eV
_MAX_MOVE = 0.5  # Å, of one atom in one step
_GOOD_MODEL, _BAD_MODEL = 0.4, 1.5  # error of the predicted gradient, per length of the step
_REACTION_CURVATURE = -1.0  # typical of a reaction mode, relative to the model's
_SHIFTS = np.concatenate([[0], np.geomspace(1e-3, 1e4, 70)])[:, None]


class InternalOptimizer(Optimizer):
    def __init__(self, options: NoOptions) -> None:
        pass

    def minimum(
        self, surface: Surface, start: Start, max_force: float, max_steps: int
    ) -> Optimized:
        if start.point.max_force < max_force:
            return Optimized(start.point, True)
        model = LocalModel(surface.system.numbers, start.point, start.bonds, start.hessian)
        model.make_convex()
        trust = _FIRST_TRUST
        for _ in range(max_steps):
            curvatures, modes = model.spectrum()
            step = _restricted_step(model, -model.gradient @ modes, curvatures, trust)
            point = surface.evaluate(model.frame.displace(step))
            length = float(np.linalg.norm(step))
            if point.energy > model.point.energy + ENERGY_NOISE:
                model.learn_from(point)
                trust = length / 2
            elif point.max_force < max_force:
                return Optimized(point, True)
            else:
                model.move(point)
                trust = min(max(trust, 1.5 * length), _MOST_TRUST)
        return Optimized(model.point, False)

    def saddle(self, surface: Surface, start: Start, max_force: float, max_steps: int) -> Optimized:
        """Climbs the mode that overlaps the last one most, and descends all others."""
        if start.point.max_force < max_force:
            return Optimized(start.point, True)
        model = _saddle_model(surface, start)
        trust = _FIRST_TRUST
        for _ in range(max_steps):
            curvatures, modes = model.spectrum()
            followed = np.abs(model.mode @ modes).argmax()
            model.mode = modes[:, followed]
            pull = -model.gradient @ modes
            pull[followed] *= -1
            sizes = np.maximum(np.abs(curvatures), LEAST_CURVATURE)
            step = _restricted_step(model, pull, sizes, trust)
            point = surface.evaluate(model.frame.displace(step))
            if point.max_force < max_force:
                return Optimized(point, True)
            length = float(np.linalg.norm(step))
            error = model.move(point).size / length
            if error > _BAD_MODEL:
                trust = max(0.6 * length, _LEAST_TRUST)
            elif error < _GOOD_MODEL:
                trust = min(max(trust, 1.5 * length), _MOST_TRUST)
        return Optimized(model.point, False)


def _saddle_model(surface: Surface, start: Start) -> LocalModel:
    hessian = start.hessian
    if hessian is None and start.direction is None:
        hessian = measure_vibrations(surface, start.point).hessian
    model = LocalModel(surface.system.numbers, start.point, start.bonds, hessian)
    if start.direction is None:
        model.mode = model.spectrum()[1][:, 0]
        return model
    model.mode = model.whitened(start.direction)
    model.mode /= np.linalg.norm(model.mode)
    if hessian is None:
        model.assume(model.hessian + (_REACTION_CURVATURE - 1) * np.outer(model.mode, model.mode))
    return model


def _restricted_step(model: LocalModel, pull: Array, sizes: Array, trust: float) -> Array:
    """Newton's step, damped until it keeps to the trust radius and moves no atom far."""
    steps = (pull / (sizes + _SHIFTS)) @ model.spectrum()[1].T
    allowed = model.frame.allows(steps, trust, _MAX_MOVE)
    allowed[-1] = True
    step: Array = steps[allowed.argmax()]
    return step
