"""The shapes that a table of games can have, and the columns that could upset each."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from bandit_agents.data import headings
from bandit_agents.data.outcomes import SCORE, TIE
from bandit_agents.data.tables import Table

_FIRST = "(home|host|1|a|left|white|first|one)"
_SECOND = "(away|visitor|visiting|guest|2|b|right|black|second|two|opponent)"
_POINTS, _WINS = "(score|goals|points|pts|runs)", "(wins|win|won|victories|winner)"
_LOOSE_COUNT = "weight|n|wins|games|votes"
#: Patterns for the words of a column's name.
_USUAL = {
    "winner": "winner|winning|won",
    "loser": "loser|losing|lost",
    "first": f"{_FIRST}|team|player",
    "second": _SECOND,
    "result": "result|outcome|ftr|res|preference|vote|choice",
    "score": "score|ft|full time|(final|ft) score",
    "first_score": f"({_FIRST}|winner|winning|w) {_POINTS}|{_POINTS} ({_FIRST}|winner|w)|fthg|hg",
    "second_score": f"({_SECOND}|loser|losing|l) {_POINTS}|{_POINTS} ({_SECOND}|loser|l)|ftag|ag",
    "first_wins": f"{_FIRST} {_WINS}|{_WINS} {_FIRST}",
    "second_wins": f"{_SECOND} {_WINS}|{_WINS} {_SECOND}",
    "draws": "(is |winner )?(draws?|ties?|drawn|tied)",
    "count": f"counts?|times|frequency|freq|{_LOOSE_COUNT}",
    "neutral": ".*neutral.*",
    **dict.fromkeys(("home", "away"), "(?!)"),  # only ever named, in place of first and second
}
_READINGS = [{"first_score", "second_score"}, {"result"}, {"first_wins", "second_wins"}, {"score"}]


def find_shape(header: Sequence[str], named: Mapping[str, str]) -> tuple[headings.Roles, set[str]]:
    """Every role that the columns could have, and those that say who won; none if none do."""
    roles = headings.find_roles(header, named, _USUAL)
    for venue, side in (("home", "first"), ("away", "second")):
        if venue in roles and side not in named:
            roles[side] = roles.pop(venue)
    has_sides = {"first", "second"} <= roles.keys() and "loser" not in named
    if has_sides and "winner" in roles and "result" not in named:
        rivals = [] if "winner" in named or "loser" in roles else roles.get("result", [])
        roles["result"] = [*roles.pop("winner"), *rivals]
    found = [needs for needs in _READINGS if needs <= roles.keys()]
    said = {"result" if role == "winner" else role for role in named}
    chosen = [needs for needs in _READINGS if needs & said]
    if has_sides:  # a lone score may be sets or a rating, so it comes last
        readings = chosen or [needs for needs in found if needs != {"score"}] or [{"score"}]
        wanted = {"first", "second"}.union(*readings)
    else:
        wanted = {"winner", "loser"}.union(*found) - {"first_wins", "second_wins"}
    return roles, wanted if wanted <= roles.keys() else set()


def settle_roles(table: Table, named: Mapping[str, str], venues: bool) -> None:
    """Set the table's roles, and stop if a column without one could change the result."""
    roles, wanted = find_shape(list(map(str, table.cells.columns)), named)
    optional = {"draws", "count", "neutral"} if venues else {"draws", "count"}
    headings.give_roles(table, roles, wanted | optional, named)
    for role in table.roles.keys() & {"count", "score", "first_score"} - named.keys():
        if _is_something_else(table, role):
            for dropped in {role, role.replace("first", "second")}:
                del table.roles[dropped]
    # Scores beside a named result, and the like, are understood: the user has chosen.
    spare = [roles[role] for needs in _READINGS[:3] if needs <= roles.keys() for role in needs]
    unread = set(headings.unread(table)).difference(*([] if "loser" in wanted else spare))

    has_scores = "loser" not in wanted and bool({"first_score", "score"} & wanted)
    shows_draws = has_scores or bool({"draws", "result"} & table.roles.keys())
    counts = sorted(unread & set(headings.possible_counts(table, not shows_draws, has_scores)))
    if "first_wins" in wanted:  # a total of the games adds nothing
        games = sum(map(table.counts, ("first_wins", "second_wins", "draws")))
        counts = [place for place in counts if any(abs(table.numbers(place) - games) > 0)]
    headings.refuse_doubts(table, counts, "count games or draws", "count", "draws")
    if not has_scores and not ("result" in table.roles and _shows_draw(table.sample("result"))):
        draws = [place for place in unread if _shows_draw(table.sample(place))]
        headings.refuse_doubts(table, draws, "mark draws", "result")
    if venues and "neutral" not in roles:
        texts = {place: set(table.sample(place)) for place in unread}
        neutral = [place for place, own in texts.items() if "neutral" in own or {"h", "n"} <= own]
        headings.refuse_doubts(table, neutral, "mark neutral ground", "neutral")


def _is_something_else(table: Table, role: str) -> bool:
    """Whether the table belies the role that a column's name suggested."""
    if role == "score":  # such as tennis sets
        return "loser" in table.roles and not all(map(SCORE.fullmatch, table.sample(role)))
    if role == "first_score":  # such as ranking points
        return "loser" in table.roles and any(table.numbers(role) < table.numbers("second_score"))
    is_loose = re.fullmatch(_LOOSE_COUNT, headings.words(table.name(role)))
    if "first_wins" in table.roles or not is_loose:
        return "first_wins" in table.roles
    # "weight" and the like are counts only in a tally, where no row repeats.
    others = [own[0] for name, own in table.roles.items() if name not in (role, "ignore")]
    if headings.is_log(table) or table.cells.iloc[:, others].duplicated().any():
        return True
    return len(table.cells) > 2 and all(np.diff(table.numbers(role)) == 1)  # it numbers the rows


def _shows_draw(texts: list[str]) -> bool:
    scores = list(map(SCORE.fullmatch, texts))
    is_level = all(scores) and any(score and score[1] == score[2] != "00" for score in scores)
    is_lettered = "d" in texts and ("w" in texts or "h" in texts) and set(texts) <= set("wdlha")
    return is_level or is_lettered or any(re.fullmatch(TIE, text) for text in texts)
