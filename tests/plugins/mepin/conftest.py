import numpy as np
import pytest

from saddlepath_core.geometry.alignment import align
from saddlepath_core.reaction import Reaction, System
from saddlepath_core.testing.samples import hydrogen_shift
from saddlepath_registry.discovery import discover


@pytest.fixture(scope="session")
def mepin():
    return lambda **options: discover().build(discover().select("path", "mepin", options))


@pytest.fixture(scope="session")
def random_weights(tmp_path_factory):
    """Writes a small network whose outputs are far from zero, and returns the file's name."""
    import torch

    from saddlepath_plugins.networks.domain import describe_domain
    from saddlepath_plugins.networks.weights import Card, save_weights
    from saddlepath_plugins.path_models.mepin.model import Design
    from saddlepath_plugins.path_models.mepin.network import Painn
    from saddlepath_plugins.path_models.mepin.options import NetworkOptions

    def write(variant="l", cross_products=True):
        torch.manual_seed(0)
        design = Design(variant, NetworkOptions(16, 2, 6, cross_products))
        weights = Painn(design.network).state_dict()
        tensors = {name: (w + 0.1 * torch.randn_like(w)).numpy() for name, w in weights.items()}
        data = {"domain": describe_domain([hydrogen_shift().system])}
        path = tmp_path_factory.mktemp("weights") / "random.safetensors"
        save_weights(path, tensors, Card(model="mepin", config=design.config(), data=data))
        return str(path)

    return write


@pytest.fixture(scope="session")
def triazole():
    """1H- to 2H-1,2,3-triazole in the plane z = 0, relaxed on GFN2-xTB. The last atom moves."""
    reactant = [
        [1.115, 0.334, -0.881, -0.928, 0.363, -1.857, 0.779, 2.12],
        [-0.027, 1.049, 0.667, -0.68, -1.151, -1.211, -2.136, 0.057],
    ]
    product = [
        [1.163, 0.325, -0.947, -0.947, 0.386, -1.855, 0.79, 0.637],
        [-0.009, 1.0, 0.676, -0.646, -1.079, -1.21, -2.069, 1.96],
    ]
    reactant, product = (np.array([*xy, [0] * 8]).T for xy in (reactant, product))
    system = System(np.array([7, 7, 7, 6, 6, 1, 1, 1]))
    return Reaction("triazole", system, reactant, align(product, reactant))
