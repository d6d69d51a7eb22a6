from dataclasses import replace

import pytest

from saddlepath import ReactionDatabase, Result, find_ts
from saddlepath.api import refine

HOSTILE = (
    """</script><script>window.broken = 1</script><!--<script> <img src=x> "a" 'b' &amp; $x$"""
)


@pytest.fixture(scope="session")
def hostile():
    return HOSTILE


@pytest.fixture(scope="session")
def stored(tmp_path_factory, examples, make_chain):
    """A database with every status, and its runs by name. All but three are real calculations."""
    path = tmp_path_factory.mktemp("report") / "reactions.db"
    with ReactionDatabase(path, create=True) as db:
        claisen = find_ts(
            examples / "reactant.xyz", examples / "product.xyz", name="claisen", db=db
        )
        hcn = find_ts("C#N>>[C-]#[NH+]", name="hcn", corrector="none", db=db)
        gfn1 = {"potential": {"method": "gfn1"}, "db": db}
        chain = replace(make_chain(0, 10, -20, 5, -30), presearch_level=None)  # as its provenance
        doubtful = replace(
            claisen,
            reaction=replace(claisen.reaction, name=HOSTILE, notes=(HOSTILE,)),
            status="unverified",
            reason=HOSTILE,
            saddle=replace(claisen.saddle, diradical=True),
            thermochemistry=None,
            corrected=None,
        )
        unread = replace(hcn.reaction, name="unbuilt")
        runs = {
            "claisen": claisen,
            "hcn": hcn,
            "single points": refine(claisen, single_points=True, **gfn1),
            "refined": refine(hcn, **gfn1),
            "barrierless": find_ts("[CH3].[CH3]>>CC", name="ethane", db=db),
            "unverified": db.add(doubtful, claisen.provenance),
            "multistep": db.add(chain, claisen.provenance),
            "failed": db.add(Result(unread, "failed", "no", "GFN2-xTB"), hcn.provenance),
        }
        yield db, runs


@pytest.fixture(scope="session")
def database(stored):
    return stored[0]


@pytest.fixture(scope="session")
def runs(stored):
    return stored[1]
