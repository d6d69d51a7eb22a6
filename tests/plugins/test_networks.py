"""The parts that the learned models share."""

import itertools
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from saddlepath_core.errors import ConvergenceError, InputError
from saddlepath_core.interfaces.training import TrainingJob
from saddlepath_core.reaction import System
from saddlepath_plugins.networks import workers
from saddlepath_plugins.networks.weights import Card, load_weights
from saddlepath_plugins.potentials.learned import BatchedSurface

torch = pytest.importorskip("torch")

from saddlepath_plugins.networks import graph as graphs  # noqa: E402
from saddlepath_plugins.networks import training  # noqa: E402
from saddlepath_plugins.networks.muon import Muon  # noqa: E402


@pytest.mark.parametrize("backend", ["torch", "dgl"])
@pytest.mark.parametrize("axes", [(3, 3), (1, 3), (3, 1)])
@settings(max_examples=10)
@given(sizes=st.lists(st.integers(1, 6), min_size=1, max_size=3), seed=st.integers(0, 1000))
def test_neighbour_sums_and_their_gradients_match_a_loop(backend, axes, sizes, seed):
    if backend == "dgl" and graphs._dgl() is None:
        pytest.skip("DGL is not installed")
    rng = np.random.default_rng(seed)
    near = [rng.random((size, size)) < 0.3 for size in sizes]
    graph = graphs.Graph.join([each | each.T for each in near], torch.device("cpu"))
    values = torch.tensor(rng.normal(size=(graph.atoms, 2, axes[0], 4)), requires_grad=True)
    edges = len(graph.senders)
    both = torch.tensor(rng.normal(size=(edges, 2, axes[1], 8)), requires_grad=True)
    weights = both[..., :4]  # not contiguous, as in the networks
    expected = torch.zeros(graph.atoms, 2, 3, 4, dtype=torch.float64) + 0 * values + 0 * both.sum()
    for sender, receiver, weight in zip(graph.senders, graph.receivers, weights, strict=True):
        expected[receiver] += weight * values[sender]
    with pytest.MonkeyPatch.context() as patch:
        if backend == "torch":
            patch.setattr(graphs, "_dgl", lambda: None)
        found = graphs.neighbour_sum(graph, values, weights)
    results = [
        (sums, *torch.autograd.grad(sums.square().sum(), (values, both), retain_graph=True))
        for sums in (found, expected)
    ]
    torch.testing.assert_close(*results)


def test_a_graph_joins_molecules_and_pairs_each_edge_with_its_reverse():
    graph = graphs.Graph.join([np.ones((2, 2), bool), np.ones((3, 3), bool)], torch.device("cpu"))
    edges = sorted(zip(graph.senders.tolist(), graph.receivers.tolist(), strict=True))
    assert edges == [(0, 1), (1, 0), *itertools.permutations((2, 3, 4), 2)]
    assert_allclose(graph.both_ways(graph.senders), (graph.senders + graph.receivers) / 2)


@pytest.mark.parametrize("shape", [(16, 40), (40, 16)])
def test_muon_steps_as_torchs_does(shape):
    torch.manual_seed(0)
    ours, theirs = ([torch.zeros(shape, requires_grad=True) for _ in range(2)] for _ in range(2))
    optimizers = (
        Muon(ours, 0.1),
        torch.optim.Muon(theirs, 0.1, momentum=0.9, adjust_lr_fn="match_rms_adamw"),
    )
    optimizers[0].param_groups[0]["lr"] = 0.1
    for _ in range(3):
        for one, other in zip(ours, theirs, strict=True):
            one.grad = torch.randn(shape)
            other.grad = one.grad.clone()
        for optimizer in optimizers:
            optimizer.step()
    torch.testing.assert_close(ours, theirs, atol=0.005, rtol=0)
    assert ours[0].abs().max() > 0.1


@pytest.fixture
def job(tmp_path):
    output = tmp_path / "fit.safetensors"
    return TrainingJob(train=[None] * 32, validation=[], data="", potential=None, output=output)


