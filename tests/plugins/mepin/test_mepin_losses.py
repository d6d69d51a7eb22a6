"""The losses and the springs, against plain formulas."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from saddlepath_core.geometry.bonds import distances
from saddlepath_core.testing.samples import hydrogen_shift
from saddlepath_registry.discovery import discover

torch = pytest.importorskip("torch")

from saddlepath_plugins.path_models.mepin import losses  # noqa: E402
from saddlepath_plugins.path_models.mepin.batch import Batch  # noqa: E402
from saddlepath_plugins.path_models.mepin.springs import _TETHER, relax_springs  # noqa: E402
from saddlepath_plugins.path_models.mepin.start import augment, interpolate  # noqa: E402

DOUBLE = torch.zeros(1, dtype=torch.float64)


def start_of(geodesic=True):
    method = discover().build(discover().select("path", "geodesic")) if geodesic else None
    return interpolate(hydrogen_shift(), 6, method, 0)


def paths_of(start):
    batch = Batch.of([start], DOUBLE)
    return losses.Paths(batch, batch.frames.clone().requires_grad_())


@pytest.mark.parametrize("beta", [1.0, 20.0])
def test_the_surrogate_has_the_gradient_of_the_max_flux_loss(beta, monkeypatch):
    monkeypatch.setattr(losses, "_TIME_STEP", 1e-4)
    paths, count = paths_of(start_of()), 2000
    t = (np.arange(count)[None] + 0.5) / count
    centre = paths.frames.detach()[:, 3:4] + 0.1

    def energy(positions):
        return torch.exp(-(positions - centre).square().sum(dim=(0, 2)))

    rates = paths.coordinates(paths.positions(np.linspace(0, 1, count + 1)[None])).diff() * count
    terms = torch.exp(beta * energy(paths.positions(t))) * rates.norm(dim=0)
    (expected,) = torch.autograd.grad(terms.mean().log() / beta, paths.frames)

    images = paths.positions(t).detach().requires_grad_()
    (gradients,) = torch.autograd.grad(energy(images).sum(), images)
    surrogate = losses.flux_surrogate(
        paths, t, gradients, (terms / terms.sum()).detach()[None], beta
    )
    (found,) = torch.autograd.grad(surrogate, paths.frames)
    assert expected[:, 1:-1].abs().max() > 0.05
    assert_allclose(found[:, 1:-1], expected[:, 1:-1], atol=1e-3)


def test_the_geodesic_has_the_lower_geodesic_and_arc_losses():
    curved, straight = (paths_of(start_of(each)).squared_speeds() for each in (True, False))
    assert losses.geodesic_loss(curved) < losses.geodesic_loss(straight)
    assert losses.arc_loss(curved) < losses.arc_loss(straight) / 3


def test_the_arc_loss_sees_only_uneven_speed():
    start = start_of()
    t = np.linspace(0, 1, 7)[:, None, None]
    even, uneven = (replace(start, frames=start.frames[0] + shift) for shift in (t, t + t**2))
    assert losses.arc_loss(paths_of(even).squared_speeds()) < 1e-12
    assert losses.arc_loss(paths_of(uneven).squared_speeds()) > 0.05


def test_the_springs_relax_to_their_minimum_with_exact_gradients():
    torch.manual_seed(0)
    batch = Batch.of([start_of()], DOUBLE)
    graph = batch.graph
    shapes = [(4, 1, 3), (12, 1), (12, 1), (4, 1, 3)]
    inputs = [torch.rand(shape, dtype=torch.float64, requires_grad=True) for shape in shapes]

    def springs(positions, stiffness, stretch, wish):
        return (
            batch.measure(positions)[1],
            graph.both_ways(stiffness),
            graph.both_ways(stretch),
            wish,
        )

    moved = relax_springs(batch, *springs(*inputs))
    directions, stiffness, stretch, wish = springs(*inputs)
    misfit = (graph.across(moved) * directions).sum(dim=-1) - stretch
    energy = (stiffness * misfit**2).sum() / 2 + _TETHER * (moved - wish).square().sum()
    assert torch.autograd.grad(energy, moved)[0].abs().max() < 1e-12
    assert torch.autograd.gradcheck(lambda *raw: relax_springs(batch, *springs(*raw)), inputs)


@pytest.mark.parametrize("straight", [True, False])
def test_augmentation_turns_the_product_and_distorts_neither_end(straight):
    start, rng = start_of(not straight), np.random.default_rng(0)
    original = start.frames - start.frames[0].mean(axis=0)
    angles, hands = [], set()
    for _ in range(100):
        frames = augment(start, straight, 10.0, rng).frames
        assert_allclose(distances(frames[[0, -1]]), distances(original[[0, -1]]), atol=1e-12)
        hand = np.sign(np.vdot(frames[0], original[0]))
        turn = np.linalg.lstsq(hand * original[-1], frames[-1])[0]
        angles.append(np.degrees(np.arccos((turn.trace() - 1) / 2)))
        hands.add(hand)
    assert hands == {-1, 1}
    assert np.sqrt(np.mean(np.square(angles))) == pytest.approx(10, rel=0.2)
