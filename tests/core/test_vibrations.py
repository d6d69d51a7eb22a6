import numpy as np
import pytest
from ase.build import molecule
from ase.optimize import BFGS
from ase.vibrations import Vibrations
from tblite.ase import TBLite

from saddlepath_core.reaction import System
from saddlepath_core.vibrations import measure_vibrations
from saddlepath_registry.discovery import discover


@pytest.mark.parametrize(("name", "imaginary"), [("HCN", 0), ("CH3OH", 0), ("planar NH3", 1)])
def test_wavenumbers_agree_with_ases_central_differences(name, imaginary, tmp_path):
    atoms = molecule(name.split()[-1])
    if imaginary:
        atoms.positions[:, 2] = 0
    atoms.calc = TBLite(verbosity=0, accuracy=0.01)
    BFGS(atoms, logfile=None).run(fmax=1e-3)
    reference = Vibrations(atoms, name=tmp_path / "vibrations", delta=0.005)
    reference.run()
    expected = reference.get_frequencies()
    expected = np.sort((expected.real - expected.imag)[np.abs(expected) > 100])

    surface = discover().build(discover().select("potential", "xtb")).surface(System(atoms.numbers))
    vibrations = measure_vibrations(surface, surface.evaluate(atoms.positions))
    assert vibrations.wavenumbers == pytest.approx(expected, rel=0.01, abs=5)
    assert vibrations.imaginary == imaginary