def fit(job, steps=60, spoil=lambda step: 1.0, settings=None):
    """Fits a line to all 32 points at each step."""
    torch.manual_seed(0)
    x = torch.randn(32, 16).to(training.choose_device(job.device))
    network = torch.nn.Sequential(torch.nn.Linear(16, 16), torch.nn.Linear(16, 1))
    run = training.TrainingRun(
        job, network, steps=steps, learning_rate=0.02, settings=settings or {}
    )

    def validate(network):
        return {"error": float((network(x) - x[:, :1]).square().mean())}

    for chosen in run.batches(32, 32, validate):
        loss = (network(x[chosen]) - x[chosen, :1]).square().mean() * spoil(run.step)
        run.update(loss, {"loss": loss})
    return run.finish(Card(model="line", config={}), validate)


def stop_after(steps):
    asked = itertools.count()
    return lambda: next(asked) >= steps


def test_a_run_learns_reports_and_leaves_only_its_weights(job):
    reports = []
    scores = fit(replace(job, report=reports.append))
    validations = [report for report in reports if report.validation]
    assert [report.fraction for report in validations] == pytest.approx(
        np.arange(1, 11) / 10, abs=0.02
    )
    assert scores["error"] < validations[0].scores["error"] / 20
    assert load_weights(job.output, "line").card.scores == scores
    assert {path.name for path in job.output.parent.iterdir()} == {"fit.safetensors", "fit.json"}


def test_a_resumed_run_ends_where_an_unbroken_one_does(job):
    fit(job)
    unbroken = load_weights(job.output, "line").tensors
    assert fit(replace(job, stopped=stop_after(15)))["steps"] == 15
    assert load_weights(job.output, "line").card.data["schedule_done"] == 0.25
    assert fit(replace(job, resume=True))["steps"] == 60
    for name, tensor in load_weights(job.output, "line").tensors.items():
        assert_allclose(tensor, unbroken[name], atol=1e-3)


def test_a_checkpoint_of_other_settings_or_a_damaged_one_is_refused(job):
    fit(replace(job, stopped=stop_after(1)), settings={"width": 16})
    with pytest.raises(InputError, match="its width was 16, not 32"):
        fit(replace(job, resume=True), settings={"width": 32})
    job.checkpoint.write_bytes(job.checkpoint.read_bytes()[:-10])
    with pytest.raises(InputError, match="cannot resume"):
        fit(replace(job, resume=True), settings={"width": 16})


def test_the_schedule_fits_the_minutes(job, monkeypatch):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(training, "time", clock)

    def take_two_seconds(step):
        clock.now += 2
        return 1.0

    assert fit(replace(job, minutes=1), steps=5, spoil=take_two_seconds)["steps"] == 30


def test_a_bad_step_is_skipped_but_divergence_is_an_error(job):
    assert fit(job, spoil=lambda step: np.nan if step == 5 else 1.0)["error"] < 0.1
    with pytest.raises(ConvergenceError, match="diverged"):
        fit(job, spoil=lambda step: np.nan)


@pytest.mark.parametrize("name", ["gpu", "cuda:99"])
def test_a_device_that_is_not_there_is_refused(name):
    with pytest.raises(InputError, match="cannot use the device"):
        training.choose_device(name)


def test_a_batch_that_fails_is_counted_beside_its_repeats(monkeypatch):
    computed = []

    class Bowl(BatchedSurface):
        def _predict(self, frames):
            computed.extend(frames)
            energies = np.square(frames).sum(axis=(1, 2))
            return np.where(energies > 10, np.nan, energies), 2 * frames

    potential = SimpleNamespace(surface=lambda system: Bowl(system, 100))
    monkeypatch.setattr(workers, "_potential", potential, raising=False)
    found = workers.evaluate(System(np.array([2])), np.arange(3.0).repeat(3).reshape(3, 1, 3))
    np.testing.assert_array_equal(found.energies, [0, 3, np.nan])
    assert found.calls == len(computed) == 6
