"""Symmetries that hold whatever the weights are."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from saddlepath_core import testing
from saddlepath_core.errors import InputError, MissingResourceError
from saddlepath_core.reaction import Reaction, System
from saddlepath_core.testing.samples import hydrogen_shift, moved

torch = pytest.importorskip("torch")

from saddlepath_plugins.path_models.mepin import model  # noqa: E402
from saddlepath_plugins.path_models.mepin.batch import Batch  # noqa: E402
from saddlepath_plugins.path_models.mepin.start import interpolate  # noqa: E402

TIMES = np.linspace(0, 1, 14)
seeds = st.integers(0, 2**31)
few = settings(max_examples=10)


def scattered(seed, atoms=6):
    """Two unrelated clouds, wide enough that some pairs are no neighbours."""
    rng = np.random.default_rng(seed)
    system = System(np.array([6, 8, 6, 1, 1, 8])[:atoms], multiplicity=1 + (atoms == 4))
    return Reaction("scattered", system, *1.7 * rng.normal(size=(2, atoms, 3)))


def each_end(reaction, change):
    return replace(reaction, reactant=change(reaction.reactant), product=change(reaction.product))


@pytest.fixture(scope="module")
def straight(mepin, random_weights):
    return mepin(weights=random_weights("l"))


@pytest.fixture(scope="module", params=["l", "g"])
def either(request, mepin, random_weights):
    return mepin(weights=random_weights(request.param))


class TestContract(testing.PathModelContract):
    @pytest.fixture
    def plugin(self, either):
        return either


def test_the_network_bends_the_line_but_not_its_ends(straight):
    reaction = scattered(0)
    frames = straight.path(reaction).positions(TIMES)
    line = np.linspace(reaction.reactant, reaction.product, len(TIMES))
    assert np.abs(frames - line).max() > 0.05
    assert_array_equal(frames[[0, -1]], line[[0, -1]])


@few
@given(seeds)
def test_turns_and_shifts_with_its_input(straight, seed):
    reaction = scattered(seed)
    turned = straight.path(each_end(reaction, lambda x: 1e4 + moved(x, seed))).positions(TIMES)
    assert_allclose(
        turned, 1e4 + moved(straight.path(reaction).positions(TIMES), seed), atol=1e-4, rtol=0
    )


@pytest.mark.parametrize("order", [[3, 2, 1, 0], [1, 3, 0, 2]])
def test_renumbering_changes_nothing(either, order):
    reaction = hydrogen_shift()
    system = System(reaction.system.numbers[order])
    renumbered = replace(each_end(reaction, lambda x: x[order]), system=system)
    expected = either.path(reaction).positions(TIMES)[:, order]
    assert_allclose(either.path(renumbered).positions(TIMES), expected, atol=2e-3)


@pytest.mark.parametrize("degenerate", [False, True])
def test_swapping_the_endpoints_reverses_the_path(either, degenerate):
    forward = hydrogen_shift()
    if degenerate:
        forward = replace(forward, product=forward.reactant[[0, 1, 3, 2]])
    backward = replace(forward, reactant=forward.product, product=forward.reactant)
    there, back = either.path(forward), either.path(backward)
    assert_allclose(back.positions(1 - TIMES), there.positions(TIMES), atol=1e-9)
    assert_allclose(back.velocity(1 - TIMES), -there.velocity(TIMES), atol=1e-9)


@pytest.mark.parametrize("cross_products", [True, False])
def test_only_cross_products_break_mirror_symmetry(mepin, random_weights, triazole, cross_products):
    network, reaction = mepin(weights=random_weights("l", cross_products)), scattered(1)
    mirrored = network.path(each_end(reaction, np.negative)).positions(TIMES)
    mismatch = np.abs(mirrored + network.path(reaction).positions(TIMES)).max()
    height = np.abs(network.path(triazole).positions(TIMES)[..., 2]).max()
    assert min(mismatch, height) > 1e-4 if cross_products else max(mismatch, height) < 1e-6


def test_a_batch_gives_what_each_reaction_gives_alone(random_weights):
    network, *_ = model.load(Path(random_weights()))
    starts = [interpolate(scattered(atoms, atoms), 6, None, 0) for atoms in (4, 6, 1, 2)]

    def predict(starts):
        batch = Batch.of(starts, network.element.weight)
        return batch.split(network(batch))

    for start, together in zip(starts, predict(starts), strict=True):
        assert_allclose(together, predict([start])[0], atol=1e-5)


def test_atoms_that_meet_or_never_come_near_give_a_finite_path(straight):
    pair = np.array([[0.0, 0, 0], [0.74, 0, 0]])
    for reactant, product in ((pair, pair[::-1]), (10 * pair, 11 * pair), (pair, pair)):
        reaction = Reaction("pair", System(np.array([1, 1])), reactant, product)
        assert np.isfinite(straight.path(reaction).positions(TIMES)).all()


def test_the_variant_chooses_among_the_shipped_weights(
    mepin, random_weights, monkeypatch, tmp_path
):
    monkeypatch.setattr(model, "SHIPPED", tmp_path)
    source = Path(random_weights("l"))
    for suffix in (".safetensors", ".json"):
        source.with_suffix(suffix).rename(tmp_path / f"l{suffix}")
    assert mepin(variant="l").domain.elements == {1, 6, 8}
    with pytest.raises(
        MissingResourceError, match=r"cannot read the weights file .*g\.safetensors"
    ):
        mepin(variant="g")


def test_a_damaged_file_is_a_clear_error(mepin, random_weights):
    path = Path(random_weights())
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(MissingResourceError, match="is damaged"):
        mepin(weights=str(path))


@pytest.mark.parametrize(
    "change", [{"width": 17}, {"layers": 0}, {"depth": 2}, {"variant": "x"}, {"width": "16"}]
)
def test_a_card_of_another_network_is_a_clear_error(mepin, random_weights, change):
    path = Path(random_weights())
    card = json.loads(path.with_suffix(".json").read_text())
    card["config"] |= change
    path.with_suffix(".json").write_text(json.dumps(card))
    with pytest.raises(MissingResourceError, match="its card does not describe it"):
        mepin(weights=str(path))


@pytest.mark.parametrize(
    "options",
    [
        {"variant": "x"},
        {"network": {"segments": 1}},
        {"training": {"beta": 0}},
        {"training": {"rotation": "nan"}},
    ],
)
def test_bad_options_are_refused(mepin, options):
    with pytest.raises(InputError):
        mepin(**options)
