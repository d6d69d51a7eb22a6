"""The command group, and `plugins`."""

import subprocess
import sys

import pytest

from saddlepath_registry.database import ReactionDatabase

PROBE = """
import sys
from saddlepath.cli import main
main(sys.argv[2:], standalone_mode=False)
sys.exit(", ".join(set(sys.argv[1].split()) & sys.modules.keys()) or None)
"""


@pytest.mark.parametrize(
    ("words", "heavy"),
    [
        (["--help"], "numpy sqlalchemy omegaconf"),
        (["run", "--help"], "numpy sqlalchemy omegaconf"),  # or the thread limit comes too late
        (["plugins"], "torch tblite sqlalchemy scipy"),
        (["query"], "torch tblite alembic scipy omegaconf"),
    ],
)
def test_light_commands_import_nothing_heavy(tmp_path, words, heavy):
    ReactionDatabase(tmp_path / "reactions.db", create=True).close()
    command = [sys.executable, "-c", PROBE, heavy, *words]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_misspelt_command(cli):
    result = cli("qeury")
    assert result.exit_code == 2
    assert "Did you mean 'query'" in result.stderr


def test_plugins_lists_options_and_names_what_is_broken(cli, install):
    install("broken", "raise OSError('no licence')")
    result = cli("plugins")
    assert result.exit_code == 0
    assert "method=gfn2" in result.stdout
    assert "One of: gfn1, gfn2" in result.stdout
    assert "broken 1.2" in result.stderr
