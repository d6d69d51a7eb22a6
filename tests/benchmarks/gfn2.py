"""GFN2-xTB straight from tblite, for the judge and the peers. Units are Å and eV."""

import numpy as np
from ase.calculators.calculator import Calculator as AseCalculator
from ase.units import Bohr, Hartree, kB
from tblite.exceptions import TBLiteRuntimeError
from tblite.interface import Calculator, Result

ANNEALING = (
    4000.0,
    1000.0,
    300.0,
)  # K; smearing steadies a diradical. The last is tblite's default


class ScfError(RuntimeError):
    pass


class Gfn2:
    """Called with positions, gives energy and gradient. Each call starts from the last one."""

    def __init__(self, numbers, charge, multiplicity, accuracy=1.0):
        self.numbers = np.asarray(numbers)
        self._state = {"charge": charge, "uhf": multiplicity - 1}
        self._accuracy = accuracy
        self._calculator = None
        self.wavefunction = Result()

    def __call__(self, positions):
        bohr = np.reshape(positions, (-1, 3)) / Bohr
        try:
            if self._calculator is None:
                self._calculator = self._build(bohr)
            self._calculator.update(bohr)
            self._calculator.singlepoint(self.wavefunction)
        except TBLiteRuntimeError:
            self._retry_damped(bohr)
        gradient = self.wavefunction.get("gradient") * (Hartree / Bohr)
        return float(self.wavefunction.get("energy")) * Hartree, gradient

    def bond_orders(self, positions):
        """Wiberg's, as (atoms, atoms)."""
        self(positions)
        orders = self.wavefunction.get("bond-orders")
        return orders if orders.ndim == 2 else orders[..., 0]

    def _build(self, bohr):
        calculator = Calculator(
            "GFN2-xTB", self.numbers, bohr, logger=lambda _: None, **self._state
        )
        calculator.set("verbosity", 0)
        calculator.set("accuracy", self._accuracy)
        return calculator

    def _retry_damped(self, bohr):
        self.wavefunction = Result()
        try:
            calculator = self._build(bohr)
            calculator.set("mixer-damping", 0.1)
            calculator.set("max-iter", 500)
            for kelvin in ANNEALING:
                calculator.set("temperature", kB * kelvin / Hartree)
                calculator.singlepoint(self.wavefunction)
        except TBLiteRuntimeError as error:
            self.wavefunction = Result()
            raise ScfError(str(error)) from None


class Gfn2Calculator(AseCalculator):
    """The same for ASE. One call gives both energy and forces, so nothing is paid for twice."""

    implemented_properties = ("energy", "forces")

    def __init__(self, numbers, charge, multiplicity):
        super().__init__()
        self._surface = Gfn2(numbers, charge, multiplicity)

    def calculate(self, atoms=None, properties=None, system_changes=None):
        super().calculate(atoms)
        energy, gradient = self._surface(self.atoms.positions)
        self.results = {"energy": energy, "forces": -gradient}


def max_force(gradient):
    return float(np.linalg.norm(np.reshape(gradient, (-1, 3)), axis=1).max())
