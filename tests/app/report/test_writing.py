"""The command, the Python entry point and IPython."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser
from itertools import repeat
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from saddlepath import InputError, write_report
from saddlepath.report import page
from saddlepath.report.table import GrowingTable, Line
from saddlepath.report.units import UNITS


class Parsed(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = [], {}
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.place = dict(attributes).get("id", tag)

    def handle_data(self, text):
        if self.tags:
            self.texts.setdefault(self.place, text)

    @property
    def rows(self):
        return json.loads(self.texts["data"])["rows"]


def read(name):
    return Parsed(Path(name).read_text(encoding="utf-8"))


def test_the_command_selects_sorts_and_converts(cli, database, runs):
    options = "--sort", "-barrier", "--limit", 2, "--units", "ev", "--db", database.location
    done = cli("report", "status=verified", *options)
    assert (done.exit_code, done.stdout, done.stderr) == (0, "", "Wrote 2 runs to report.html.\n")
    barriers = sorted((run.barrier_kcal for run in runs.values() if run.ts), reverse=True)
    shown = [float(row["barrier"][1]) for row in read("report.html").rows]
    assert shown == pytest.approx([kcal / 23.0605 for kcal in barriers[:2]], abs=1e-3)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["barrier>1000"], "no run matches"),
        (["barier<30"], "Did you mean 'barrier'"),
        (["-o", "nowhere/report.html"], "cannot write here"),
        (["-o", "DB"], "this command reads that file"),
        ([], "at most 3 runs"),
    ],
)
def test_refusals_write_nothing(cli, database, runs, monkeypatch, words, message):
    monkeypatch.setattr(page, "MOST_RUNS", 3)
    db = database.location
    done = cli("report", *(db if word == "DB" else word for word in words), "--db", db)
    assert done.exit_code == 2 and message in done.stderr
    assert not list(Path().iterdir()) and len(database) == len(runs)


def test_results_at_hand(runs, make_result, tmp_path):
    file = tmp_path / "report.html"
    for source, options in ((repeat(runs["hcn"]), {}), ("reactions.db", {}), ([], {"limit": 1})):
        with pytest.raises(InputError):
            write_report(source, file, **options)
    assert not file.exists()
    assert write_report((each for each in (runs["hcn"], make_result())), file) == 2
    assert ["method" in row for row in read(file).rows] == [True, False]


@settings(max_examples=15)
@given(
    st.lists(
        st.sampled_from(["</script>", "<!--", "<b>", '"', "$x", "\\", "&lt;"]) | st.text(max_size=2)
    )
)
def test_any_name_stays_text(runs, pieces):
    def parsed(name):
        run = replace(runs["failed"], reaction=replace(runs["failed"].reaction, name=name))
        return Parsed("".join(page.page([run], UNITS["kcal"], name)))

    found = parsed(name := "x" + "".join(pieces))
    assert found.tags == parsed("plain").tags
    assert found.rows[0]["name"] == name


def test_ipython_shows_results(tmp_path):
    """In a process of its own, which imports saddlepath from a cell as a notebook does."""
    code = """if True:
    import json
    from IPython import InteractiveShell
    shell = InteractiveShell.instance()
    shell.display_formatter.active_types = shell.display_formatter.format_types  # as a kernel's
    shell.run_cell("import saddlepath").raise_error()
    find = "saddlepath.find_ts('C#N>>[C-]#[NH+]', name='<hcn>', thermochemistry='none'{})"
    stored = "saddlepath.ReactionDatabase('a.db').query()"
    cells = find.format(""), find.format(", db='a.db'"), stored
    print(json.dumps([shell.display_formatter.format(shell.ev(cell))[0] for cell in cells]))
    """
    command = ["env", f"IPYTHONDIR={tmp_path}", sys.executable, "-c", code]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    *results, several = json.loads(done.stdout)
    for shown in results:
        assert shown["text/plain"].startswith("<hcn>: verified")
        html = Parsed(shown["text/html"])
        assert html.tags == ["iframe", "details", "summary", "pre"]
        assert html.texts["pre"] == shown["text/plain"]
    assert several == {"text/plain": "[<<hcn>: verified>]"}


def test_the_manuals_page(cli, database):
    text = (Path(__file__).parents[3] / "docs" / "report.md").read_text(encoding="utf-8")
    shutil.copy(database.location, "reactions.db")
    for line in re.findall(r"^saddlepath (.*)", text, flags=re.M):
        assert cli(*shlex.split(line)).exit_code == 0, line
    exec(re.search(r"```python\n(.*?)```", text, flags=re.S)[1], {})
    assert read("best.html").texts["h1"] == "Lowest barriers"
    assert len(read("one.html").rows) == 1
    assert len(list(Path("profiles").glob("*.svg"))) == 4


def test_a_batchs_columns_stay_under_their_headings():
    table, water = GrowingTable(UNITS["kcal"]), "GFN2-xTB/ALPB(water)"
    levels = "GFN2-xTB", water, water, "GFN2-xTB"
    lines = (Line(1, "a", "failed", None, None, level, None, "why", False) for level in levels)
    _, *printed = "\n".join(map(table.format, lines)).splitlines()
    narrow, first, wide, *rest = printed
    assert first.index("why") == narrow.index("remarks")
    assert [line.index("why") for line in rest] == 3 * [wide.index("remarks")]
