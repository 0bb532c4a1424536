"""Metropolis moves on Bradley-Terry strengths: of one player or group, and of the whole scale."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from bandit_agents.bradley_terry.gibbs import Gibbs
from bandit_agents.bradley_terry.priors import Prior, StudentPrior
from bandit_agents.bradley_terry.schedule import Schedule
from bandit_envs.core.kernels import Kernel, helper, outlined, shared, vectorised
from bandit_envs.core.random import Stream
from bandit_envs.core.special import simd_log

_LONGEST_SHIFT = 25.0


class GroupMoves(Kernel):
    """A step for the common factor of each group, which only its games with outsiders resist.

    `levels` holds the players' labels and the labels to move. A group may be a single player.
    """

    def __init__(self, schedule: Schedule, levels: Iterable[tuple[np.ndarray, np.ndarray]]) -> None:
        groups = [_describe_groups(schedule, labels, chosen) for labels, chosen in levels]
        whole = {name: np.concatenate([part[name] for part in groups]) for name in groups[0]}
        self.members, self.wins = shared(whole["members"], np.uint32), shared(whole["wins"], float)
        self.member_ends = shared(np.append(0, whole["sizes"].cumsum()))
        # A group's border has an entry for each pair of a member and an outsider.
        self.border_ends = shared(np.append(0, whole["border_sizes"].cumsum()))
        self.insiders, self.outsiders = shared(whole["insiders"]), shared(whole["outsiders"])
        self.games, self.venues = shared(whole["games"]), shared(whole["venues"])
        self.chances = np.zeros(whole["border_sizes"].max(initial=0))
        # Who seldom wins, or seldom loses, has a skewed posterior with a long tail to explore.
        rarer = np.minimum(whole["wins"], whole["losses"])
        is_lopsided = 12 * rarer < whole["wins"] + whole["losses"]
        self.steps = shared(np.where(is_lopsided, np.ceil(8 / (1 + rarer)), 1), np.int64)
        self.aim_chances = shared(np.select([rarer < 3, rarer < 20], [0.5, 0.9], 0.98))
        self.work = int(self.steps @ (whole["border_sizes"] / 3 + 2 * whole["sizes"] + 6))

    @outlined
    def sweep(self, state: Gibbs, prior: Prior, stream: Stream) -> None:
        """Try each group's steps."""
        for group in range(len(self.steps)):
            for _ in range(self.steps[group]):
                self.step(group, state, prior, stream)

    def step(self, group: int, state: Gibbs, prior: Prior, stream: Stream) -> None:
        """Propose a shift of the group's log strengths, and accept it or not."""
        members = self.members[self.member_ends[group] : self.member_ends[group + 1]]
        start, end, wins = self.border_ends[group], self.border_ends[group + 1], self.wins[group]
        expected, information = self.find_chances(state, start, end)
        density, slope, curvature = _prior_terms(prior, state.strengths, members, 0.0)
        spread = 1 / math.sqrt(information + curvature)

        # Newton's step plus noise is nearly a fresh draw. A wide, blind step copes with skewed tails.
        aims, noise = stream.uniform() < self.aim_chances[group], stream.normal()
        width = 1.0 if aims else 1 + 2 * stream.exponential()
        drift = _newton_step(wins - expected + slope, spread) if aims else 0.0
        shift = drift + width * spread * noise
        if not abs(shift) < _LONGEST_SHIFT:
            return

        factor = math.exp(shift)
        loss, expected, information = self.scale_chances(start, end, factor)
        new_density, slope, curvature = _prior_terms(prior, state.strengths, members, shift)
        new_spread = 1 / math.sqrt(information + curvature)
        drift_back = _newton_step(wins - expected + slope, new_spread) if aims else 0.0
        noise_back = (shift + drift_back) / (width * new_spread)
        gain = wins * shift - loss + new_density - density
        hastings = (noise**2 - noise_back**2) / 2 + math.log(spread / new_spread)
        if gain + hastings > -stream.exponential():
            for member in members:
                state.strengths[member] *= factor

    @vectorised
    def find_chances(self, state: Gibbs, start: int, end: int) -> tuple[float, float]:
        """Store the insiders' chances on a border; return their expected wins and the variance."""
        insiders, outsiders = self.insiders[start:end], self.outsiders[start:end]
        games, venues, chances = self.games[start:end], self.venues[start:end], self.chances
        strengths, at_home, away = state.strengths, state.advantage, 1 / state.advantage
        expected = variance = 0.0
        for entry in range(len(games)):
            boost = at_home if venues[entry] > 0 else away if venues[entry] < 0 else 1.0
            own = boost * strengths[insiders[entry]]
            chance = own / (own + strengths[outsiders[entry]])
            chances[entry] = chance
            expected += games[entry] * chance
            variance += games[entry] * chance * (1 - chance)
        return expected, variance

    @vectorised
    def scale_chances(self, start: int, end: int, factor: float) -> tuple[float, float, float]:
        """Weigh the stored chances as if the insiders were `factor` times as strong.

        Returns what the likelihood's log denominators gain, the expected wins, and their variance.
        """
        games, chances = self.games[start:end], self.chances
        loss = expected = variance = 0.0
        for entry in range(len(games)):
            growth = 1 + (factor - 1) * chances[entry]
            chance = factor * chances[entry] / growth
            loss += games[entry] * simd_log(growth)
            expected += games[entry] * chance
            variance += games[entry] * chance * abs(1 - chance)
        return loss, expected, variance


