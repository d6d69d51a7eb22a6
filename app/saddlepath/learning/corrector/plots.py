"""Plots of a corrector's errors."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.special import ndtri

from saddlepath.learning.corrector.curve import Stage
from saddlepath.learning.corrector.scores import Prediction, statistics

_TITLES = {"forward": "Forward barrier", "reverse": "Reverse barrier", "change": "Reaction energy"}


def write_plots(predictions: Sequence[Prediction], curve: Sequence[Stage], folder: Path) -> None:
    kinds = {
        title: chosen
        for kind, title in _TITLES.items()
        if (chosen := [each for each in predictions if each.kind == kind])
    }
    figures = {"parity": _parity(kinds), "coverage": _coverage(kinds)}
    if curve:
        figures["learning-curve"] = _curve(curve)
    for name, figure in figures.items():
        figure.savefig(folder / f"{name}.png", dpi=130)


def _parity(kinds: dict[str, list[Prediction]]) -> Figure:
    figure = Figure(figsize=(4.2 * len(kinds), 4.3), layout="constrained")
    for place, (title, chosen) in enumerate(kinds.items(), start=1):
        axes, scores = figure.add_subplot(1, len(kinds), place), statistics(chosen)
        reference = [each.reference for each in chosen]
        axes.axline((min(reference),) * 2, slope=1, color="grey", linewidth=1)
        for field, label, colour in (
            ("low_level", f"uncorrected, MAE {scores['low_level_mae']:.2f}", "silver"),
            ("predicted", f"corrected, MAE {scores['mae']:.2f}", "C0"),
        ):
            axes.scatter(reference, [getattr(p, field) for p in chosen], 8, colour, label=label)
        axes.set(title=title, xlabel="reference, kcal/mol", ylabel="predicted, kcal/mol")
        axes.legend()
    return figure


def _coverage(kinds: dict[str, list[Prediction]]) -> Figure:
    figure = Figure(figsize=(4.5, 4.3), layout="constrained")
    axes, promised = figure.add_subplot(), np.linspace(0, 0.99, 100)
    axes.plot([0, 1], [0, 1], color="grey", linewidth=1)
    for title, chosen in kinds.items():
        misses = np.array([abs(p.predicted - p.reference) / p.sigma for p in chosen])
        axes.plot(promised, (misses < ndtri((1 + promised[:, None]) / 2)).mean(1), label=title)
    axes.set(xlabel="share that the interval promises", ylabel="share inside it")
    axes.legend()
    return figure


def _curve(curve: Sequence[Stage]) -> Figure:
    figure = Figure(figsize=(4.8, 4.3), layout="constrained")
    axes = figure.add_subplot()
    for model in dict.fromkeys(stage.model for stage in curve):
        sizes, errors = zip(*(stage[1:] for stage in curve if stage.model == model), strict=True)
        axes.semilogx(sizes, errors, marker="o", label=model)
    axes.set(xlabel="training reactions", ylabel="barrier MAE, kcal/mol", ylim=(0, None))
    axes.legend()
    return figure
