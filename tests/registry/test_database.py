import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import fields, is_dataclass, replace
from pathlib import Path

import numpy as np
import pytest
from alembic.script import ScriptDirectory
from sqlalchemy import create_engine

from saddlepath_core.errors import InputError, SaddlepathError
from saddlepath_core.reaction import Fragment
from saddlepath_core.result import Result
from saddlepath_registry.database import Provenance, ReactionDatabase, connection, records
from saddlepath_registry.database.schema import REVISIONS

ORIGIN = Provenance({"potential": {"name": "xtb"}}, {"path": "abc"}, {"saddlepath": "0.1.0"})


@pytest.fixture
def path(tmp_path):
    return tmp_path / "odd ?name%20#.db"


@pytest.fixture
def database(path):
    with ReactionDatabase(path, create=True) as database:
        yield database


def sql(path, statement):
    with closing(sqlite3.connect(path)) as plain, plain:
        return plain.execute(statement).fetchall()


def assert_same(stored, original):
    if is_dataclass(original):
        for field in fields(original):
            assert_same(getattr(stored, field.name), getattr(original, field.name))
    elif isinstance(original, tuple):
        assert isinstance(stored, tuple)
        for pair in zip(stored, original, strict=True):
            assert_same(*pair)
    elif isinstance(original, np.ndarray):
        np.testing.assert_array_equal(stored, original, strict=True)
    else:
        assert stored == original


def test_a_result_comes_back_whole(database, path, make_result):
    result = make_result(diradical=True)
    result = replace(result, path=result.irc.reversed(), steps=(make_result("step"),))
    stated = Fragment((1, 2), -1, 1), Fragment((0, 3), 0)
    extras = {"smiles": "C>>C", "fragments": (stated, ()), "guess": result.saddle.positions}
    result = replace(result, reaction=replace(result.reaction, **extras))
    for part in (result, result.reaction, result.reaction.system, result.saddle):
        for field in fields(part):  # so that a new field cannot be left out of the schema
            unset = getattr(part, field.name) is field.default
            assert not unset or field.name == "other_mappings", field.name  # only in the key
    run_id = database.add(result, ORIGIN).id
    with ReactionDatabase(path) as reopened:
        run = reopened.get(run_id)
    assert_same(run, result)
    assert run.provenance == ORIGIN


def test_steps_are_stored_with_their_reaction_and_not_listed(database, path, make_chain):
    chain = make_chain(0, 10, -20, 5, -30)
    run = database.add(chain, ORIGIN)
    assert_same(run, chain)
    (row,) = database.rows("steps=2, barrier>24.9, barrier<25.1")
    assert (row.id, len(database), len(database.rows())) == (run.id, 1, 1)
    assert database.get(run.steps[1].id).barrier_kcal == pytest.approx(25)
    assert database.lookup(chain.steps[0].reaction, ORIGIN) is None
    assert sql(path, "select step from runs order by id") == [(None,), (1,), (2,)]


def test_a_failure_comes_back_whole(database, make_result):
    result = Result(make_result().reaction, "failed", "no SCF", "GFN2-xTB")
    assert_same(database.add(result, ORIGIN), result)


def test_a_run_is_keyed_by_input_config_and_weights(database, path, make_result):
    result = make_result()
    first = database.add(result, ORIGIN)
    assert database.add(result, replace(ORIGIN, versions={})).id == first.id
    assert database.lookup(result.reaction, ORIGIN).id == first.id
    reaction = result.reaction
    for other, origin in [
        (reaction, replace(ORIGIN, config={"potential": {"name": "pyscf"}})),
        (reaction, replace(ORIGIN, weights={"path": "abd"})),
        (replace(reaction, product=reaction.product + 1e-6), ORIGIN),
        (replace(reaction, system=replace(reaction.system, multiplicity=4)), ORIGIN),
    ]:
        assert database.lookup(other, origin) is None
        database.add(replace(result, reaction=other), origin)
    assert len(database) == 5
    assert sql(path, "SELECT count(*) FROM reactions") == [(3,)]


def test_only_a_run_without_an_answer_is_replaced(database, path, make_result):
    first = database.add(make_result(status="unverified"), ORIGIN)
    second = database.add(make_result(), ORIGIN)
    third = database.add(make_result(status="failed"), ORIGIN)
    assert first.id < second.id == third.id
    assert [run.status for run in database.query()] == ["verified"]
    assert sql(path, "SELECT count(*) FROM hessians") == [(7,)]


def test_an_interrupted_write_leaves_nothing(database, path, make_result, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(records, "_write_parts", interrupt)
    with pytest.raises(KeyboardInterrupt):
        database.add(make_result(), ORIGIN)
    assert len(database) == 0
    assert sql(path, "SELECT * FROM reactions") == []


def test_several_writers_create_and_fill_one_file(path, make_result):
    def write(writer):
        with ReactionDatabase(path, create=True) as database:
            for name in (f"own {writer}", "shared"):
                database.add(make_result(name), ORIGIN)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
    assert sql(path, "SELECT count(*) FROM runs") == [(5,)]
    assert sql(path, "PRAGMA journal_mode") == [("delete",)]


def test_the_migrations_build_the_schema_of_a_new_database(database, path, tmp_path):
    def schema(file):
        tables = sql(file, "SELECT name, sql FROM sqlite_master WHERE tbl_name NOT LIKE '%version'")
        return {name: sorted(s.strip(", \t") for s in str(t).splitlines()) for name, t in tables}

    engine = create_engine(f"sqlite:///{tmp_path / 'migrated.db'}")
    with engine.begin() as open_connection:
        connection.upgrade(open_connection)
    engine.dispose()
    assert schema(tmp_path / "migrated.db") == schema(path)
    with ReactionDatabase(tmp_path / "migrated.db") as migrated:
        assert len(migrated) == 0
    scripts = ScriptDirectory(Path(connection.__file__).with_name("migrations")).walk_revisions()
    assert tuple(script.revision for script in scripts)[::-1] == REVISIONS


def test_a_current_database_needs_no_alembic(path):
    code = (
        "import sys, saddlepath\n"
        "for create in (True, False): saddlepath.ReactionDatabase(sys.argv[1], create=create)\n"
        "sys.exit('alembic' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code, path]).returncode == 0


def newer(path):
    ReactionDatabase(path, create=True).close()
    sql(path, "UPDATE saddlepath_version SET version_num = '9999'")


@pytest.mark.parametrize("create", [True, False])
@pytest.mark.parametrize(
    ("prepare", "message"),
    [
        (newer, "newer saddlepath"),
        (lambda path: sql(path, "CREATE TABLE systems (id)"), "not a saddlepath database"),
        (lambda path: path.write_text("\n"), "not a saddlepath database"),
        (lambda path: path.write_text("my notes\n" * 500), "not a database"),
    ],
)
def test_other_files_are_refused_untouched(path, prepare, message, create):
    prepare(path)
    before = path.read_bytes()
    with pytest.raises(InputError, match=message):
        ReactionDatabase(path, create=create)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_reading_creates_nothing(path):
    with pytest.raises(InputError, match="no such database"):
        ReactionDatabase(path)
    with pytest.raises(InputError, match="cannot write here"):
        ReactionDatabase(path / "below.db", create=True)
    assert not path.exists()


def test_damage_gets_a_message(database, path):
    sql(path, "DROP TABLE runs")
    with pytest.raises(SaddlepathError, match="cannot read it"):
        database.query()
