"""The results as Markdown tables. Every ratio compares the same reactions in the same run."""

from collections import Counter, defaultdict
from math import inf
from statistics import median

import numpy as np

from .judge import INTENDED, Verdict
from .parts import MEMORY_ATOMS
from .peers import MAIN_PEER
from .searches import METHODS, OURS, US, US_GEODESIC

SAME_LENGTH = 1.02


def report(rows):
    searches = defaultdict(lambda: defaultdict(list))
    for row in rows:
        if row["part"] == "search":
            searches[row["set"]][row["method"]].append(row)
    parts = {row["part"]: row for row in rows}
    figures = [line for name, found in searches.items() for line in _search_figures(name, found)]
    return "\n\n".join(
        [
            *(_methods_table(name, found) for name, found in searches.items()),
            _table(["", US, US_GEODESIC, "peer"], figures + list(_other_figures(parts))),
            "\n".join(line for name, found in searches.items() for line in _notes(name, found)),
        ]
    )


def _found(rows):
    return sum(row["verdict"] == INTENDED for row in rows)


def _share(count, rows):
    return f"{count} of {len(rows)} ({count / len(rows):.1%})"


def _per_success(rows, key):
    """Failures are paid for too."""
    return sum(row[key] for row in rows) / _found(rows) if _found(rows) else inf


def _median(rows, key):
    return median(row[key] for row in rows)


def _advantage(ours, theirs):
    shared = {row["reaction"] for row in ours} & {row["reaction"] for row in theirs}
    ours, theirs = (
        _per_success([row for row in rows if row["reaction"] in shared], "seconds")
        for rows in (ours, theirs)
    )
    return "" if inf in (ours, theirs) else f"{theirs / ours:.1f}× less"


def _methods_table(name, searches):
    header = [f"`{name}`", "intended TS", "right bonds", "median calls", "median s"]
    header += ["calls per success", "s per success", f"CPU of {US}, same reactions"]
    return _table(
        header,
        [
            [
                method,
                _share(_found(rows), rows),
                sum(Verdict(row["verdict"]).right_bonds for row in rows),
                f"{_median(rows, 'calls'):g}",
                f"{_median(rows, 'seconds'):.3f}",
                f"{_per_success(rows, 'calls'):.1f}",
                f"{_per_success(rows, 'seconds'):.3f}",
                "" if method in OURS else _advantage(searches.get(US, []), rows),
            ]
            for method in METHODS
            if (rows := searches.get(method))
        ],
    )


def _search_figures(name, searches):
    peer = searches.get(MAIN_PEER, [])

    def line(label, figure, of_peer=None):
        ours = [figure(searches[method]) if searches.get(method) else "" for method in OURS]
        return [f"`{name}`: {label}", *ours, of_peer(peer) if of_peer and peer else ""]

    def found(rows):
        return _share(_found(rows), rows)

    def first_try(rows):
        return _share(_found([row for row in rows if len(row["attempts"]) == 1]), rows)

    def verified(rows):
        return [row for row in rows if row["status"] == "verified"]

    def calls(rows):
        return f"{_median(rows, 'calls'):g}"

    def verify_calls(rows):
        return f"{_median(verified(rows), 'verify_calls'):g}" if verified(rows) else ""

    yield line("intended TS found", found, found)
    yield line("found at the first try", first_try, found)
    yield line("called `verified` but wrong", lambda rows: len(verified(rows)) - _found(rows))
    yield line("median calls in `search`", calls, calls)
    yield line("CPU of `search` per success", lambda rows: _advantage(rows, peer), lambda _: 1)
    yield line("median calls in `verify`", verify_calls)


def _other_figures(parts):
    def label(text, row):
        return f"{text} ({row['reactions']} of `{row['set']}`)"

    if row := parts.get("verify"):
        yield [label("median calls of ASE's Hessian and Sella's IRC", row), "", "", row["calls"]]
    if row := parts.get("geodesic"):
        ours, peer = (median(row[side]["seconds"]) for side in ("ours", "peer"))
        speed = f"{1e3 * ours:.1f} ms, {peer / ours:.0f}× faster"
        yield [label("median time of a geodesic", row), "", speed, f"{1e3 * peer:.0f} ms"]
        ratios = np.divide(row["ours"]["lengths"], row["peer"]["lengths"])
        close = _share(np.count_nonzero(ratios < SAME_LENGTH), ratios)
        yield ["its median length", "", f"{np.median(ratios):.3f}; under {SAME_LENGTH}: {close}", 1]
    if row := parts.get("path"):
        times = (f"{1e3 * row[method]:.1f} ms" for method in OURS)
        yield [label("median time of one path, model loaded", row), *times, ""]
    if row := parts.get("cold"):
        times = (f"{row[method]:.2f} s" for method in OURS)
        yield [label("cold start to a stored result", row), *times, ""]
    if row := parts.get("throughput"):
        one, two = row["jobs 1"], row["jobs 2"]
        gain = f"{one / two:.2f}× ({one:.1f} s to {two:.1f} s)"
        yield [label("batch throughput with `--jobs 2`", row), gain, "", ""]
    if row := parts.get("memory"):
        peak = f"{row['bytes'] / 1e6:.0f} MB ({row['status']})"
        yield [f"peak memory for {MEMORY_ATOMS} atoms", peak, "", ""]


def _notes(name, searches):
    for method in filter(searches.get, METHODS):
        rows = searches[method]
        misses = [row for row in rows if row["verdict"] != INTENDED]
        if method in OURS:
            for row in misses:
                yield f"- {method}, {row['reaction']}: {row['status']}; judged: {row['verdict']}"
            reported, metered = (
                sum(r[f"{k}_calls"] for r in rows) for k in ("reported", "metered")
            )
            yield f"- {method} on `{name}` reported {reported} calls; tblite ran {metered} SCFs"
        elif misses:
            # A peer that crashed or was stopped is named so, apart from one that went astray.
            causes = ((row.get("reason") or row["verdict"]).partition(":")[0] for row in misses)
            counts = Counter(causes).most_common()
            yield f"- {method} on `{name}`: " + ", ".join(f"{n} {why}" for why, n in counts)


def _table(header, lines):
    cells = [[str(cell) for cell in line] for line in (header, *lines)]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in cells)
