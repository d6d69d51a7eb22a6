"""The `sella` optimizer, against Sella called directly."""

import numpy as np
import pytest
from ase import Atoms
from tblite.ase import TBLite

from saddlepath_core.errors import ConvergenceError
from saddlepath_core.interfaces.optimizer import Start
from saddlepath_core.reaction import System
from saddlepath_registry.discovery import discover

sella = pytest.importorskip("sella")

GUESS = Atoms("CNH", [[0, 0, 0], [1.19, 0, 0], [0.4, 1.13, 0]])


@pytest.fixture
def search():
    catalogue = discover()
    optimizer = catalogue.build(catalogue.select("optimizer", "sella"))
    surface = catalogue.build(catalogue.select("potential", "xtb")).surface(System(GUESS.numbers))
    start = Start(surface.evaluate(GUESS.positions))
    return surface, lambda: optimizer.saddle(surface, start, 0.01, 50)


def test_finds_sellas_saddle_quietly(search, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    found = search[1]()
    assert capfd.readouterr() == ("", "")
    assert not list(tmp_path.iterdir())

    atoms = Atoms(GUESS, calculator=TBLite(verbosity=0))
    assert sella.Sella(atoms, internal=True, logfile=None).run(0.01, 50)
    assert found.converged
    assert found.point.energy == pytest.approx(atoms.get_potential_energy(), abs=1e-3)


def test_pays_once_for_each_structure(search, monkeypatch):
    surface, run = search
    seen, evaluate = [GUESS.positions], surface.evaluate
    monkeypatch.setattr(surface, "evaluate", lambda x: seen.append(x) or evaluate(x))
    run()
    assert len(seen) > 2
    assert not any(map(np.array_equal, seen, seen[1:]))


def test_passes_on_a_failed_scf(search, monkeypatch):
    def fail(_):
        raise ConvergenceError("no SCF")

    monkeypatch.setattr(search[0], "evaluate", fail)
    with pytest.raises(ConvergenceError, match="no SCF"):
        search[1]()
