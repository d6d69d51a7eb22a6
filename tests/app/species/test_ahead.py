"""Molecules that are sampled on other cores, during the search."""

import json
import subprocess
import sys

import pytest
from tests.app.steps.ends import configured

from saddlepath import pipeline
from saddlepath.config.settings import parse_config
from saddlepath.execution.solver import Solver
from saddlepath.inputs.options import ReadOptions
from saddlepath.inputs.smiles import read_smiles
from saddlepath.job import Job
from saddlepath.species import ahead
from saddlepath.steps.poses import mappings_of
from saddlepath_core.errors import ConvergenceError
from saddlepath_core.result import Cost

linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")

# In a process of its own, as pytest's has threads. Each SCF leaves a line with its process's id.
SCRIPT = """
import json, os, sys, time
from saddlepath.execution.threads import start_no_threads
start_no_threads()
from tblite.interface import Calculator
import saddlepath
from saddlepath import api, pipeline
from saddlepath_core.errors import ConvergenceError

smiles, cores, fault = sys.argv[1:]
parent, singlepoint, find = os.getpid(), Calculator.singlepoint, pipeline._find

def counted(*arguments):
    if fault == "killed" and os.getpid() != parent:
        os.kill(os.getpid(), 9)
    if fault == "orphaned" and os.getpid() != parent:
        os.kill(parent, 9)
        time.sleep(600)
    with open("calls", "a") as file:
        print(os.getpid(), file=file)
    return singlepoint(*arguments)

def failing(*arguments):
    find(*arguments)
    raise ConvergenceError("gave up")

Calculator.singlepoint, api.cores_each = counted, lambda _: int(cores)
pipeline._find = failing if fault == "failed" else find
result = saddlepath.find_ts(smiles, db="runs.db")
calls = open("calls").read().split()
print(json.dumps({
    "status": result.status,
    "numbers": result.corrected and [result.corrected.free_barrier_kcal, result.barrier_kcal],
    "notes": result.notes,
    "calls": {stage: cost.calls for stage, cost in result.cost.items()},
    "scfs": len(calls),
    "processes": len(set(calls)),
}))
"""
KETO_ENOL = "CC=O>>C=CO"


def run(folder, smiles, cores, fault="none"):
    folder.mkdir(exist_ok=True)
    (folder / "calls").unlink(missing_ok=True)
    words = [sys.executable, "-c", SCRIPT, smiles, str(cores), fault]
    done = subprocess.run(words, cwd=folder, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


@linux
@pytest.mark.parametrize("smiles", [KETO_ENOL, "CC(F)Cl>>C=CF.Cl", "[OH].C>>O.[CH3]"])
def test_the_result_and_its_calls_are_the_same_on_any_number_of_cores(tmp_path, smiles):
    alone, shared = run(tmp_path / "1", smiles, 1), run(tmp_path / "3", smiles, 3)
    assert alone.pop("processes") == 1 < shared.pop("processes") <= 3
    assert alone["status"] == "verified"
    assert shared == alone


@linux
def test_stored_molecules_are_not_sampled_again(tmp_path):
    assert run(tmp_path, KETO_ENOL, 2)["processes"] == 2
    assert run(tmp_path, "C=CO>>CC=O", 2)["processes"] == 1


@linux
def test_a_killed_fork_costs_only_time(tmp_path):
    alone, killed = run(tmp_path / "1", KETO_ENOL, 1), run(tmp_path / "2", KETO_ENOL, 2, "killed")
    assert killed["numbers"] == alone["numbers"]
    assert any("its cost is not counted" in note for note in killed["notes"])


@linux
def test_a_fork_dies_with_its_parent(tmp_path):
    """A fork that lived on would keep the output open."""
    words = [sys.executable, "-c", SCRIPT, KETO_ENOL, "2", "orphaned"]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, timeout=120, check=False)
    assert done.returncode == -9


@linux
def test_a_failed_run_counts_the_calls_of_its_forks(tmp_path):
    failed = run(tmp_path, KETO_ENOL, 2, "failed")
    assert (failed["status"], failed["processes"]) == ("failed", 2)
    assert sum(failed["calls"].values()) == failed["scfs"]


def test_the_calls_of_forks_count_when_a_run_with_a_presearch_fails(monkeypatch):
    def search(reaction, components, *_):
        Job(components, None).potential.charge({"conformers": Cost(7)})
        raise ConvergenceError("gave up")

    monkeypatch.setattr(pipeline, "solve", search)
    solver = Solver(parse_config({"potential": "delta", "presearch": "xtb"}))
    result = solver.answer(read_smiles(KETO_ENOL, "test", ReadOptions(max_atoms=50)))
    assert (result.reason, result.cost["presearch"].calls) == ("gave up", 7)


@pytest.mark.parametrize(
    ("smiles", "keys"),
    [
        ("[F-].CCl>>CF.[Cl-]", {"[F-] 1", "CCl 1", "CF 1", "[Cl-] 1"}),
        ("CC(C)C=O>>CC(C)=CO", {"CC(C)C=O 1", "CC(C)=CO 1"}),
        ("CCC=O>>C/C=C/O", {"CCC=O 1", "C/C=C/O 1"}),
        ("CCC=O>>CC=CO", {"CCC=O 1"}),  # E or Z
        ("C[C@H](F)Cl>>C=CF.Cl", {"C[C@@H](F)Cl 1", "C=CF 1", "Cl 1"}),
        ("C[C@@H](F)Cl>>C=CF.Cl", {"C[C@@H](F)Cl 1", "C=CF 1", "Cl 1"}),
        ("[Cl-:1].[CH3:2][Cl:3]>>[Cl:1][CH3:2].[Cl-:3]", set()),
    ],
)
def test_only_what_the_result_will_need_is_sampled(smiles, keys):
    job = Job(*configured(), None)
    mapped = mappings_of(job, read_smiles(smiles, "test", ReadOptions(max_atoms=50)))[0]
    assert {each.key for each in ahead._missing(job, mapped)} == keys
