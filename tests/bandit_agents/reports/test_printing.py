"""Tables for papers: the columns that apply, rounded to their uncertainty, with labels kept as text."""

import re
from html import unescape

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bandit_agents import compare
from bandit_agents.reports.printing import Printed, as_latex, as_markdown, places_for

LABELS = st.text("ab\\`*_[]()|&;<>~$#%^{}!-", min_size=1, max_size=12)


def cells_of(markdown):
    html = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown)
    rows = re.findall("<tr>(.*?)</tr>", html, re.S)
    return [re.findall("<t[hd][^>]*>(.*?)</t[hd]>", row) for row in rows]


@pytest.mark.parametrize(
    ("error", "value", "places"),
    [
        (0.4, 12, 1),
        (0.29, 12, 2),
        (0.12, 12, 2),
        (4, 99, 0),
        (1.4, 99, 1),
        (500, 9e3, 0),
        (0, 0.25, 3),
    ],
)
def test_numbers_are_rounded_to_their_error(error, value, places):
    assert places_for(error, value) == places


@given(LABELS)
def test_markdown_shows_a_label_as_typed(label):
    _, (cell, other) = cells_of(as_markdown(Printed("title", {"a": [label], "b": ["1"]}, [])))
    assert "<" not in cell
    assert (unescape(cell), other) == (label, "1")


@given(LABELS)
def test_no_label_is_a_command_to_latex(label):
    row = as_latex(Printed("title", {"a": [label], "b": ["1"]}, [])).splitlines()[7]
    escapes = r"\\[&%$#_{}]|\\text[a-z]+\{\}|\{[\[*]?\}"
    assert re.fullmatch(r"[ab\]();!-]* & 1 \\\\", re.sub(escapes, "", row))
    assert len(re.sub(escapes, "x", row.replace("-{}", "-"))) == len(label + r" & 1 \\")
    assert "--" not in row


def test_a_table_has_only_the_columns_that_apply():
    results = compare("CondorcetDuel", {"a\nb": "btw"}, 2000)
    row = results.summary.iloc[0]
    assert 0.3 < row.std_error < 3
    low, high = row.interval
    assert cells_of(results.to_markdown()) == [
        ["agent", "mean regret", "95% interval"],
        [r"a\nb", f"{row.mean_cost:.1f}", f"{low:.1f} to {high:.1f}"],
    ]
    latex = results.to_latex(caption=r"$\alpha$", label="tab:a_b")
    assert r"\caption{$\alpha$}" + "\n" + r"\label{tab:a_b}" in latex
    assert rf"{row.mean_cost:.1f} & {low:.1f} to {high:.1f} \\" in latex


def test_a_table_marks_what_qualifies_a_figure():
    markdown = compare("BestDueler", ["grr", "random"], 20, max_steps=130).to_markdown()
    header, grr, random = cells_of(markdown)
    assert header[-2:] == ["accuracy (95%)", "cut off"]
    assert (grr[1][0], grr[2][-1], random[0], random[-1]) == ("≥", "‡", "random †", "-")
    assert [note[0] for note in markdown.split("\n\n")[2:]] == ["≥", "†", "‡"]


def test_the_command_prints_for_papers(cli):
    results, words = compare("CondorcetDuel", ["btw"], 50), "compare CondorcetDuel -a btw -n 50"
    assert cli(*words.split(), "--latex")[1] == results.to_latex()
    assert cli(*words.split(), "--markdown")[1] == results.to_markdown()
