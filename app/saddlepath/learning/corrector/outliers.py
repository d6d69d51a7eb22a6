"""Finds labels that the rest of a set cannot explain, by cross-validating a quick linear model."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from saddlepath.thermo.step import Step
from saddlepath_core.arrays import Array
from saddlepath_core.geometry.bonds import covalent_lengths, distances
from saddlepath_core.units import KCAL_PER_EV

_FOLDS = 5
_FEWEST = 20  # reactions; fewer say nothing about each other
_STRETCHES = np.geomspace(0.8, 2.0, 12)  # of the covalent length
_RIDGE = 0.3
_DEVIATION = 10.0  # kcal/mol, as in the paper,
_ROBUST_SIGMAS = 5.0  # and this far out among the set's own errors
_SIGMA_PER_MEDIAN = 1.4826


def outliers(steps: Sequence[Step], barriers: Sequence[float]) -> dict[int, float]:
    """By place in `steps`: how far the barrier lies from its prediction, in kcal/mol."""
    if len(steps) < _FEWEST:
        return {}
    counts = [_bond_changes(step) for step in steps]
    columns = sorted(set().union(*counts))
    low = KCAL_PER_EV * np.array(
        [step.saddle[1].energy - sum(point.energy for _, point in step.reactants) for step in steps]
    )
    features = np.column_stack([[[row[key] for key in columns] for row in counts], low / 10])
    gaps = np.array(barriers) - low
    folds = np.random.default_rng(0).permutation(len(steps)) % _FOLDS
    errors, trusted = np.zeros(len(steps)), np.ones(len(steps), bool)
    for _ in range(2):  # a wild label would spoil its neighbours' predictions, so refit without
        for fold in range(_FOLDS):
            known, held = trusted & (folds != fold), folds == fold
            errors[held] = gaps[held] - _ridge(features[known], gaps[known], features[held])
        spread = _SIGMA_PER_MEDIAN * np.median(np.abs(errors))
        trusted = np.abs(errors) <= max(_DEVIATION, _ROBUST_SIGMAS * spread)
    return {index: float(errors[index]) for index in np.flatnonzero(~trusted).tolist()}


def _ridge(features: Array, targets: Array, wanted: Array) -> Array:
    centred = features - features.mean(axis=0)
    gram = centred.T @ centred + _RIDGE * np.eye(features.shape[1])
    slopes = np.linalg.solve(gram, centred.T @ targets)
    predicted: Array = targets.mean() + (wanted - features.mean(axis=0)) @ slopes
    return predicted


def _bond_changes(step: Step) -> Counter[tuple[int, int, int]]:
    """Soft counts of atom pairs by elements and stretch: the saddle's less the reactants'."""
    counts: Counter[tuple[int, int, int]] = Counter()
    for sign, (system, point) in [(1, step.saddle), *((-1, each) for each in step.reactants)]:
        first, second = np.triu_indices(len(system.numbers), 1)
        stretch = (distances(point.positions) / covalent_lengths(system.numbers))[first, second]
        bins = np.exp(-np.square(np.log(stretch[:, None] / _STRETCHES) / 0.1))
        elements = np.sort(system.numbers[np.array([first, second])].T, axis=1)
        for light, heavy in np.unique(elements, axis=0).tolist():
            sums = bins[(elements == (light, heavy)).all(axis=1)].sum(axis=0)
            counts.update({(light, heavy, k): sign * total for k, total in enumerate(sums)})
    return counts
