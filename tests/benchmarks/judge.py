"""Whether a saddle is the intended transition state on GFN2-xTB. It shares no code with saddlepath.

Stereochemistry is the chemist's: a CH₂ group is no stereocentre and an amine inverts freely, but
an enantiomer is another product.
"""

from dataclasses import dataclass

import numpy as np
from ase import units
from tblite.interface import Result

from . import identity
from .descent import irc, normal_modes, relax, root_masses
from .gfn2 import Gfn2, ScfError, max_force

MAX_FORCE = 0.02  # eV/Å
FORCE_NOISE = 2e-4  # eV/Å; two converged SCFs at one geometry differ by this much
NOISE_WAVENUMBER = 30.0  # cm⁻¹
FORWARD_STEP = 0.002  # Å; anharmonicity and SCF noise are about equal here
CENTRAL_STEP = 0.01  # Å
SOFT_WAVENUMBER = 150.0  # cm⁻¹; forward differences cannot move a stiffer mode across zero
HESSIAN_ACCURACY = 0.1  # tblite's scale; at 1, SCF noise moves soft modes by several cm⁻¹
# (IRC error per step in amu^½ Å, force on the ends in eV/Å). A rejection must survive the second.
CARE = ((0.02, 5e-3), (0.005, 1e-3))
# Two saddles are one if no atom lies further apart than this, and their energies agree.
SAME_POSITION = 0.1  # Å; a twentieth of a turn of a methyl group is three times as much
SAME_ENERGY = 2e-3  # eV
WAVENUMBER = np.sqrt(units._e / units._amu) * 1e10 / (2 * np.pi * units._c * 100)

INTENDED = "intended"
NOT_STATIONARY = "not stationary"
NO_IMAGINARY_MODE = "no imaginary mode"
SEVERAL_IMAGINARY_MODES = "several imaginary modes"
OTHER_BONDS = "other bonds"
OTHER_STEREOCHEMISTRY = "right bonds but other stereochemistry"
OTHER_CONFORMERS = "right bonds but other conformers"
SCF_FAILURE = "the SCF failed"


@dataclass(frozen=True)
class Verdict:
    reason: str
    wavenumbers: tuple[float, ...] = ()
    """The lowest two, in cm⁻¹. An imaginary one is negative."""

    @property
    def intended(self):
        return self.reason == INTENDED

    @property
    def right_bonds(self):
        """The weaker test by which the peers' published rates are counted."""
        return self.reason in (INTENDED, OTHER_STEREOCHEMISTRY, OTHER_CONFORMERS)


def judge(numbers, charge, multiplicity, reactant, product, saddle):
    """Positions are (atoms, 3) in Å, in any orientation; both endpoints are in one atom order."""
    system = (np.asarray(numbers), charge, multiplicity)
    try:
        return _judge(system, *(np.array(x, dtype=float) for x in (reactant, product, saddle)))
    except ScfError:
        return Verdict(SCF_FAILURE)


def recall(numbers, charge, multiplicity, saddle, known):
    """The reason given for the same saddle in `known`, pairs of positions and reason; or None."""
    saddle = np.array(saddle)
    for positions, reason in known:
        positions = np.array(positions)
        gaps = np.linalg.norm(identity.superpose(saddle, positions) - positions, axis=1)
        if gaps.max() < SAME_POSITION and reason not in (NOT_STATIONARY, SCF_FAILURE):
            surface = Gfn2(numbers, charge, multiplicity, accuracy=HESSIAN_ACCURACY)
            try:
                energy, gradient = surface(saddle)
                other, _ = Gfn2(numbers, charge, multiplicity)(positions)
            except ScfError:
                return None
            if is_stationary(gradient) and abs(energy - other) < SAME_ENERGY:
                return reason
    return None


def is_stationary(gradient):
    return max_force(gradient) < MAX_FORCE + FORCE_NOISE


def _judge(system, reactant, product, saddle):
    tight = Gfn2(*system, accuracy=HESSIAN_ACCURACY)
    _, gradient = tight(saddle)
    if not is_stationary(gradient):
        return Verdict(NOT_STATIONARY)

    at_saddle = Result(tight.wavefunction)
    hessian = _weighted_hessian(tight, saddle, gradient)
    curvatures, _ = normal_modes(system[0], saddle, hessian)
    wavenumbers = np.sign(curvatures) * np.sqrt(np.abs(curvatures)) * WAVENUMBER
    lowest = tuple(wavenumbers[:2].round(1).tolist())
    imaginary = np.count_nonzero(wavenumbers < -NOISE_WAVENUMBER)
    if imaginary != 1:
        return Verdict(SEVERAL_IMAGINARY_MODES if imaginary else NO_IMAGINARY_MODE, lowest)

    for tolerance, force in CARE:
        ends = []
        for sign in (-1, 1):
            surface = Gfn2(*system)
            surface.wavefunction = Result(at_saddle)
            valley = irc(surface, saddle, gradient, hessian, sign, tolerance)
            ends.append(relax(surface, valley, force)[0])
        reason = compare_ends(system, (reactant, product), ends)
        if reason == INTENDED:
            break
    return Verdict(reason, lowest)


def _weighted_hessian(surface, positions, gradient):
    """Forward differences, then central ones along the soft modes, whose signs are in doubt.

    Each SCF starts from the wavefunction that `surface` holds now.
    """
    centre, roots = surface.wavefunction, root_masses(surface.numbers)

    def slope(shift):
        surface.wavefunction = Result(centre)
        return surface(positions.ravel() + shift)[1].ravel()

    rows = np.array([slope(shift) for shift in FORWARD_STEP * np.eye(positions.size)])
    rows = (rows - gradient.ravel()) / FORWARD_STEP
    hessian = (rows + rows.T) / (2 * np.outer(roots, roots))

    curvatures, modes = normal_modes(surface.numbers, positions, hessian)
    for mode in modes.T[np.abs(curvatures) < (SOFT_WAVENUMBER / WAVENUMBER) ** 2]:
        length = CENTRAL_STEP / np.linalg.norm(mode / roots)
        shift = length * mode / roots
        missed = (slope(shift) - slope(-shift)) / (2 * length * roots) - hessian @ mode
        missed -= mode * (mode @ missed) / 2
        hessian += np.outer(missed, mode) + np.outer(mode, missed)
    return hessian


def compare_ends(system, wanted, ends):
    """The reason for a verdict on two relaxed IRC ends, which may come in either order."""
    numbers = system[0]
    pairs = [pair for pair in (ends, ends[::-1]) if identity.same_bonds(numbers, wanted, pair)]
    if not pairs:
        return OTHER_BONDS

    if np.array_equal(*(identity.bonds(numbers, x) for x in wanted)):
        minima = [relax(Gfn2(*system), x, CARE[-1][1])[0] for x in wanted]
        same = any(identity.same_geometries(numbers, minima, pair) for pair in pairs)
        return INTENDED if same else OTHER_CONFORMERS

    def same_isomer(first, second):
        orders = (Gfn2(*system).bond_orders(x) for x in (first, second))
        return identity.same_stereoisomer(numbers, first, second, *orders)

    same = any(all(map(same_isomer, wanted, pair)) for pair in pairs)
    return INTENDED if same else OTHER_STEREOCHEMISTRY
