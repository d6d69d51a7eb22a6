"""The built-in plugins pass the kit, and the kit fails plugins that are wrong."""

from dataclasses import replace

import pytest

from saddlepath_core import testing
from saddlepath_core.testing.samples import hydrogen_shift
from saddlepath_core.units import ANGSTROM_PER_BOHR
from saddlepath_registry.discovery import discover


def build(kind, name, **options):
    return discover().build(discover().select(kind, name, options))


class TestXtb(testing.PotentialContract):
    @pytest.fixture(params=["gfn1", "gfn2"])
    def plugin(self, request):
        return build("potential", "xtb", method=request.param)


class TestInterpolators(testing.InterpolatorContract):
    @pytest.fixture(params=["linear", "idpp", "geodesic"])
    def plugin(self, request):
        return build("path", request.param)


class TestOptimizers(testing.OptimizerContract):
    @pytest.fixture(params=["internal", "sella"])
    def plugin(self, request):
        if request.param == "sella":
            pytest.importorskip("sella")
        return build("optimizer", request.param)


def test_the_kit_catches_a_gradient_in_the_wrong_unit():
    xtb, reaction = build("potential", "xtb"), hydrogen_shift()
    point = xtb.surface(reaction.system).evaluate(reaction.reactant)
    wrong = replace(point, gradient=point.gradient * ANGSTROM_PER_BOHR)
    with pytest.raises(AssertionError):
        TestXtb().test_gradient_is_the_slope_of_the_energy(xtb, reaction.system, wrong)


def test_the_kit_catches_a_potential_that_ignores_spin(monkeypatch):
    xtb, reaction = build("potential", "xtb"), hydrogen_shift()
    singlet = xtb.surface(reaction.system)
    monkeypatch.setattr(xtb, "surface", lambda _: singlet)
    point = singlet.evaluate(reaction.reactant)
    with pytest.raises(AssertionError, match="multiplicity is ignored"):
        TestXtb().test_uses_or_refuses_charge_and_spin(xtb, reaction.system, point, "multiplicity")
