"""The benchmark's bookkeeping. Nothing here asserts a time."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.integrate import quad

from .cases import warm_up_case, write_batch
from .command import Results, _search_tasks
from .gfn2 import Gfn2
from .meter import metered
from .parts import geodesic_length
from .report import report
from .searches import OURS


def test_runs_resumes_and_redoes(tmp_path):
    write_batch(tmp_path / "baker.extxyz", [warm_up_case()])
    results = tmp_path / "results.jsonl"

    def run(*options):
        command = [sys.executable, "-m", "tests.benchmarks", tmp_path, "--results", results]
        command += ["--set=baker", "--part=search", "--method=saddlepath-geodesic", *options]
        table = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)
        return table, [json.loads(line) for line in results.read_text().splitlines()]

    table, (verdict, search) = run("--jobs=1")
    assert verdict["verdict"] == search["verdict"] == "intended"
    assert search["calls"] < search["reported_calls"] == search["metered_calls"]
    assert "1 of 1 (100.0%)" in table
    stored = Results(results, redo=())
    todo = _search_tasks({"baker": [warm_up_case()]}, list(OURS), 0, stored)
    assert [task[3] for task in todo] == [["saddlepath"]]

    _, (kept, again) = run("--jobs=1", "--redo=saddlepath-geodesic")
    assert kept == verdict
    assert again != search
    assert again["calls"] == search["calls"]


def test_failures_are_paid_for_and_ratios_share_their_reactions():
    def row(method, reaction, verdict, seconds, **extra):
        key = {"part": "search", "set": "small", "method": method, "reaction": reaction}
        return {**key, "verdict": verdict, "seconds": seconds, "calls": 10, **extra}

    ours = {"status": "verified", "attempts": [1], "verify_calls": 99}
    ours |= {"reported_calls": 1, "metered_calls": 1}
    text = report(
        [
            row("saddlepath", "a", "intended", 0.1, **ours),
            row("saddlepath", "b", "intended", 0.3, **{**ours, "attempts": [1, 2]}),
            row("saddlepath", "c", "other bonds", 50.0, **ours),
            row("geodesic+sella", "a", "intended", 1.0),
            row("geodesic+sella", "b", "no saddle", 3.0),
        ]
    )
    cells = [[cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines()]
    lines = {line[0]: line[1:] for line in cells if line}
    assert lines["`small`: CPU of `search` per success"][0] == "20.0× less"
    assert lines["`small`: called `verified` but wrong"][0] == "1"
    assert lines["`small`: found at the first try"] == ["1 of 3 (33.3%)", "", "1 of 2 (50.0%)"]


def test_the_meter_counts_every_surface():
    case = warm_up_case()
    with metered() as cost:
        for _ in range(3):
            Gfn2(*case.system)(case.reactant)
    assert cost["calls"] == 3


def test_the_length_of_a_stretched_bond_is_the_integral_of_the_metric():
    frames = np.array([[[0, 0, 0], [1.3, 0, 0]], [[5, 0, 0], [5, 2.5, 0]]])
    expected, _ = quad(
        lambda r: 1.7 / 1.52 * np.exp(1.7 - 1.7 * r / 1.52) + 0.0152 / r**2, 1.3, 2.5
    )
    assert geodesic_length(np.array([6, 6]), frames) == pytest.approx(expected)
