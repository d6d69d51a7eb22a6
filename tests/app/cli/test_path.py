import shutil
from pathlib import Path

import ase.io
import numpy as np

from saddlepath_core.geometry.alignment import rmsd


def test_a_path_runs_from_the_reactant_to_the_product(cli, examples):
    ends = examples / "reactant.xyz", examples / "product.xyz"
    assert cli("path", *ends, "--images", 5, "-o", "path.extxyz").exit_code == 0
    images = ase.io.read("path.extxyz", ":")
    assert [image.info["t"] for image in images] == [0, 0.25, 0.5, 0.75, 1]
    assert {image.info["reaction"] for image in images} == {"reactant_to_product"}
    np.testing.assert_allclose(images[0].positions, ase.io.read(ends[0]).positions, atol=1e-5)
    assert rmsd(images[-1].positions, ase.io.read(ends[1]).positions) < 1e-5
    assert [path.name for path in Path().iterdir()] == ["path.extxyz"]


def test_a_batch_goes_on_past_a_bad_reaction(cli, examples):
    Path("bad.xyz").write_text("1\nreaction=lonely role=product\nH 0 0 0\n")
    result = cli("path", "bad.xyz", examples / "batch.extxyz", "--images", 3, "--set", "path=idpp")
    assert result.exit_code == 1
    assert "Skipped lonely" in result.stderr
    assert result.stdout.count("method=idpp") == 4 * 3


def test_it_overwrites_nothing_in_error(cli, examples):
    shutil.copy(examples / "batch.extxyz", "batch.extxyz")
    Path("old.xyz").write_text("kept")
    assert cli("path", "batch.extxyz", "-o", "./batch.extxyz").exit_code == 2
    assert cli("path", "batch.extxyz", "-o", "old.xyz", "--images", 1).exit_code == 2
    assert Path("batch.extxyz").read_bytes() == (examples / "batch.extxyz").read_bytes()
    assert Path("old.xyz").read_text() == "kept"
