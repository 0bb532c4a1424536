"""Gives columns their roles, and stops at one that has none but could change the result."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from bandit_agents.data.tables import Table, parse_numbers, some_of
from bandit_envs.errors import InputError, unknown

Roles = dict[str, list[int]]

_TAKE_SEVERAL = "ignore|count|draws|.*_wins|.*_score|mean|successes|trials|failures"
#: Words that only say what a player is, and so are passed over in a longer name.
_PLAYER = "team|player|model|name|item|side|club|p(?= [12ab])|option|id"
#: Names that make each row one event; words that label a row; and names of counts.
_EVENT = r".*\b(date|datetime|time|timestamp|tstamp|day)\b.*|((game|match|question|user) )?id"
_LABEL = (
    "id|userid|index|idx|row|unnamed|year|season|month|week|matchday|round|turn|game|match|age"
    "|seed|rank|elo|rating|odds|rate|pct|percent|share|margin|attendance|duration|minutes|revenue"
)
_COUNT = (
    "((n|num|number|of|total|sample|game|match|vote|row) )*"
    "(n|counts?|weights?|freq|frequency|times|games|matches|votes|battles|draws|ties)"
)


def words(name: object) -> str:
    """The words of a name: `HomeTeam`, `home.team` and `HOME_TEAM` are all "home team"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", str(name))
    return " ".join(re.findall(r"[^\W\d_]+|\d+", spaced.casefold()))


def find_roles(header: Sequence[str], named: Mapping[str, str], usual: Mapping[str, str]) -> Roles:
    """The `named` columns, and those whose names fit a `usual` pattern. Empty if one is not there."""
    roles: Roles = {}
    for role, name in named.items():
        if role not in (*usual, "ignore"):
            raise unknown("column option", role, [*usual, "ignore"])
        is_sum = name not in header and re.fullmatch(_TAKE_SEVERAL, role)
        parts = [_places(header, part) for part in (name.split("+") if is_sum else [name])]
        if not all(parts) and (role, name) != ("ignore", "*"):
            return {}
        roles[role] = [place for part in parts for place in part]
    taken = [place for places in roles.values() for place in places]
    for place, name in enumerate(header):
        if taken.count(place) > 1:
            raise InputError(f"The column {name!r} cannot have two roles.")
        telling = re.sub(rf"\b({_PLAYER})\b", "", words(name)).split() or [words(name)]
        role = next((role for role in usual if re.fullmatch(usual[role], " ".join(telling))), "")
        if role and role not in named and place not in taken:
            roles.setdefault(role, []).append(place)
    return roles


def _places(header: Sequence[str], name: str) -> list[int]:
    places = [place for place, own in enumerate(header) if own == name]
    places = places or [i for i, own in enumerate(header) if words(own) == words(name) != ""]
    if len(places) > 1:
        raise InputError(f"{len(places)} columns are called {name!r}.")
    return places


def give_roles(table: Table, roles: Roles, wanted: Collection[str], named: Collection[str]) -> None:
    """Give the table the `wanted` roles. Refuse a named one that is not, and a choice of columns."""
    for role, places in roles.items():
        if role in wanted and role not in named:
            places = [i for i in places if "id" not in words(table.name(i)).split()] or places
            if len(names := list(map(table.name, places))) > 1:
                choice = f"{some_of(names)} could each be the {role}"
                raise InputError(f"The columns {choice}. Name one, as in {role}={names[0]}.")
        if role in wanted or role == "ignore":
            table.roles[role] = places
        elif role in named:
            raise InputError(f"{table.source}: {role}= has no effect beside the other columns.")


def unread(table: Table) -> list[int]:
    """The places of the columns with no role."""
    return sorted(set(range(table.cells.shape[1])).difference(*table.roles.values()))


def is_log(table: Table) -> bool:
    """Whether a column dates or numbers the rows, as in a log of events and unlike in a tally."""
    return any(re.fullmatch(_EVENT, words(name)) for name in table.cells.columns)


def possible_counts(table: Table, flags_too: bool, has_scores: bool = False) -> Iterator[int]:
    """Unread columns of numbers from 0 up, unless they number the rows or have a label's name.

    In a log with scores or with five statistics, a row is one game, and only a name raises doubt.
    """
    numeric = {}
    for place in unread(table):
        name = words(table.name(place))
        is_label = re.search(rf"^({_EVENT})$|\b({_LABEL})\b", name) or (place, name) == (0, "")
        if not is_label or re.search(rf"\b{_COUNT}\b", name):
            numbers = parse_numbers(table.sample(place))
            if np.isfinite(numbers).sum() > np.isinf(numbers).sum():
                numeric[place] = numbers[np.isfinite(numbers)]
    are_statistics = is_log(table) and (has_scores or len(numeric) >= 5)
    for place, values in numeric.items():
        is_serial = len(values) >= np.clip(len(table.cells), 5, 1000) and all(np.diff(values) == 1)
        is_flag = set(values) <= {0, 1} and (len(values) == 1 or not flags_too)
        is_harmless = are_statistics or is_serial or is_flag or values.min() < 0
        if not is_harmless or (re.fullmatch(_COUNT, words(table.name(place))) and any(values != 1)):
            yield place


def refuse_doubts(table: Table, places: Sequence[int], doubt: str, *roles: str) -> None:
    """Stop at unread columns that could have one of `roles`, unless told to ignore them all."""
    if places and table.roles.get("ignore") != []:
        names = list(map(table.name, places))
        ignored = "+".join(filter(None, [table.name("ignore"), *names])) if all(names) else "*"
        options = [*(f"{role}={names[0]}" for role in roles), f"ignore={ignored}"]
        raise InputError(
            f"{table.source}: {some_of(names)} could {doubt}, which would change the result. "
            f"Settle it with --column (or in columns=): {' or '.join(options)}"
        )


def describe(table: Table) -> str:
    """Which column took which role, and which took none."""
    used = ", ".join(f"{table.name(role)!r} as {role}" for role in table.roles if role != "ignore")
    spare = list(filter(None, map(table.name, unread(table) + table.roles.get("ignore", []))))
    return f"Read {used}; did not use {some_of(spare, 8)}." if spare else f"Read {used}."
