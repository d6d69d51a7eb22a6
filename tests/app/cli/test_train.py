"""`saddlepath train path`."""

import json
import signal
from pathlib import Path

import pytest
from ase.io import write

from saddlepath_core.testing.samples import hydrogen_shift

SPY = """
    import signal
    from saddlepath_core.hooks import Plugin, hookimpl
    from saddlepath_core.interfaces.training import Progress

    jobs = []
    interrupt = []

    class Spy:
        def __init__(self, options):
            pass

        def train(self, job):
            jobs.append(job)
            job.report(Progress(0.5, {"loss": 2.0}))
            job.report(Progress(0.5, {"error": 0.25, "steps": 123456}, validation=True))
            for number in interrupt:
                signal.raise_signal(number)
            return {"stopped": float(job.stopped())}

    @hookimpl
    def saddlepath_plugins():
        yield Plugin(
            api=1, kind="path_model", name="spy", summary="", factory="spy:Spy", trainer="spy:Spy"
        )
"""


def data(*splits):
    reaction, frames = hydrogen_shift(), []
    for index, split in enumerate(splits):
        for role in ("reactant", "product"):
            frames.append(reaction.system.atoms(getattr(reaction, role)))
            frames[-1].info |= {"reaction": f"r{index}", "role": role}
            frames[-1].info |= {"split": split} if split else {}
    write("data.extxyz", frames)
    return "data.extxyz"


@pytest.fixture
def spy(install):
    install("spy", SPY)
    return __import__("spy")


def names(records):
    return [record.reaction.name for record in records]


def test_any_plugin_with_a_trainer_gets_the_job(cli, spy):
    words = "--set path=spy --set potential.method=gfn1 --jobs 3 --minutes 5 --seed 7 --limit 2"
    result = cli("train", "path", data("test", "train", "val", "train", "train"), *words.split())
    assert (result.exit_code, json.loads(result.stdout)) == (0, {"stopped": 0})
    assert "50% validation: error=0.25 steps=123456" in result.stderr
    (job,) = spy.jobs
    assert (names(job.train), names(job.validation)) == (["r1", "r3"], ["r2"])
    assert (job.jobs, job.seed, job.data) == (3, 7, "data.extxyz")
    assert 0 < job.minutes <= 5
    assert job.potential().level(hydrogen_shift().system) == "GFN1-xTB"


def test_a_tenth_is_held_out_where_the_data_names_no_split(cli, spy):
    cli("train", "path", data(*[None] * 20), "--set", "path=spy")
    (job,) = spy.jobs
    assert len(job.validation) == 2
    assert sorted(names([*job.train, *job.validation])) == sorted(f"r{k}" for k in range(20))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_asks_the_trainer_to_stop(cli, spy, number):
    usual = signal.getsignal(number)
    spy.interrupt.append(number)
    result = cli("train", "path", data("train"), "--set", "path=spy")
    assert (result.exit_code, json.loads(result.stdout)) == (1, {"stopped": 1})
    assert "--resume" in result.stderr
    assert signal.getsignal(number) is usual


@pytest.mark.parametrize(
    ("words", "existing", "message"),
    [
        ("--set path=geodesic", None, "cannot be trained"),
        ("--set max_atoms=3", None, "more than max_atoms"),
        ("--minutes nan", None, "must be positive"),
        ("-o weights.pt", None, "ends in .safetensors"),
        ("-o nowhere/w.safetensors", None, "no folder"),
        ("--resume", None, "nothing to resume"),
        ("", "path.safetensors", "--overwrite"),
        ("", "path.json", "--overwrite"),
        ("", "path.checkpoint.safetensors", "--resume"),
    ],
)
def test_mistakes_are_refused_before_training(cli, spy, words, existing, message):
    if existing:
        Path(existing).write_text("precious")
    result = cli("train", "path", data("train"), "--set", "path=spy", *words.split())
    assert (result.exit_code, spy.jobs) == (2, [])
    assert message in result.stderr


def test_test_reactions_are_never_trained_on(cli, spy):
    result = cli("train", "path", data("test", "val"), "--set", "path=spy")
    assert result.exit_code == 2
    assert "nothing to train on" in result.stderr


def test_trained_weights_predict_a_path(cli):
    pytest.importorskip("torch")
    small = ["--set", "path.network.width=8", "--set", "path.training.epochs=2"]
    trained = cli("train", "path", data(None), "-o", "my weights.safetensors", *small)
    assert json.loads(trained.stdout)["energy_calls"] == 6
    chosen = ["--set", "path=mepin", "--set", "path.weights=my weights.safetensors"]
    assert cli("path", "data.extxyz", "-o", "paths.extxyz", *chosen).exit_code == 0
    assert "method=mepin" in Path("paths.extxyz").read_text()
