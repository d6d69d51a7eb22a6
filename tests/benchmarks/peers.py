"""The tools that a chemist would pick instead, each with its authors' default settings.

Each gives a guess, which Sella turns into a saddle. They import late: any may be missing.
"""

import tempfile
from contextlib import chdir
from importlib.util import find_spec

import numpy as np
from ase import Atoms

from .gfn2 import Gfn2, Gfn2Calculator, ScfError
from .identity import superpose
from .judge import MAX_FORCE

GEODESIC_IMAGES = 17
SELLA_STEPS = 200
NEB_MOVING_IMAGES = 9
NEB_STEPS = 100  # before the climb, and again with it


def geodesic_frames(case):
    """What the `geodesic_interpolate` command does."""
    from geodesic_interpolate.geodesic import Geodesic
    from geodesic_interpolate.interpolation import redistribute

    np.random.seed(0)
    symbols = Atoms(case.numbers).get_chemical_symbols()
    raw = redistribute(symbols, [case.reactant, case.product], GEODESIC_IMAGES, tol=1e-2)
    smoother = Geodesic(symbols, raw, 1.7, threshold=3, friction=1e-2)
    if len(symbols) > 35:
        smoother.sweep(tol=2e-3, max_iter=15, micro_iter=20)
    else:
        smoother.smooth(tol=2e-3, max_iter=15)
    return np.array(smoother.path)


def _geodesic(case):
    surface = Gfn2(*case.system)

    def energy(frame):
        try:
            return surface(frame)[0]
        except ScfError:
            return -np.inf

    return max(geodesic_frames(case)[1:-1], key=energy)


def _max_flux(case):
    from dmf import DirectMaxFlux, interpolate_fbenm

    ends = _ends(case)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):  # it writes logs
        start = interpolate_fbenm(ends, correlated=True)
        path = DirectMaxFlux(ends, coefs=start.coefs.copy(), nmove=3, update_teval=True)
        for image in path.images:
            image.calc = Gfn2Calculator(*case.system)
        path.solve(tol="middle")
    return path.history.images_tmax[-1].positions


def _freezing_string(case):
    from mlfsm.cos import FreezingString
    from mlfsm.opt import CartesianOptimizer

    string = FreezingString(*_ends(case), nnodes_min=18, interp_method="ric", ninterp=50)
    optimizer = CartesianOptimizer(Gfn2Calculator(*case.system), "L-BFGS-B", 2, 3, 0.05)
    while string.growing:
        string.grow()
        string.optimize(optimizer)
    nodes = string.r_string + string.p_string
    return nodes[np.nanargmax(np.array(string.r_energy + string.p_energy, float))].positions


def _neb(case):
    from ase.mep import NEB
    from ase.optimize import FIRE

    reactant, product = _ends(case)
    images = [reactant.copy() for _ in range(NEB_MOVING_IMAGES + 1)] + [product]
    band = NEB(images, method="improvedtangent", remove_rotation_and_translation=True)
    band.interpolate("idpp")
    for image in images:
        image.calc = Gfn2Calculator(*case.system)
    FIRE(band, logfile=None).run(fmax=0.5, steps=NEB_STEPS)
    band.climb = True
    FIRE(band, logfile=None).run(fmax=0.2, steps=NEB_STEPS)
    return max(images[1:-1], key=Atoms.get_potential_energy).positions


def _ends(case):
    product = superpose(case.product, case.reactant)
    return [Atoms(case.numbers, x) for x in (case.reactant, product)]


MAIN_PEER = "geodesic+sella"
# name: (its guess, the modules that it needs)
PEERS = {
    MAIN_PEER: (_geodesic, ("sella", "geodesic_interpolate")),
    "dmf+sella": (_max_flux, ("sella", "dmf", "cyipopt")),
    "fsm+sella": (_freezing_string, ("sella", "mlfsm")),
    "neb+sella": (_neb, ("sella",)),
}


def missing_modules(peer):
    return [module for module in PEERS[peer][1] if find_spec(module) is None]


def guess(peer, case):
    return PEERS[peer][0](case)


def sella_saddle(system, guess):
    """The saddle's positions, or None if Sella did not converge."""
    from sella import Sella

    atoms = Atoms(system[0], guess, calculator=Gfn2Calculator(*system))
    converged = Sella(atoms, internal=True, logfile=None).run(MAX_FORCE, SELLA_STEPS)
    return atoms.positions if converged else None


def ase_wavenumbers(system, positions):
    """All 3N of ASE's, ascending, in cm⁻¹. An imaginary one is negative."""
    from ase.vibrations import Vibrations

    atoms = Atoms(system[0], positions, calculator=Gfn2Calculator(*system))
    with tempfile.TemporaryDirectory() as folder:
        vibrations = Vibrations(atoms, name=f"{folder}/vib")
        vibrations.run()
        frequencies = vibrations.get_frequencies()
    return np.sort(frequencies.real - np.abs(frequencies.imag))


def sella_irc_ends(system, saddle):
    """Both ends of Sella's IRC, relaxed by ASE's BFGS."""
    from ase.optimize import BFGS
    from sella import IRC

    atoms = Atoms(system[0], saddle, calculator=Gfn2Calculator(*system))
    irc = IRC(atoms, logfile=None, keep_going=True)
    ends = []
    for direction in ("forward", "reverse"):
        irc.run(fmax=0.05, steps=300, direction=direction)
        end = Atoms(system[0], atoms.positions, calculator=Gfn2Calculator(*system))
        BFGS(end, logfile=None).run(MAX_FORCE, 300)
        ends.append(end.positions)
    return ends
