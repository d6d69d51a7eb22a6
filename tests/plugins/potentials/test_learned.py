"""MACE and AIMNet2, against their packages' own calculators. No test reaches the network."""

import hashlib
import logging
import os
import shutil
import sys
import urllib.request
from pathlib import Path

import numpy as np
import pytest
from ase import Atoms
from ase.build import molecule
from numpy.testing import assert_allclose

from saddlepath_core import testing
from saddlepath_core.errors import InputError, MissingResourceError, UnsupportedError
from saddlepath_core.reaction import System
from saddlepath_core.testing.samples import hydrogen_shift

CH2O = hydrogen_shift().system.numbers
POSITIONS = hydrogen_shift().reactant
XTB_BARRIER = 73.2  # kcal/mol, of HCN → HNC on GFN2-xTB, to which the models are fitted


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    def refuse(*_, **__):
        raise OSError("no network")

    monkeypatch.setattr(urllib.request, "urlopen", refuse)
    monkeypatch.setattr(pytest.importorskip("requests").Session, "request", refuse)
    monkeypatch.setenv("AIMNET_CACHE_DIR", str(tmp_path))


@pytest.fixture
def mace_cache(mace_file, monkeypatch, tmp_path):
    """An empty one. Other tests keep the usual folder, where AIMNet2's compiled kernels lie."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return tmp_path / "mace"


class TestMace(testing.PotentialContract):
    @pytest.fixture
    def plugin(self, build, mace_file_with_states):
        return build("mace", model=mace_file_with_states, head="ccsd")


class TestAimnet2(testing.PotentialContract):
    energy_tolerance = 1e-5  # eV; a model that is not fitted hardly feels the spin

    @pytest.fixture
    def plugin(self, build, aimnet2_file_with_spin):
        return build("aimnet2", model=aimnet2_file_with_spin)


@pytest.mark.parametrize("name", ["mace", "aimnet2"])
def test_drives_run_and_train_path(name, request, isomerise, device):
    file = request.getfixturevalue(f"{name}_file")
    settings = f"potential={name}", f"potential.model={file}", f"potential.device={device}"
    record, scores = isomerise(*settings)
    assert record["status"] == "verified"
    assert record["barrier_kcal"] == pytest.approx(XTB_BARRIER, abs=2)
    assert Path(file).name in record["level"]
    assert record["corrected"] is None
    assert any("trained on GFN2-xTB" in note for note in record["notes"])
    assert scores
    assert np.isfinite(list(scores.values())).all()


def assert_agrees(potential, calculator, charge, multiplicity):
    """More frames than one batch holds."""
    frames = POSITIONS + np.random.default_rng(0).normal(0, 0.05, (105, 4, 3))
    points = potential.surface(System(CH2O, charge, multiplicity)).evaluate_many(frames)
    assert len(points) == len(frames)
    for index in (0, 17, 104):
        info = {"charge": charge, "spin": multiplicity}
        atoms = Atoms(CH2O, frames[index], info=info, calculator=calculator)
        assert points[index].energy == pytest.approx(atoms.get_potential_energy(), abs=1e-5)
        assert_allclose(-points[index].gradient, atoms.get_forces(), atol=1e-5)


@pytest.mark.filterwarnings("ignore:.*(torch.jit.load|NO_WEIGHTS_ONLY)")
@pytest.mark.parametrize(("head", "charge", "multiplicity"), [("pbe", 0, 3), ("ccsd", -1, 2)])
def test_mace_agrees_with_its_calculator(
    build, mace_file_with_states, head, charge, multiplicity, device
):
    from mace.calculators import MACECalculator

    theirs = MACECalculator(mace_file_with_states, head=head, default_dtype="float64")
    ours = build("mace", model=mace_file_with_states, head=head, device=device)
    assert ours.level(System(CH2O)) == f"MACE(states.model, {head})"
    assert_agrees(ours, theirs, charge, multiplicity)


@pytest.mark.parametrize(("charge", "multiplicity"), [(0, 3), (-1, 2)])
def test_aimnet2_agrees_with_its_calculator(
    build, aimnet2_file_with_spin, charge, multiplicity, device
):
    from aimnet.calculators import AIMNet2ASE, AIMNet2Calculator

    theirs = AIMNet2ASE(AIMNet2Calculator(aimnet2_file_with_spin, device="cpu"))
    ours = build("aimnet2", model=aimnet2_file_with_spin, device=device)
    assert_agrees(ours, theirs, charge, multiplicity)


def test_aimnet2s_hessian_is_the_same_by_columns_and_far_away(build, aimnet2_file, monkeypatch):
    atoms = molecule("HCN")
    atoms.rattle(0.05, seed=0)
    surface = build("aimnet2", model=aimnet2_file).surface(System(atoms.numbers))
    whole = surface.hessian(atoms.positions)
    assert np.abs(whole).max() > 50
    monkeypatch.setattr("saddlepath_plugins.potentials.aimnet2._HESSIAN_ATOMS", 0)
    assert_allclose(surface.hessian(atoms.positions + 1e4), whole, atol=1e-3)


@pytest.mark.parametrize("name", ["mace", "aimnet2"])
def test_an_atom_has_no_gradient_and_about_its_own_energy(build, name, request):
    file = request.getfixturevalue({"mace": "mace_file", "aimnet2": "aimnet2_file_with_spin"}[name])
    point = build(name, model=file).surface(System(np.array([8]))).evaluate(np.ones((1, 3)))
    assert point.energy == pytest.approx(-2041, rel=0.05)
    assert_allclose(point.gradient, np.zeros((1, 3)))


@pytest.mark.parametrize(
    ("name", "file", "system", "message"),
    [
        ("mace", "mace_file", System(np.array([1, 17])), "Cl"),
        ("mace", "mace_file", System(CH2O, charge=2), "ions"),
        ("mace", "mace_file", System(CH2O, multiplicity=3), "open shells"),
        ("mace", "mace_file_with_states", System(CH2O, charge=-4), "charge -4"),
        ("mace", "mace_file_with_states", System(CH2O, multiplicity=5), "multiplicity 5"),
        ("aimnet2", "aimnet2_file", System(np.array([1, 17])), "Cl"),
        ("aimnet2", "aimnet2_file", System(CH2O, multiplicity=3), "open shells"),
    ],
)
def test_the_domain_is_the_models_own(build, request, name, file, system, message):
    head = {"head": "pbe"} if "states" in file else {}
    with pytest.raises(UnsupportedError, match=f"does not cover {message}"):
        build(name, model=request.getfixturevalue(file), **head).check(system)


@pytest.mark.parametrize("head", [None, "ccsdt"])
def test_no_head_is_guessed(build, mace_file_with_states, head):
    with pytest.raises(InputError, match="one of pbe, ccsd"):
        build("mace", model=mace_file_with_states, head=head)


def test_a_published_mace_comes_from_its_cache(build, mace_file, mace_file_with_states, mace_cache):
    with pytest.raises(MissingResourceError, match=r"no network.*potential\.model=FILE"):
        build("mace", model="mace-off23-small")
    shutil.copy(mace_file, mace_cache / "MACE-OFF23_small.model")
    published = build("mace", model="mace-off23-small")
    assert published.level(System(CH2O)) == "MACE(mace-off23-small)"
    assert published.weights_hash == build("mace", model=mace_file).weights_hash
    other = build("mace", model=mace_file_with_states, head="pbe")
    assert published.weights_hash != other.weights_hash


def test_each_published_mace_is_one_that_its_package_would_fetch(build, mace_cache):
    from saddlepath_plugins.potentials.mace_files import PUBLISHED

    for name in PUBLISHED:
        with pytest.raises(MissingResourceError, match="no network"):
            build("mace", model=name)


@pytest.fixture
def publish(monkeypatch, tmp_path, aimnet2_file):
    """Puts the small model in aimnet's registry and cache, under a real name."""
    from aimnet.calculators import model_registry

    registry = model_registry.load_model_registry()
    monkeypatch.setattr(model_registry, "load_model_registry", lambda *_: registry)

    def publish(name):
        entry = registry["models"][name]
        entry["sha256"] = hashlib.sha256(Path(aimnet2_file).read_bytes()).hexdigest()
        shutil.copy(aimnet2_file, tmp_path / entry["file"])
        return entry["sha256"]

    return publish


