import numpy as np
import pytest
from ase import Atoms
from threadpoolctl import threadpool_info, threadpool_limits

import saddlepath
from saddlepath.workflow import solve
from saddlepath_core.geometry.alignment import rmsd


@pytest.fixture
def ends():
    return (
        Atoms("HCN", [[0, 0, -1.06], [0, 0, 0], [0, 0, 1.14]]),
        Atoms("HCN", [[0, 0, 2.16], [0, 0, 0], [0, 0, 1.16]]),
    )


def test_find_ts_takes_and_returns_atoms(ends, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = [atoms.copy() for atoms in ends]
    result = saddlepath.find_ts(*ends, config={"path": "idpp"}, potential={"method": "gfn1"})
    assert (result.status, result.level) == ("verified", "GFN1-xTB")
    assert 50 < result.ts.get_angle(0, 1, 2) < 100  # the hydrogen bridges C and N
    assert list(ends) == before
    assert not list(tmp_path.iterdir())


def test_find_ts_stores_in_a_file_or_an_open_database(ends, tmp_path):
    first = saddlepath.find_ts(*ends, name="hcn", db=tmp_path / "r.db")
    with saddlepath.ReactionDatabase(tmp_path / "r.db") as database:
        assert saddlepath.find_ts(*ends, name="hcn", db=database).id == first.id
        (stored,) = database.query("name=hcn, status=verified")
    assert stored.ts == first.ts


def test_find_ts_uses_one_thread_and_gives_the_others_back(ends, monkeypatch):
    def threads():
        return {library["num_threads"] for library in threadpool_info()}

    def spy(*arguments):
        seen.append(threads())
        return original(*arguments)

    seen, original = [], solve.solve
    monkeypatch.setattr(solve, "solve", spy)
    with threadpool_limits(2):
        before = threads()
        saddlepath.find_ts(*ends)
        assert (seen, threads()) == ([{1}], before)


def test_predict_path(ends):
    images = saddlepath.predict_path(*ends, images=3, path="geodesic")
    assert [image.info["t"] for image in images] == [0, 0.5, 1]
    np.testing.assert_allclose(images[0].positions, ends[0].positions, atol=1e-5)
    assert rmsd(images[2].positions, ends[1].positions) < 1e-5
    assert images[1].get_angle(0, 1, 2) < 120


@pytest.mark.parametrize("function", [saddlepath.find_ts, saddlepath.predict_path])
def test_bad_arguments(ends, examples, function):
    with pytest.raises(saddlepath.InputError, match="unknown config key 'multiplicty'"):
        function(*ends, multiplicty=1)
    with pytest.raises(saddlepath.InputError, match="product: expected Atoms, .* got ndarray"):
        function(ends[0], ends[1].positions)
    with pytest.raises(saddlepath.InputError, match="several structures"):
        function(examples / "batch.extxyz", ends[1])
    with pytest.raises(saddlepath.InputError, match="whole number"):
        function(*ends, charge=0.5)
