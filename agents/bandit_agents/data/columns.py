"""Which column is which, in a table of games."""

from collections.abc import Mapping, Sequence

from bandit_agents.data.tables import find_column, words
from bandit_envs.errors import InputError, unknown

ROLES = (
    *("winner", "loser", "first", "second", "home", "away", "result"),
    *("first_score", "second_score", "first_wins", "second_wins", "draws", "count", "neutral"),
)
#: What makes a table readable. Two may hold at once, and must then agree.
SHAPES = {
    "scores": ("first", "second", "first_score", "second_score"),
    "result": ("first", "second", "result"),
    "win counts": ("first", "second", "first_wins", "second_wins"),
    "winner and loser": ("winner", "loser"),
}

_SIDES = {
    "first": {"home", "host", "1", "a", "left", "white", "first", "one"},
    "second": {
        "away",
        "visitor",
        "visiting",
        "guest",
        "2",
        "b",
        "right",
        "black",
        "second",
        "two",
        "opponent",
    },
}
_PLAYER = {"team", "player", "model", "name", "item", "side", "club", "p", "option", "id"}
_QUANTITIES = {
    "score": {"score", "goals", "points", "pts", "runs"},
    "wins": {"wins", "win", "won", "victories"},
}
_OTHERS = {
    "winner": {"winner", "winning", "won"},
    "loser": {"loser", "losing", "lost"},
    "result": {"result", "outcome", "ftr", "res", "preference", "vote", "choice"},
    "draws": {"draws", "ties", "draw", "tie", "drawn"},
    "count": {"count", "times", "frequency"},
    "neutral": {"neutral", "neutral venue", "neutral site", "is neutral"},
    "first_score": {"fthg", "hg"},
    "second_score": {"ftag", "ag"},
    "first": {""},  # a bare "team" or "player", beside an "opponent"
}


def assign_roles(header: Sequence[str], named: Mapping[str, str]) -> dict[str, int] | None:
    """The column for each role, or None unless they make up a readable shape.

    `named` is what the user said. A `home` role is set too if the first player is at home.
    """
    roles: dict[str, int] = {}
    for role, name in named.items():
        if role not in ROLES:
            raise unknown("column option", role, ROLES)
        index = find_column(header, name)
        if index is None:
            return None
        roles[{"home": "first", "away": "second"}.get(role, role)] = index
    chosen = [
        needs for needs in SHAPES.values() if set(needs[-2:]) & set(roles) - {"first", "second"}
    ]
    candidates: dict[str, list[int]] = {}
    for index, name in enumerate(header):
        if index not in roles.values() and (usual := _role(words(name))) and usual not in roles:
            candidates.setdefault(usual, []).append(index)
    if "loser" not in {*roles, *candidates} and "winner" in candidates and "result" not in roles:
        candidates.setdefault("result", []).extend(candidates.pop("winner"))
    shapes = [
        needs
        for needs in chosen or SHAPES.values()
        if all(r in roles or r in candidates for r in needs)
    ]
    if not shapes:
        return None
    wanted = {role for needs in shapes for role in needs} | {"draws", "count", "neutral"}
    roles |= {
        role: _only(header, role, found) for role, found in candidates.items() if role in wanted
    }
    if "home" in named or (
        "first" in roles and {"home", "host"} & set(words(header[roles["first"]]))
    ):
        roles["home"] = roles["first"]
    return roles


def _role(name: tuple[str, ...]) -> str | None:
    rest = [word for word in name if word not in _PLAYER]
    for side, marks in _SIDES.items():
        others = [word for word in rest if word not in marks]
        if len(others) == len(rest) - 1:
            if not others:
                return side
            for quantity, spellings in _QUANTITIES.items():
                if len(others) == 1 and others[0] in spellings:
                    return f"{side}_{quantity}"
    if not rest and name not in (("team",), ("player",)):
        return None
    return next((role for role, spellings in _OTHERS.items() if " ".join(rest) in spellings), None)


def _only(header: Sequence[str], role: str, found: list[int]) -> int:
    found = [index for index in found if "id" not in words(header[index])] or found
    if len(found) > 1:
        names = " and ".join(repr(header[index]) for index in found)
        raise InputError(
            f"The columns {names} could each be the {role}. Name one, as in {role}={header[found[0]]}."
        )
    return found[0]
