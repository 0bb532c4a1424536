"""Where an experiment stands: its leader, the evidence, the guarantee, and the picture of them."""

import math
from typing import Any, NamedTuple

import numpy as np

from bandit_agents.best_arm.base import ArmAgent
from bandit_agents.best_arm.race import ArmRace
from bandit_agents.best_dueler.base import MarginAgent
from bandit_agents.best_dueler.betting import Betting
from bandit_agents.best_dueler.knockouts import Tournament
from bandit_agents.best_dueler.race import DuelRace
from bandit_agents.live.choosers import CompiledChooser
from bandit_agents.live.problems import LiveBestArm
from bandit_agents.live.state import State
from bandit_agents.shipped.agents import LearnedBestDueler
from bandit_envs.core.kernels.origins import is_users
from bandit_envs.rendering.figures import BLUE, GREY, arm_ticks, label_axes, new_figure
from bandit_envs.rendering.text import fonts_for, plot_text


class Standing(NamedTuple):
    """The leading arms, and by arm the evidence against it, whose 1 rules it out."""

    leaders: list[int]
    evidence: np.ndarray
    is_out: np.ndarray


def standing_of(state: State, n_arms: int) -> Standing:
    """Read it from the rule that stops the experiment."""
    problem, agent = state.problem.snapshot(), _compiled_agent(state)
    leaders, evidence = [problem.leader()], np.full(n_arms, math.nan)
    is_out = np.zeros(n_arms, bool)
    if isinstance(agent, ArmRace | DuelRace):
        purses = agent.purses
        leaders = [purses.leader]
        evidence[:] = [1 - purses.evidence(arm) / purses.log_start for arm in range(n_arms)]
    elif isinstance(problem, LiveBestArm):
        test = problem.seen
        leaders = [int(test.leading(place)) for place in range(problem.known.top)]
        against = test.against_tolerance if test.tolerance else test.against
        for arm in set(range(n_arms)) - set(leaders):
            least = min(against(leader, arm) if test.counts[leader] else 0 for leader in leaders)
            evidence[arm] = least / test.threshold.at(test.pulls)
    elif isinstance(agent, Betting | LearnedBestDueler):
        holder: Any = agent if isinstance(agent, Betting) else agent.network.belief
        wagers = holder.wagers
        evidence = 1 - np.log(wagers.risks) / math.log(wagers.delta)
        is_out[:] = [wagers.is_out(arm) for arm in range(n_arms)]
        leaders = [int(np.where(is_out, 0, wagers.weights).argmax())]
    elif isinstance(agent, Tournament):
        standing = [*agent.field[: agent.n_through], *agent.field[agent.place : agent.n_field]]
        leaders = sorted(map(int, standing), key=lambda arm: -problem.seen.wins[arm])[:1]
        is_out = ~np.isin(np.arange(n_arms), standing)
    is_out |= evidence >= 1
    if state.answer is not None:
        leaders, is_out[:] = state.answer, True
    elif not state.n_counted:
        leaders = []
    evidence[leaders], is_out[leaders] = math.nan, False
    return Standing(leaders, evidence, is_out)


def arm_rows(state: State, names: list[str]) -> list[dict[str, Any]]:
    """A row for each arm. Its outcomes and mean take in every outcome told, counted yet or not."""
    leaders, evidence, is_out = standing_of(state, len(names))
    pairs = np.array(state.arms, float).reshape(-1, 2)
    outcomes = np.array(state.outcomes, float)
    is_pending = np.isin(np.arange(len(outcomes)), list(state.pending))
    is_told, is_duel = ~np.isnan(outcomes), ~np.isnan(pairs[:, 1]) & (pairs[:, 0] != pairs[:, 1])
    scores = np.where(pairs[:, 0] == pairs[:, 1], 0.5, np.nan_to_num(outcomes))

    def total(for_first: np.ndarray, for_second: np.ndarray) -> np.ndarray:
        firsts = np.bincount(pairs[:, 0].astype(int), for_first, len(names))
        return firsts + np.bincount(pairs[is_duel, 1].astype(int), for_second[is_duel], len(names))

    told, pending = total(is_told, is_told), total(is_pending, is_pending)
    sums = total(scores * is_told, (1 - scores) * is_told)
    states = np.where(is_out, "ruled out", "running").tolist()
    for arm in leaders:
        states[arm] = "leader" if state.answer is None else "answer"
    return [
        {
            "arm": name,
            "state": states[arm],
            "outcomes": int(told[arm]),
            "pending": int(pending[arm]),
            "mean": float(sums[arm] / told[arm]) if told[arm] else math.nan,
            "evidence": float(evidence[arm]),
        }
        for arm, name in enumerate(names)
    ]


