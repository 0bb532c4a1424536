"""The scripts give the figures that the manual publishes."""

import re

import numpy as np
import pytest

from reproductions.__main__ import PARTS
from reproductions.__main__ import main as reproduce
from tests.support import ROOT, mostly_slow

MANUAL = (ROOT / "docs" / "reproduction.md").read_text("utf-8")
ESTIMATE = re.compile(r"(-?[\d,.]+) ± ([\d,.]+)")
#: These have no simulation, so even their quick versions are exact.
EXACT = "table-3.1", "table-3.2"


def rows(text):
    """The cells of every table, with each table's rows in the order of their first cells."""
    tables = re.findall(r"(?:^\|.*\n)+", text, re.M)
    return [
        row
        for table in tables
        for row in sorted(
            [cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()
        )
    ]


def produced_and_published(name, folder, capsys, *options):
    reproduce([*options, "--out", str(folder), name])
    text = capsys.readouterr().out
    heading = text.splitlines()[0]
    assert (folder / f"{name}.png").exists() == (not name.startswith("table"))
    return text, MANUAL.split(heading + "\n")[1].split("\n### ")[0] + "\n"


def estimate(cell):
    """The mean and its error; half the last printed digit is added to the error."""
    mean, error = (number.replace(",", "") for number in ESTIMATE.fullmatch(cell).groups())
    return float(mean), float(error) + 0.5 * 10.0 ** -len(mean.partition(".")[2])


@pytest.mark.parametrize("name", EXACT)
def test_exact_tables_match_the_manual_digit_for_digit(name, tmp_path, capsys):
    produced, published = produced_and_published(name, tmp_path, capsys)
    assert rows(produced) == rows(published)
    assert len(rows(produced)) == 7


@pytest.mark.parametrize("name", mostly_slow(["table-3.3", "table-4.1"], "table-3.3"))
def test_a_quick_run_agrees_with_the_manual_within_its_errors(name, tmp_path, capsys):
    produced, published = produced_and_published(name, tmp_path, capsys, "--quick")
    estimates = 0
    for ours, theirs in zip(*map(np.ravel, (rows(produced), rows(published))), strict=True):
        if ESTIMATE.fullmatch(ours):
            (mean, error), (expected, its_error) = estimate(ours), estimate(theirs)
            assert abs(mean - expected) <= 4 * np.hypot(error, its_error)
            estimates += 1
        else:
            assert ours == theirs
    assert estimates >= 10


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in PARTS if name not in EXACT])
def test_a_full_run_gives_the_manuals_figures(name, tmp_path, capsys):
    """Seeds are fixed, so only another processor's rounding can move an estimate at all."""
    produced, published = produced_and_published(name, tmp_path, capsys)
    for ours, theirs in zip(rows(produced), rows(published), strict=True):
        assert ours[0] == theirs[0]
        for cell, expected in zip(ours, theirs, strict=True):
            if ESTIMATE.fullmatch(expected):
                assert abs(estimate(cell)[0] - estimate(expected)[0]) <= 2 * estimate(expected)[1]
    assert rows(produced) or name == "figure-3.1"


@pytest.mark.slow
def test_a_quick_race_has_the_rows_and_the_bounds_of_its_page(tmp_path, capsys):
    """Its full run is long, and the tests of `race` check its savings."""

    def labels_and_bounds(text):
        return [(row[0], row[-3] if len(row) == 8 else row[2]) for row in rows(text)]

    reproduce(["--quick", "--out", str(tmp_path), "race"])
    produced = capsys.readouterr().out
    page = (ROOT / "docs" / "race.md").read_text("utf-8")
    published = page.split(produced.splitlines()[0])[1]
    assert labels_and_bounds(produced) == labels_and_bounds(published)
    assert len(rows(produced)) > 20


@pytest.mark.slow
@pytest.mark.parametrize("name", ["condorcet-bayes", "condorcet-bayes-growth"])
def test_a_quick_run_of_condorcet_bayes_has_rows_of_its_page(name, tmp_path, capsys):
    reproduce(["--quick", "--out", str(tmp_path), name])
    produced = {tuple(row[:2]) for row in rows(capsys.readouterr().out)}
    page = (ROOT / "docs" / "condorcet-bayes.md").read_text("utf-8")
    assert len(produced) > 5
    assert produced <= {tuple(row[:2]) for row in rows(page)}


@pytest.mark.slow
def test_a_quick_run_of_learned_has_rows_of_its_page(tmp_path, capsys):
    reproduce(["--quick", "--out", str(tmp_path), "learned-duels", "learned-others"])
    produced = {tuple(row[:2]) for row in rows(capsys.readouterr().out)}
    page = (ROOT / "docs" / "learned.md").read_text("utf-8")
    assert len(produced) > 20
    assert produced <= {tuple(row[:2]) for row in rows(page)}
