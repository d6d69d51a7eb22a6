"""What the driver takes from the database, and what it keeps of a job that runs out of time."""

import time
from contextlib import closing
from dataclasses import replace

import pytest

from saddlepath.config.settings import load_config
from saddlepath.execution.driver import Driver
from saddlepath.execution.pool import ForkPool
from saddlepath.execution.provenance import provenance_of
from saddlepath.execution.solver import Solver
from saddlepath.execution.worker_job import AskedSpecies
from saddlepath.execution.worker_process import ask, keep, show
from saddlepath_core.species import Species
from saddlepath_registry.database import ReactionDatabase

pytestmark = pytest.mark.filterwarnings("ignore:.*fork")


def solver(**settings):
    plain = {"potential": "xtb", "path": "linear", "corrector": "none"}
    return Solver(load_config(None, [plain, settings]))


@pytest.fixture
def database(tmp_path):
    with ReactionDatabase(tmp_path / "a.db", create=True) as database:
        yield database


def run(driver, job, *reactions):
    with closing(ForkPool(lambda: job)) as pool:
        return [outcome for _, outcome in driver.run_batch(reactions, pool)]


def test_a_new_option_at_its_default_recomputes_nothing(database, make_result):
    result, now = make_result(), provenance_of(solver())
    older = dict(now.config["thermochemistry"])
    del older["temperature"]
    database.add(result, replace(now, config={**now.config, "thermochemistry": older}))
    for temperature, reused in ((298.15, True), (400, False)):
        driver = Driver(solver(thermochemistry={"temperature": temperature}), database)
        assert run(driver, lambda _: result, result.reaction)[0].reused == reused


def test_a_run_from_before_a_fix_is_computed_again(database, make_result):
    result, now = make_result(), provenance_of(solver())
    database.add(result, replace(now, revision=now.revision - 1))
    assert not run(Driver(solver(), database), lambda _: result, result.reaction)[0].reused
    assert (len(database), database.outdated()) == (2, 1)


def test_a_new_column_in_the_table_is_stored_without_computing(database, make_result):
    result = make_result()
    database.add(result, provenance_of(solver()))
    again = replace(result.reaction, properties={"σp": "0.78"})
    assert run(Driver(solver(), database), None, again)[0].reused
    assert database.get(1).reaction.properties == {"σp": "0.78"}


def test_workers_share_the_species_of_the_database(database, make_result):
    ion, _ = make_result().reactant_molecules

    def job(reaction):
        store = AskedSpecies(ask)
        if not (known := store.get("[C-]#N", "xTB")):
            store.put(Species("[C-]#N", "xTB", ion.system, (ion.minimum,)))
        return replace(make_result(reaction.name), reason=str(known and known.system.charge))

    for name, found in (("first", "None"), ("second", "-1")):
        (outcome,) = run(Driver(solver(), database), job, make_result(name).reaction)
        assert outcome.run.reason == found


def test_a_time_limit_keeps_the_best_until_there_is_more_time(database, make_result):
    def job(reaction):
        keep(make_result(barrier_kcal=30))
        keep(make_result(barrier_kcal=25))
        show("conformers")
        time.sleep(600)

    reaction, seen = make_result().reaction, []
    driver = Driver(solver(time_limit=2.5), database, watch=lambda _, now: seen.append(now.stage))
    ((cut, _),) = run(driver, job, reaction)
    assert (cut.status, cut.barrier_kcal, seen) == ("verified", pytest.approx(25), ["conformers"])
    assert "a lower TS may exist" in cut.notes[0]
    assert run(Driver(solver(time_limit=2.5), database), None, reaction)[0].reused
    ((whole, _),) = run(Driver(solver(), database), lambda _: make_result(), reaction)
    assert (whole.barrier_kcal, whole.timeout, len(database)) == (pytest.approx(20), None, 1)