@pytest.mark.filterwarnings("ignore:AIMNet2Calculator instances from different families")
def test_a_published_aimnet2_keeps_its_familys_rules_as_a_file(build, publish, aimnet2_file):
    with pytest.raises(MissingResourceError, match=r"no network.*potential\.model=FILE"):
        build("aimnet2")
    build("aimnet2", model=aimnet2_file).check(System(CH2O, charge=2))
    digest = publish("aimnet2-rxn_0")
    for potential in (build("aimnet2"), build("aimnet2", model=aimnet2_file)):
        assert potential.weights_hash == digest
        with pytest.raises(UnsupportedError, match=r"aimnet2-rxn_0\) does not cover ions"):
            potential.check(System(CH2O, charge=2))


@pytest.mark.filterwarnings("ignore:AIMNet2Calculator instances from different families")
def test_the_palladium_model_is_no_gas_phase_model(build, publish):
    publish("aimnet2-pd_0")
    potential = build("aimnet2", model="aimnet2-pd")
    potential.check(System(CH2O, solvent="thf"))
    with pytest.raises(UnsupportedError, match="needs --solvent thf"):
        potential.check(System(CH2O))


class Folder:
    def __reduce__(self):
        return os.mkdir, ("made",)


@pytest.mark.parametrize("name", ["mace", "aimnet2"])
def test_what_is_no_model_is_refused_and_not_run(cli, build, request, name):
    request.getfixturevalue(f"{name}_file")
    import torch

    torch.save(Folder(), "code.pt")
    torch.save({"weight": torch.ones(2)}, "tensors.pt")
    Path("text.pt").write_text("<html>")
    for file in ("code.pt", "tensors.pt", "text.pt", "absent.pt"):
        with pytest.raises(InputError, match=file):
            build(name, model=file)
    assert not Path("made").exists()
    with pytest.raises(InputError, match="cannot use the device 'cuda:99'"):
        build(name, device="cuda:99")


def test_loading_leaves_stdout_and_logging_alone(build, aimnet2_file, capfd, monkeypatch):
    from aimnet.calculators import model_registry

    def noisy(usual=model_registry.load_model_registry):
        os.write(1, b"a banner")
        logging.basicConfig(level=logging.INFO, force=True)
        return usual()

    monkeypatch.setattr(model_registry, "load_model_registry", noisy)
    capfd.readouterr()
    before = logging.root.level, logging.root.handlers[:]
    build("aimnet2", model=aimnet2_file)
    assert capfd.readouterr().out == ""
    assert (logging.root.level, logging.root.handlers) == before


@pytest.mark.parametrize(("name", "package"), [("mace", "mace-torch"), ("aimnet2", "aimnet")])
def test_without_its_package_the_error_says_what_to_install(build, monkeypatch, name, package):
    for module in [*sys.modules, "mace", "aimnet"]:
        if module.startswith(f"saddlepath_plugins.potentials.{name}"):
            monkeypatch.delitem(sys.modules, module)
        elif module.partition(".")[0] in ("mace", "aimnet"):
            monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(MissingResourceError, match=f"with: pip install '{package}>="):
        build(name)
