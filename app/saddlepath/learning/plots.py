"""Plots of a comparison of path methods."""

from collections.abc import Sequence
from math import ceil, isfinite
from pathlib import Path
from textwrap import fill

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from saddlepath.learning.scoreboard import Scoreboard

_COLUMNS = 3
_SMALLEST_ERROR = 1e-3  # eV or Å; a logarithmic axis must end somewhere


def write_plots(board: Scoreboard, folder: Path) -> None:
    with rc_context({"text.parse_math": False, "axes.formatter.use_mathtext": False}):
        figures = {"errors": _errors(board)} if board.metrics else {}
        for metric in board.metrics:
            if any(board.pairs(method, metric) for method in board.methods):
                figures[f"correlation-{metric}"] = _correlation(board, metric)
        if board.refined:
            figures["refinement"] = _refinement(board)
        for name, figure in figures.items():
            figure.suptitle(f"{len(board.scored)} reactions, {board.level}")
            figure.savefig(folder / f"{name}.png", dpi=130)


def _panels(count: int, height: float) -> tuple[Figure, list[Axes]]:
    columns = min(count, _COLUMNS)
    rows = ceil(count / columns)
    figure = Figure(figsize=(4.2 * columns + 0.6, height * rows + 0.4), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, index + 1) for index in range(count)]


def _boxes(axes: Axes, methods: Sequence[str], samples: Sequence[Sequence[float]]) -> None:
    """One row per method: quartiles, median, and each reaction as a dot."""
    places = range(len(methods))
    jitter = np.random.default_rng(0)
    for place, sample in zip(places, samples, strict=True):
        rows = place + jitter.uniform(-0.2, 0.2, len(sample))
        axes.scatter(sample, rows, s=8, alpha=0.5, linewidths=0)
    axes.boxplot(
        samples,
        positions=places,
        orientation="horizontal",
        widths=0.6,
        showfliers=False,
        medianprops={"color": "black", "linewidth": 2},
    )
    axes.set_yticks(places, [fill(method, 18) for method in methods])
    axes.invert_yaxis()


def _errors(board: Scoreboard) -> Figure:
    figure, panels = _panels(len(board.metrics), 1.0 + 0.5 * len(board.methods))
    for axes, metric in zip(panels, board.metrics, strict=True):
        samples = [
            [max(error, _SMALLEST_ERROR) for error in board.errors(m, metric) if isfinite(error)]
            for m in board.methods
        ]
        _boxes(axes, board.methods, samples)
        axes.set(xscale="log", xlabel=f"{metric} error, {board.units[metric]}")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.tick_params(axis="x", which="minor", labelbottom=False)
        low, high = np.log10(axes.get_xlim())
        axes.set_xlim(10 ** np.floor(low), 10 ** np.ceil(high))
    return figure


def _correlation(board: Scoreboard, metric: str) -> Figure:
    figure, panels = _panels(len(board.methods), 4.0)
    values = [value for m in board.methods for pair in board.pairs(m, metric) for value in pair]
    span = min(values), max(values)
    quantity = f"{metric}, {board.units[metric]}"
    for index, (axes, method) in enumerate(zip(panels, board.methods, strict=True)):
        axes.plot(span, span, color="grey", linewidth=1)
        true, predicted = np.reshape(board.pairs(method, metric), (-1, 2)).T
        axes.scatter(true, predicted, s=14, color=f"C{index}")
        title = fill(method, 40)
        if fit := board.correlations(method).get(metric):
            title += f"\nr = {fit['pearson']:.2f}, ρ = {fit['spearman']:.2f}"
        axes.set(title=title, xlabel=f"reference {quantity}", ylabel=f"predicted {quantity}")
    return figure


def _refinement(board: Scoreboard) -> Figure:
    figure, (rates, calls) = _panels(2, 1.0 + 0.5 * len(board.methods))
    matched = [board.matched_calls(method) for method in board.methods]
    for place, found in enumerate(matched):
        rates.barh(place, 100 * len(found) / len(board.scored), height=0.6)
    rates.set_yticks(range(len(matched)), [fill(method, 18) for method in board.methods])
    rates.set(xlim=(0, 100), xlabel="matched after refinement, %")
    _boxes(calls, board.methods, matched)
    calls.set(xlim=(0, None), xlabel="gradient calls to a match")
    rates.set_ylim(calls.get_ylim())
    return figure
