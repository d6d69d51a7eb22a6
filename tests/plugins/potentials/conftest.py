"""Small models, made with the real packages and fitted to GFN2-xTB along HCN → HNC."""

import json
from importlib.resources import files

import numpy as np
import pytest
from ase import Atoms
from ase.io import write

from saddlepath_core.reaction import System
from saddlepath_plugins.potentials.options import XtbOptions
from saddlepath_plugins.potentials.quiet import loading
from saddlepath_plugins.potentials.xtb import Xtb
from saddlepath_registry.discovery import discover

HCN = np.array([1, 6, 7])
ATOMIC_ENERGIES = {1: -13.6, 6: -1029.0, 7: -1484.0, 8: -2041.0}  # eV; as large as DFT's
FEATURES = 256


@pytest.fixture(scope="session")
def samples():
    """Frames with H all around CN, and their energies from the lowest."""
    random = np.random.default_rng(0)
    count = 700
    angle, bond = random.uniform(0, np.pi, count), random.uniform(1.05, 1.3, count)
    reach = 1.15 + 0.45 * np.cos(angle) ** 2 + random.uniform(-0.25, 0.3, count)
    frames = np.zeros((count, 3, 3))
    frames[:, 0, 0], frames[:, 0, 1] = reach * np.cos(angle), reach * np.sin(angle)
    frames[:, 1, 0], frames[:, 2, 0] = -bond / 2, bond / 2
    points = Xtb(XtbOptions()).surface(System(HCN)).evaluate_many(frames)
    energies = np.array([point.energy for point in points])
    return frames, energies - energies.min()


def ridge(features, targets, damping):
    """Only the last layer is fitted, which is quick and has one answer."""
    features, targets = features - features.mean(axis=0), targets - targets.mean()
    damping *= np.square(features).sum() * np.eye(features.shape[1])
    return np.linalg.solve(features.T @ features + damping, features.T @ targets)


def inputs_of(layer, call):
    seen = []
    hook = layer.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0].detach()))
    outputs = call()
    hook.remove()
    return seen[0], outputs


@pytest.fixture(scope="session")
def make_mace(tmp_path_factory):
    with loading():
        pytest.importorskip("mace")
        import torch
        from e3nn import o3
        from mace import modules

    def make_mace(name, prepare=lambda model: None, heads=("Default",), **changes):
        torch.manual_seed(0)
        block = modules.RealAgnosticInteractionBlock
        settings = {
            "r_max": 4.0,
            "num_bessel": 8,
            "num_polynomial_cutoff": 5,
            "max_ell": 1,
            "interaction_cls": block,
            "interaction_cls_first": block,
            "num_interactions": 2,
            "num_elements": len(ATOMIC_ENERGIES),
            "hidden_irreps": o3.Irreps("32x0e"),
            "MLP_irreps": o3.Irreps(f"{FEATURES}x0e"),
            "radial_MLP": [16],
            "atomic_energies": np.array([list(ATOMIC_ENERGIES.values())] * len(heads)),
            "avg_num_neighbors": 1.0,
            "atomic_numbers": list(ATOMIC_ENERGIES),
            "correlation": 2,
            "gate": torch.nn.functional.silu,
            "atomic_inter_scale": [1.0] * len(heads),
            "atomic_inter_shift": [0.0] * len(heads),
            "heads": list(heads),
        }
        path = tmp_path_factory.mktemp("mace") / name
        with loading():
            model = modules.ScaleShiftMACE(**settings | changes)
            prepare(model)
            torch.save(model, path)
        return str(path)

    return make_mace


@pytest.fixture(scope="session")
def mace_file(make_mace, samples):
    """For neutral singlets."""
    import torch
    from mace import data, tools

    def fit(model):
        frames, energies = samples
        elements = tools.AtomicNumberTable(list(ATOMIC_ENERGIES))
        configs = (data.config_from_atoms(Atoms(HCN, frame)) for frame in frames)
        graphs = [data.AtomicData.from_config(config, elements, 4.0) for config in configs]
        batch = tools.torch_geometric.Batch.from_data_list(graphs).to_dict()
        last = model.readouts[-1].linear_2
        last.weight.data[:] = 0
        features, rest = inputs_of(last, lambda: model(batch, compute_force=False))
        features = features.double().reshape(len(frames), 3, -1).sum(axis=1).numpy()
        rest = rest["interaction_energy"].detach().numpy()
        weights = ridge(features, energies - rest, 1e-10)
        last.weight.data[:] = torch.tensor(weights * FEATURES**0.5)

    return make_mace("small.model", fit)


