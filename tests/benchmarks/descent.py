"""The judge's ways downhill: the mass-weighted IRC, and the relaxation of its ends."""

from collections import deque

import numpy as np
from ase.data import atomic_masses, covalent_radii
from scipy.linalg import cho_factor, cho_solve, null_space
from scipy.optimize import brentq
from scipy.special import exprel

from .gfn2 import max_force

FIRST_DROP = 0.004  # eV; far above SCF noise, and still harmonic
LONGEST_STEP = 0.5  # amu^½ Å
SHORTEST_STEP = 0.01
VALLEY_FORCE = 0.05  # eV/Å; under it, and slowing, the IRC has chosen its basin
LONGEST_MOVE = 0.15  # Å per atom while relaxing; too short to jump a barrier
MAX_STEPS = 1000


def root_masses(numbers):
    return np.repeat(np.sqrt(atomic_masses[numbers]), 3)


def normal_modes(numbers, positions, weighted_hessian):
    """Curvatures and modes in mass-weighted coordinates, without the rigid motions."""
    centred = positions - np.average(positions, axis=0, weights=atomic_masses[numbers])
    shifts = [np.tile(axis, len(numbers)) for axis in np.eye(3)]
    turns = [np.cross(axis, centred).ravel() for axis in np.eye(3)]
    # The tolerance lets a linear molecule keep both of its bends.
    basis = null_space(np.array(shifts + turns) * root_masses(numbers), rcond=1e-3)
    curvatures, vectors = np.linalg.eigh(basis.T @ weighted_hessian @ basis)
    return curvatures, basis @ vectors


def irc(surface, saddle, gradient, weighted_hessian, sign, tolerance):
    """Follows steepest descent from the saddle to a valley floor, and returns where it got to.

    Each step solves dq/dt = -g exactly on a quadratic model (Page and McIver). What the model
    missed gives a second-order correction, whose size is held under `tolerance` (amu^½ Å).
    """
    roots = root_masses(surface.numbers)

    def evaluate(q):
        energy, cartesian = surface(q / roots)
        return energy, cartesian.ravel() / roots

    curvatures, modes = normal_modes(surface.numbers, saddle, weighted_hessian)
    q, g, hessian = saddle.ravel() * roots, gradient.ravel() / roots, weighted_hessian
    # The leftover force puts the true top a little to one side.
    offset = np.clip(-(g @ modes[:, 0]) / curvatures[0], -0.3, 0.3)
    length = np.clip(np.sqrt(-2 * FIRST_DROP / curvatures[0]), 0.03, 0.3)
    q = q + (offset + sign * length) * modes[:, 0]
    energy, g = evaluate(q)

    for _ in range(MAX_STEPS):
        curvatures, modes = normal_modes(surface.numbers, (q / roots).reshape(-1, 3), hessian)
        slopes = modes.T @ g
        time = _time_to_travel(length, curvatures, slopes)
        step = modes @ _flow(time, curvatures, slopes)
        new_energy, new_g = evaluate(q + step)
        missed = new_g - g - hessian @ step
        correction = -modes @ (time * _phi2(-time * np.abs(curvatures)) * (modes.T @ missed))
        hessian = hessian + _bofill(step, missed)
        error, taken = np.linalg.norm(correction), np.linalg.norm(step)
        growth = np.clip(0.9 * np.sqrt(tolerance / (error + 1e-12)), 0.3, 1.6)
        rose = new_energy > energy + 1e-5
        length = np.clip(
            taken * (min(growth, 0.5) if rose else growth), SHORTEST_STEP, LONGEST_STEP
        )
        if (rose or error > 2 * tolerance) and taken > 1.01 * SHORTEST_STEP:
            continue
        slowing = new_g @ step > g @ step
        q = q + step + correction
        energy = new_energy + correction @ (new_g + 0.5 * hessian @ correction)
        g = new_g + hessian @ correction
        if slowing and max_force(g * roots) < VALLEY_FORCE:
            break
    return (q / roots).reshape(-1, 3)


def _flow(time, curvatures, slopes):
    return -slopes * time * exprel(np.minimum(-curvatures * time, 50.0))


def _time_to_travel(length, curvatures, slopes):
    def excess(log_time):
        return np.linalg.norm(_flow(np.exp(log_time), curvatures, slopes)) - length

    longest = 10.0
    return np.exp(longest if excess(longest) < 0 else brentq(excess, -20.0, longest, xtol=1e-3))


def _phi2(z):
    """(exp(z) - 1 - z) / z², for z <= 0."""
    z = np.minimum(z, -1e-6)
    return (exprel(z) - 1) / z


def _bofill(step, missed):
    ss, sm, mm = step @ step, step @ missed, missed @ missed
    if ss * mm < 1e-30:
        return 0.0
    powell = (np.outer(missed, step) + np.outer(step, missed) - sm / ss * np.outer(step, step)) / ss
    return sm / (ss * mm) * np.outer(missed, missed) + (1 - sm**2 / (ss * mm)) * powell


def relax(surface, positions, force):
    """Preconditioned L-BFGS that never goes uphill. Returns the positions and the force left."""
    # A symmetric path can end on a ridge; a nudge lets it fall off.
    x = (positions + np.random.default_rng(0).normal(0, 0.005, positions.shape)).ravel()
    energy, gradient = surface(x)
    g, history, reach = gradient.ravel(), deque(maxlen=40), LONGEST_MOVE
    for _ in range(MAX_STEPS):
        if max_force(g) < force or reach < 1e-6:
            break
        step = -_inverse_hessian_times(g, history, _springs(surface.numbers, x.reshape(-1, 3)))
        move = max_force(step)
        step *= min(1.0, reach / move)
        new_energy, gradient = surface(x + step)
        change = gradient.ravel() - g
        if change @ step > 0:
            history.append((step, change))
        elif history:
            # Concave here: soften the model along the step, so that the next is longer.
            history.append((step, -0.3 * g * min(1.0, reach / move)))
        if new_energy > energy + 1e-5:
            reach = 0.4 * min(reach, move)
            continue
        x, energy, g = x + step, new_energy, gradient.ravel()
        reach = min(2 * reach, LONGEST_MOVE)
    return x.reshape(-1, 3), max_force(g)


def _inverse_hessian_times(vector, history, model):
    weights = []
    for step, change in reversed(history):
        weights.append(step @ vector / (step @ change))
        vector = vector - weights[-1] * change
    vector = cho_solve(cho_factor(model), vector)
    for (step, change), weight in zip(history, reversed(weights), strict=True):
        vector = vector + (weight - change @ vector / (step @ change)) * step
    return vector


def _springs(numbers, positions):
    """A rough Hessian in eV/Å²: stiff springs on bonds, softer ones across angles and beyond."""
    size = len(numbers)
    vectors = positions[:, None] - positions
    distances = np.linalg.norm(vectors, axis=-1) + np.diag(np.full(size, np.inf))
    radii = covalent_radii[numbers]
    bonds = np.exp(-3 * np.maximum(distances / (radii[:, None] + radii) - 1, 0) ** 2 / 0.3)
    along = 30 * bonds + 4 * np.minimum(bonds @ bonds, 1) + 0.1 * np.exp(2.5 - distances)
    unit = vectors / distances[..., None]
    blocks = -along[..., None, None] * unit[..., :, None] * unit[..., None, :]
    blocks -= 0.5 * bonds[..., None, None] * np.eye(3)
    blocks[np.arange(size), np.arange(size)] = 0.02 * np.eye(3) - blocks.sum(axis=1)
    return blocks.transpose(0, 2, 1, 3).reshape(3 * size, 3 * size)