def guarantee_of(state: State) -> list[str]:
    """What is promised and what is not, a sentence or two for each."""
    problem, agent = state.rules, _compiled_agent(state)
    if not problem.has_answer:
        return ["None: the agent aims for little regret, and its leader may not be the best arm."]
    known, is_race = problem.known, isinstance(agent, ArmRace | DuelRace)
    stops_by_test = isinstance(problem, LiveBestArm) and not problem.agent_stops
    is_proven = isinstance(agent, ArmRace | DuelRace | ArmAgent | MarginAgent)
    if not stops_by_test and (not is_proven or is_users(type(agent))):
        return ["None: the agent stops by a rule of its own, for which no error rate is proven."]
    if state.keeps_batches and known.threshold.kind == "heuristic" and not is_race:
        return ["None: the heuristic threshold has no proof."]
    return [
        f"The chance of {_wrong_answer(state)} is at most {known.delta:g}, however often you look.",
        "A leader before the end has no guarantee, and nor have the means.",
        f"It assumes {_assumptions(state, is_race)}.",
        "Outcomes may be late, even because of their value. But a trial must not be cancelled "
        "because of what its outcome is or would be: tell a failure to respond as a failure.",
    ]


def notes_on(state: State) -> list[str]:
    """What the user should know of this experiment in particular."""
    notes = [waiting_note(state)] if state.n_waiting and state.answer is None else []
    if state.n_cancelled and state.keeps_order:
        verb = "was" if state.n_cancelled == 1 else "were"
        notes.append(
            f"{state.n_cancelled:,} of {len(state.actions):,} trials {verb} cancelled. If that "
            "depended on their outcomes, the answer is only about trials that are not cancelled."
        )
    if state.n_unchosen and not state.takes_late_outcomes and _compiled_agent(state):
        notes.append(
            f"This release's agent would not have chosen {state.n_unchosen:,} of the trials. They "
            "stand, but it may make no use of their outcomes."
        )
    return notes


def waiting_note(state: State) -> str:
    """Why some outcomes do not count yet, and what to do."""
    count = "1 outcome waits" if state.n_waiting == 1 else f"{state.n_waiting:,} outcomes wait"
    return (
        f"{count} for pending trials, and will count only once those are told or cancelled. The "
        f"oldest is trial {state.oldest_pending}."
    )


def picture_of(state: State, names: list[str], title: str) -> Any:
    """The problem's own picture, above the evidence if there is any."""
    leaders, evidence, is_out = standing_of(state, len(names))
    has_evidence = np.isfinite(evidence).any()
    figure: Any = new_figure(height=8.1 if has_evidence else 5.4)
    above = figure
    figure.suptitle(plot_text(title, 80), fontsize=14, **fonts_for([title]))
    if has_evidence:
        above, below = figure.subfigures(2, height_ratios=(2, 1))
        axes = below.subplots()
        axes.bar(range(len(names)), np.nan_to_num(evidence), color=np.where(is_out, GREY, BLUE))
        axes.axhline(1, color=GREY, linestyle="--")
        label_axes(axes, "arm", "evidence", "Against each arm but the leader (★); 1 rules it out")
        arm_ticks(axes.xaxis, names, next(iter(leaders), None))
    state.problem.snapshot().draw(above, reveal=False)
    return figure


def _compiled_agent(state: State) -> Any:
    return state.chooser.agent.snapshot() if isinstance(state.chooser, CompiledChooser) else None


def _wrong_answer(state: State) -> str:
    tolerance = state.rules.known.tolerance
    if not tolerance:
        return "a wrong answer"
    if state.keeps_batches:
        return f"naming an arm whose mean is more than {tolerance:g} short"
    return f"naming an arm that another beats with a chance over {0.5 + tolerance:g}"


def _assumptions(state: State, is_race: bool) -> str:
    known = state.rules.known
    if not state.keeps_batches:
        if is_race:
            return "independent duels, and that some arm stays unbeaten. The chances may drift"
        chance = 0.5 + known.epsilon
        return f"independent duels, and that one arm beats each other with a chance of {chance:g} or more"
    kinds = {
        "bernoulli": "from 0 to 1" if is_race else "of 0 or 1",
        "gaussian": "with normal noise of the given sigma",
    }
    outcomes = f"independent outcomes {kinds.get(state.family, f'of the {state.family} family')}"
    if is_race:
        return (
            f"{outcomes}, and that one arm stays best. Means may drift from one batch to the next, "
            "if batches have a few trials for each arm"
        )
    return f"{outcomes}, and means that do not drift. Under drift, use race"
