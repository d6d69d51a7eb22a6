"""The comparison of path methods over all reactions, as numbers and as a table."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from math import inf, isfinite
from statistics import median
from typing import Any

from scipy.stats import pearsonr, spearmanr

from saddlepath.learning.evaluation import Comparison

_FOREIGN_FORCE = 0.1  # eV/Å; five times a converged saddle's, far under another level's


@dataclass(frozen=True)
class Scoreboard:
    comparisons: Sequence[Comparison]
    """At least one has scores."""
    units: Mapping[str, str]
    """By metric."""
    refined: bool

    @property
    def scored(self) -> list[Comparison]:
        return [each for each in self.comparisons if each.scores]

    @property
    def methods(self) -> list[str]:
        return list(self.scored[0].scores)

    @property
    def level(self) -> str:
        return ", ".join(dict.fromkeys(each.level for each in self.scored))

    @property
    def metrics(self) -> dict[str, int]:
        """For how many reactions each has a meaning, if for any."""
        counts = Counter(metric for each in self.scored for metric in each.metrics)
        return {metric: counts[metric] for metric in self.units if counts[metric]}

    def errors(self, method: str, metric: str) -> list[float]:
        """A failure is infinitely wrong, so that failing on hard reactions flatters no method."""
        meaningful = (each for each in self.scored if metric in each.metrics)
        return [each.scores[method].errors.get(metric, inf) for each in meaningful]

    def pairs(self, method: str, metric: str) -> list[tuple[float, float]]:
        """The reference's value of a property and the method's."""
        return [
            (each.properties[metric], each.scores[method].properties[metric])
            for each in self.scored
            if metric in each.properties and metric in each.scores[method].properties
        ]

    def correlations(self, method: str) -> dict[str, dict[str, float]]:
        found = {}
        for metric in self.metrics:
            columns = list(zip(*self.pairs(method, metric), strict=True))
            if columns and all(len(set(column)) > 2 for column in columns):
                found[metric] = {
                    "pearson": float(pearsonr(*columns).statistic),
                    "spearman": float(spearmanr(*columns).statistic),
                }
        return found

    def matched_calls(self, method: str) -> list[int]:
        scores = (each.scores[method] for each in self.scored)
        return [score.refinement_calls or 0 for score in scores if score.match]

    def summary(self, method: str) -> dict[str, Any]:
        scores = [each.scores[method] for each in self.scored]
        calls = self.matched_calls(method)
        return {
            "medians": {metric: _median(self.errors(method, metric)) for metric in self.metrics},
            "correlations": self.correlations(method),
            "path_ms": _median([1e3 * s.seconds for s in scores if s.seconds is not None]),
            "match_rate": len(calls) / len(scores) if self.refined else None,
            "refinement_calls": _median(calls),
            "failures": sum(score.failure is not None for score in scores),
        }

    def as_dict(self) -> dict[str, Any]:
        return {
            "level": self.level,
            "units": dict(self.units),
            "methods": {method: self.summary(method) for method in self.methods},
            "warnings": list(self.warnings()),
            "reactions": [asdict(each) for each in self.comparisons],
        }

    def table(self) -> str:
        summaries = [self.summary(method) for method in self.methods]
        rows = [["", *self.methods]]

        def add(label: str, values: list[float | None], style: str) -> None:
            rows.append([label, *("-" if v is None else format(v, style) for v in values)])

        for metric, count in self.metrics.items():
            subset = "" if count == len(self.scored) else f" (of {count})"
            label = f"{metric}, {self.units[metric]}{subset}"
            add(label, [each["medians"][metric] for each in summaries], ".3f")
            for kind in ("pearson", "spearman"):
                values = [each["correlations"].get(metric, {}).get(kind) for each in summaries]
                if any(value is not None for value in values):
                    add(f"  {kind.title()} correlation", values, ".2f")
        add("CPU time per path, ms", [each["path_ms"] for each in summaries], ".1f")
        if self.refined:
            add("matched after refinement", [each["match_rate"] for each in summaries], ".1%")
            add("gradient calls to a match", [each["refinement_calls"] for each in summaries], "g")

        first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
        lines = ("  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in rows)
        title = f"Medians over {len(self.scored)} reactions; errors are on {self.level}."
        return "\n".join([title, *lines])

    def warnings(self) -> Iterator[str]:
        for each in self.comparisons:
            if each.failure:
                yield f"{each.name} is left out: {each.failure}"
        if foreign := sum((each.reference_force or 0) > _FOREIGN_FORCE for each in self.scored):
            yield (
                f"{foreign} of {len(self.scored)} reference TSs are not stationary on "
                f"{self.level}, so the errors include the gap between two levels of theory. "
                "Set the data's potential, or run `saddlepath dataset path` first"
            )
        for method in self.methods:
            scores = [each.scores[method] for each in self.scored]
            if failures := [score.failure for score in scores if score.failure]:
                yield f"{method} failed on {len(failures)}, counted as the worst: {failures[0]}"
            for note, count in Counter(score.note for score in scores if score.note).items():
                yield f"{method}, on {count} reactions: {note}"


def _median(values: Sequence[float]) -> float | None:
    return median(values) if values and isfinite(median(values)) else None
