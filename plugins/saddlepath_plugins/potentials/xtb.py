"""GFN1-xTB and GFN2-xTB through tblite."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import cache, partial
from threading import Semaphore

import numpy as np
from ase.units import kB
from tblite.exceptions import TBLiteRuntimeError
from tblite.interface import Calculator, Result
from threadpoolctl import threadpool_limits

from saddlepath_core.arrays import Array, Indices
from saddlepath_core.errors import ConvergenceError, UnsupportedError
from saddlepath_core.force_error import allowed_force_error, forces_within
from saddlepath_core.interfaces.potential import (
    Basis,
    Domain,
    ElectronicStructure,
    Item,
    Outcome,
    Point,
    Potential,
    Surface,
)
from saddlepath_core.reaction import System
from saddlepath_core.units import ANGSTROM_PER_BOHR, EV_PER_HARTREE
from saddlepath_plugins.potentials.options import ALPB_SOLVENTS, XtbOptions
from saddlepath_plugins.potentials.smearing import orbital_degeneracy, smearing_energy
from saddlepath_plugins.potentials.tuned_blas import use_tuned_blas

_MAX_CYCLES = 80  # an SCF that needs more is oscillating, and a retry is quicker
_USUAL_FORCE_ERROR = 6e-4  # eV/Å, at tblite's accuracy of 1; it grows in step with that
_LOOSEST = 20.0  # beyond it, tblite also drops integrals, and energies move by meV
_RETRY_CYCLES = 250
_RETRY_DAMPINGS = (0.4, 0.1)
# K. Smearing steadies a small gap. Taken away in big steps, it loses a radical such as OH again.
_RETRY_TEMPERATURES = (3000.0, 1500.0, 800.0, 500.0)
_THREADED_ATOMS = 25  # below it, a gradient is mostly Python, which threads cannot share
_turns = cache(Semaphore)  # jobs in threads start threads, and all must keep to the cores


class Xtb(Potential):
    domain = Domain(frozenset(range(1, 87)), charged=True, open_shell=True, solvents=ALPB_SOLVENTS)
    semiempirical, resolves_spin, forkable = True, False, True

    def __init__(self, options: XtbOptions) -> None:
        self._options = options

    def level(self, system: System) -> str:
        return self._options.level(system.solvent)

    def surface(self, system: System) -> Surface:
        return _XtbSurface(system, self._options, partial(self._cores_for, system))

    def side_by_side(
        self, system: System, job: Callable[[Item], Outcome], items: Iterable[Item]
    ) -> list[Outcome]:
        return _in_threads(self._cores_for(system), job, items)

    def _cores_for(self, system: System) -> int:
        return self.cores if len(system.numbers) >= _THREADED_ATOMS else 1

    def check(self, system: System) -> None:
        super().check(system)
        # tblite fills whatever orbitals it has and drops the other electrons without a word.
        electrons = _valence_electrons(system.numbers) - system.charge
        unpaired = _valence_unpaired(system)
        if unpaired >= system.multiplicity:
            raise UnsupportedError(
                f"{self.level(system)} knows a lanthanide only as Ln(III), with its f electrons in "
                "the core, and this singlet is not"
            )
        apart = 5.0 * np.arange(len(system.numbers))[:, None] * np.ones(3)
        orbitals = len(_calculator(system, self._options, apart).get("orbital-map"))
        if not unpaired <= electrons <= 2 * orbitals - unpaired or (electrons - unpaired) % 2:
            raise UnsupportedError(
                f"{self.level(system)} cannot hold charge {system.charge} and multiplicity "
                f"{system.multiplicity}: that is {electrons} valence electrons "
                f"in {orbitals} orbitals"
            )


def _in_threads(cores: int, job: Callable[[Item], Outcome], items: Iterable[Item]) -> list[Outcome]:
    """tblite's own threads scale badly, and round differently from run to run."""
    if cores == 1:
        return [job(item) for item in items]
    # OpenMP's limit holds for one thread alone.
    with ThreadPoolExecutor(cores, "", threadpool_limits, (1, "openmp")) as pool:
        return list(pool.map(job, items))


def _valence_electrons(numbers: Indices) -> int:
    """xTB freezes closed d shells from group 12 on, and the whole f shell."""
    first_of_block = np.array([1, 3, 11, 19, 30, 37, 48, 55, 72, 80])
    core = np.array([0, 2, 10, 18, 28, 36, 46, 54, 68, 78])
    valence = numbers - core[np.searchsorted(first_of_block, numbers, side="right") - 1]
    return int(np.where((numbers >= 57) & (numbers <= 71), 3, valence).sum())


def _valence_unpaired(system: System) -> int:
    """The multiplicity also counts a lanthanide's f electrons, which xTB keeps in the core. They
    take up as much of it as they can."""
    f_electrons = system.numbers[(system.numbers > 57) & (system.numbers < 71)] - 57
    left = system.multiplicity - 1 - int(np.minimum(f_electrons, 14 - f_electrons).sum())
    return left if left >= 0 else left % 2


