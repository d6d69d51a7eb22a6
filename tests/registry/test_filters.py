from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from saddlepath_core.errors import InputError
from saddlepath_registry.database import Provenance, ReactionDatabase
from saddlepath_registry.database.filters import FIELDS

HOSTILE = "a'; DROP TABLE runs; --"


@pytest.fixture(scope="module")
def database(tmp_path_factory, make_result):
    results = [
        make_result("high", 50.0),
        make_result("low", 10.0, diradical=True),
        make_result("100%, unsure", 5.0, "unverified"),
        make_result(HOSTILE, 30.5),
    ]
    with ReactionDatabase(tmp_path_factory.mktemp("db") / "r.db", create=True) as database:
        for result in results:
            database.add(result, Provenance({}, {}, {}))
        yield database


@pytest.mark.parametrize(
    ("where", "ids"),
    [
        ("", [1, 2, 3, 4]),
        ("status=verified, barrier<30", [2]),
        ("barrier<30", [2]),  # an unverified saddle is no barrier
        (" Barrier_kcal >= 3e1 AND barrier < 40 ,", [4]),
        ("status!=Verified", [3]),
        ("reverse_barrier>60", [1]),
        ("separated_barrier<8", [2]),
        ("reaction_energy<-11, reaction_energy>-12, imaginary>1234", [1, 2, 4]),
        ("formula=HOCN, charge=-1, multiplicity=2, atoms=4, level~gfn2, id<3", [1, 2]),
        ("formula=HCN", []),
        ("diradical=true", [2]),
        ("name='100%, unsure'", [3]),
        ("name~%", [3]),
        ("name~_", []),
        (f'name="{HOSTILE}"', [4]),
        ("name=\"x' OR '1'='1\"", []),
    ],
)
def test_filters(database, where, ids):
    assert [run.id for run in database.query(where)] == ids


def test_sort_puts_missing_values_last(database):
    assert [row.id for row in database.rows(sort="barrier")] == [2, 4, 1, 3]
    assert [row.id for row in database.rows(sort="-barrier", limit=2)] == [1, 4]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"where": "barier<30"}, "Did you mean 'barrier'"),
        ({"where": "status=verfied"}, "Did you mean 'verified'"),
        ({"where": "barrier<30kcal"}, "plain number"),
        ({"where": "barrier<nan"}, "plain number"),
        ({"where": "barrier<30,5"}, "cannot read the filter"),
        ({"where": "barrier<30 or id=1"}, "cannot read the filter"),
        ({"where": "name<b"}, "not with <"),
        ({"where": "formula=Xx2"}, "not a formula"),
        ({"where": "id>0," * 1000}, "at most"),
        ({"sort": "id; DROP TABLE runs"}, "unknown field"),
        ({"limit": -1}, "count of runs"),
    ],
)
def test_mistakes_are_named(database, arguments, message):
    with pytest.raises(InputError, match=message):
        database.rows(**arguments)


@given(st.sampled_from([*FIELDS, ""]), st.sampled_from(["=", "<", "~", "!=", ""]), st.text())
def test_any_filter_gives_rows_or_a_message(database, field, symbol, value):
    with suppress(InputError):
        database.rows(field + symbol + value)
    assert len(database) == 4