@helper
def _prior_terms(
    prior: Prior, strengths: np.ndarray, members: np.ndarray, shift: float
) -> tuple[float, float, float]:
    density = slope = curvature = 0.0
    for member in members:
        log = math.log(strengths[member]) + shift
        density += prior.log_density(log) if abs(log) < prior.LIMIT else -math.inf
        slope += prior.slope(log)
        curvature += prior.curvature(log)
    return density, slope, curvature


@helper
def _newton_step(slope: float, spread: float) -> float:
    return min(max(slope * spread, -3.0), 3.0) * spread


def _describe_groups(schedule: Schedule, labels: np.ndarray, chosen: np.ndarray) -> dict[str, Any]:
    """The members and borders of the `chosen` labels, in order of label."""
    count = labels.max() + 1
    is_chosen = np.isin(labels, chosen)
    members = np.flatnonzero(is_chosen)
    first, second = schedule.first, schedule.second
    crossing = labels[first] != labels[second] if len(chosen) else np.zeros(len(first), bool)
    ahead, back = crossing & is_chosen[first], crossing & is_chosen[second]
    hosted = (np.arange(len(first)) < schedule.n_hosted).astype(np.int8)
    border = {
        "insiders": np.append(first[ahead], second[back]),
        "outsiders": np.append(second[ahead], first[back]),
        "games": np.append(schedule.games[ahead], schedule.games[back]),
        "venues": np.append(hosted[ahead], -hosted[back]),
    }
    wins = np.append(schedule.first_wins[ahead], (schedule.games - schedule.first_wins)[back])
    owners = labels[border["insiders"]]
    order = np.argsort(owners, kind="stable")
    return {name: values[order] for name, values in border.items()} | {
        "members": members[np.argsort(labels[members], kind="stable")],
        "sizes": np.bincount(labels)[chosen],
        "border_sizes": np.bincount(owners, minlength=count)[chosen],
        "wins": np.bincount(owners, wins, count)[chosen],
        "losses": np.bincount(owners, border["games"] - wins, count)[chosen],
    }


class SpreadMoves(Kernel):
    """Steps for the learned spread: by itself, and together with every log strength.

    With few games each, the spread and the strengths hold each other in place, so that only the
    joint step goes far (Yu and Meng's interweaving).
    """

    def __init__(self, schedule: Schedule, mode: np.ndarray) -> None:
        gaps = mode[schedule.first] - mode[schedule.second]
        self.step = 2.4 / math.sqrt(schedule.information(mode) @ gaps**2 + 4)
        self.stretches = bool(
            self.step * math.sqrt(schedule.n) > 0.4
        )  # else it is too short to help
        self.logs, self.stretched = np.zeros(schedule.n), np.zeros(schedule.n)
        self.work = 2 * schedule.n + (len(schedule.games) // 3 if self.stretches else 0)

    @outlined
    def sweep(self, state: Gibbs, prior: StudentPrior, stream: Stream) -> None:
        """Redraw the spread, then try to stretch it and the strengths alike."""
        strengths, logs, stretched = state.strengths, self.logs, self.stretched
        for player in range(len(logs)):
            logs[player] = math.log(strengths[player])
        prior.draw_spread(logs, stream)
        if not self.stretches:
            return

        log_factor = self.step * stream.normal()
        factor, gain = math.exp(log_factor), prior.gain_of_scaling(log_factor)
        for player in range(len(logs)):
            if abs(factor * logs[player]) > prior.LIMIT:
                return
            stretched[player] = math.exp(factor * logs[player])
            gain += state.wins[player] * (factor - 1) * logs[player]
        gain -= self.loss(state, 0, state.n_hosted, state.advantage)
        gain -= self.loss(state, state.n_hosted, state.n_pairs, 1.0)
        if gain > -stream.exponential():
            prior.spread *= factor
            for player in range(len(logs)):
                strengths[player] = stretched[player]

    @vectorised
    def loss(self, state: Gibbs, start: int, end: int, boost: float) -> float:
        """How much the stretch adds to the log denominators of these pairs' likelihood."""
        first, second = state.first[start:end], state.second[start:end]
        games, old, new, total = state.games[start:end], state.strengths, self.stretched, 0.0
        for pair in range(len(games)):
            one, other = first[pair], second[pair]
            growth = (boost * new[one] + new[other]) / (boost * old[one] + old[other])
            total += games[pair] * simd_log(growth)
        return total