def _calculator(system: System, options: XtbOptions, positions: Array) -> Calculator:
    use_tuned_blas()
    calculator = Calculator(
        options.name,
        system.numbers,
        positions / ANGSTROM_PER_BOHR,
        charge=system.charge,
        uhf=_valence_unpaired(system),
        logger=lambda _: None,  # it would print to stdout, where results go
    )
    calculator.set("verbosity", 0)
    calculator.set("max-iter", _MAX_CYCLES)
    if system.solvent:  # by default from 1 M in the gas to 1 M in solution
        calculator.add("alpb-solvation", system.solvent)
    _set_temperature(calculator, options.electronic_temperature)
    return calculator


def _set_temperature(calculator: Calculator, kelvin: float) -> None:
    calculator.set("temperature", kB * kelvin / EV_PER_HARTREE)


class _XtbSurface(Surface):
    def __init__(self, system: System, options: XtbOptions, cores: Callable[[], int]) -> None:
        """`cores` is asked each time, as more may come free."""
        super().__init__(system)
        self._options, self._cores = options, cores
        self._calculator: Calculator | None = None
        self._wavefunction = Result()

    def evaluate(self, positions: Array) -> Point:
        try:
            if self._calculator is None:
                self._calculator = _calculator(self.system, self._options, positions)
            else:
                self._calculator.update(positions / ANGSTROM_PER_BOHR)
            error = allowed_force_error() or _USUAL_FORCE_ERROR
            self._calculator.set("accuracy", min(error / _USUAL_FORCE_ERROR, _LOOSEST))
            with _turns(cores) if (cores := self._cores()) > 1 else nullcontext():
                self._calculator.singlepoint(self._wavefunction)
        except TBLiteRuntimeError:
            self._wavefunction = Result()
            self._wavefunction = self._anneal(positions)
        energy = float(self._wavefunction.get("energy")) * EV_PER_HARTREE
        gradient = self._wavefunction.get("gradient") * (EV_PER_HARTREE / ANGSTROM_PER_BOHR)
        if not np.isfinite(energy + gradient.sum()):
            self._wavefunction = Result()
            raise ConvergenceError("xTB gave no finite energy")
        return Point(positions, energy, gradient)

    def evaluate_many(self, frames: Iterable[Array]) -> list[Point]:
        """Each starts from the last wavefunction, so none depends on the count of cores."""
        if len(self.system.numbers) < _THREADED_ATOMS or self._calculator is None:
            return super().evaluate_many(frames)

        error = allowed_force_error()

        def one(positions: Array) -> Point:
            branch = _XtbSurface(self.system, self._options, self._cores)
            branch._wavefunction = Result(self._wavefunction)
            with forces_within(error):
                return branch.evaluate(positions)

        return _in_threads(self._cores(), one, frames)

    def _anneal(self, positions: Array) -> Result:
        for damping in _RETRY_DAMPINGS:
            wavefunction = Result()
            try:
                calculator = _calculator(self.system, self._options, positions)
                calculator.set("max-iter", _RETRY_CYCLES)
                calculator.set("mixer-damping", damping)
                for kelvin in (*_RETRY_TEMPERATURES, self._options.electronic_temperature):
                    _set_temperature(calculator, kelvin)
                    calculator.singlepoint(wavefunction)
            except TBLiteRuntimeError as error:
                cause = str(error)
            else:
                return wavefunction
        raise ConvergenceError(f"xTB failed, even with damping and smearing: {cause}")

    def electronic_structure(self) -> ElectronicStructure:
        occupations = np.atleast_2d(self._wavefunction.get("orbital-occupations")).sum(axis=0)
        electrons, unpaired = round(occupations.sum()), _valence_unpaired(self.system)
        by_spin = (electrons + unpaired) // 2, (electrons - unpaired) // 2
        levels = self._wavefunction.get("orbital-energies") * EV_PER_HARTREE
        assert self._calculator is not None
        shells = self._calculator.get("orbital-map")
        atoms, momenta = (self._calculator.get(key) for key in ("shell-map", "angular-momenta"))
        coefficients = self._wavefunction.get("orbital-coefficients")
        return ElectronicStructure(
            charges=self._wavefunction.get("charges"),
            orbital_energies=levels,
            occupations=occupations,
            atomic_energies=self._wavefunction.get("energies") * EV_PER_HARTREE,
            basis=Basis(coefficients, atoms[shells], momenta[shells]),
            smearing_energy=smearing_energy(levels, by_spin, self._options.electronic_temperature),
            # A singlet with a half-filled pair of orbitals is a diradical, and has one state.
            orbital_degeneracy=orbital_degeneracy(levels, by_spin) if unpaired else 1.0,
            dipole=float(np.linalg.norm(self._wavefunction.get("dipole"))) * ANGSTROM_PER_BOHR,
        )