@pytest.fixture(scope="session")
def mace_file_with_states(make_mace):
    """Not fitted. It has two heads, and takes the charge and the multiplicity."""
    kind = {"type": "categorical", "per": "graph", "emb_dim": 8}
    specs = {
        "total_charge": kind | {"num_classes": 5, "offset": 2},
        "total_spin": kind | {"num_classes": 4},
    }
    return make_mace("states.model", heads=("pbe", "ccsd"), embedding_specs=specs)


@pytest.fixture(scope="session")
def make_aimnet2(tmp_path_factory):
    with loading():
        aimnet = pytest.importorskip("aimnet")
        import torch
        import yaml
        from aimnet.config import build_module
        from aimnet.train.export_model import export_model

    def make_aimnet2(name, prepare=lambda path: None, **changes):
        """The published architecture, with Coulomb and D3 terms, but narrow."""
        folder = tmp_path_factory.mktemp("aimnet2")
        config = yaml.safe_load((files(aimnet) / "models/aimnet2_dftd3_wb97m.yaml").read_text())
        config["kwargs"] |= {"nfeature": 4, "ncomb_v": 4, "hidden": [[32]] * 3, "aim_size": 32}
        config["kwargs"] |= changes
        config["kwargs"]["outputs"]["energy_mlp"]["kwargs"]["n_in"] = 32
        config["kwargs"]["outputs"]["energy_mlp"]["kwargs"]["mlp"]["hidden"] = [FEATURES]
        (folder / "model.yaml").write_text(yaml.dump(config, sort_keys=False))
        (folder / "sae.yaml").write_text(yaml.dump(ATOMIC_ENERGIES))
        torch.manual_seed(0)
        torch.save(build_module(config).state_dict(), folder / "raw.pt")
        words = ["raw.pt", name, "--model", "model.yaml", "--sae", "sae.yaml"]
        words = [word if word.startswith("--") else str(folder / word) for word in words]
        with loading():
            export_model(words, standalone_mode=False)
            prepare(str(folder / name))
        return str(folder / name)

    return make_aimnet2


@pytest.fixture(scope="session")
def aimnet2_file(make_aimnet2, samples):
    """For closed shells."""
    import torch
    from aimnet.calculators import AIMNet2Calculator

    def fit(path):
        frames, energies = samples
        calculator = AIMNet2Calculator(path, device="cpu")
        model = calculator.model
        last = model.outputs.energy_mlp.mlp[-1]
        last.weight.data[:] = 0
        model.outputs.energy_mlp.mlp[0].weight.data *= 30
        batch = {"coord": frames, "numbers": np.tile(HCN, (len(frames), 1)), "charge": 0}
        features, rest = inputs_of(last, lambda: calculator(batch))
        features = features[:-1].double().reshape(len(frames), 3, -1).sum(axis=1).numpy()
        last.weight.data[:] = torch.tensor(ridge(features, energies - rest["energy"].numpy(), 1e-7))
        torch.save(torch.load(path, weights_only=True) | {"state_dict": model.state_dict()}, path)

    return make_aimnet2("small.pt", fit)


@pytest.fixture(scope="session")
def aimnet2_file_with_spin(make_aimnet2):
    """Not fitted."""
    return make_aimnet2("spin.pt", num_charge_channels=2)


@pytest.fixture(scope="session")
def build():
    return lambda name, **options: discover().build(discover().select("potential", name, options))


@pytest.fixture
def isomerise(cli):
    """Runs HCN → HNC with these settings, and trains a path model on it. Gives what both print."""
    ends = [
        [[-1.63, 0.01, 0], [-0.57, 0, 0], [0.57, 0, 0]],
        [[1.58, 0.01, 0], [-0.58, 0, 0], [0.58, 0, 0]],
    ]
    roles = [{"reaction": "hcn", "role": role} for role in ("reactant", "product")]
    frames = [Atoms(HCN, end, info=info) for end, info in zip(ends, roles, strict=True)]
    write("hcn.extxyz", frames)
    held_out = [
        Atoms(frame, info=frame.info | {"reaction": "again", "split": "val"}) for frame in frames
    ]
    write("data.extxyz", frames + held_out)

    def isomerise(*settings):
        words = [word for setting in settings for word in ("--set", setting)]
        ran = cli("run", "hcn.extxyz", "--json", *words)
        assert ran.exit_code == 0, ran.output
        pytest.importorskip("torch")
        small = ["path.network={width: 8, layers: 1, segments: 4}", "path.training.epochs=2"]
        words += [word for setting in small for word in ("--set", setting)]
        trained = cli("train", "path", "data.extxyz", "--overwrite", *words)
        assert trained.exit_code == 0, trained.output
        return json.loads(ran.stdout), json.loads(trained.stdout)

    return isomerise
