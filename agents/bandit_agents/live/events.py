"""From the outcomes that a user tells to the events that record them. Bad ones are refused here."""

import math
import numbers
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from bandit_agents.live.problems import LivePulls
from bandit_agents.live.setup import Setup
from bandit_agents.live.state import State
from bandit_agents.live.store import ASK, CANCEL, POOL, TELL, Event
from bandit_envs.core import checks
from bandit_envs.errors import InputError, unknown

MAX_BATCH = 1_000_000
_OUTCOMES = {
    "bernoulli": "a number from 0 to 1",
    "gaussian": "a number from -1e30 to 1e30",
    "poisson": "a whole number from 0 to 1e30",
    "exponential": "a number above 0, up to 1e30",
}


def ending_events(state: State, setup: Setup, told: list[Any], cancelled: list[Any]) -> list[Event]:
    """For pairs of trial and outcome, and for trials to cancel. What is already so needs none."""
    endings = []
    for pair in told:
        if not isinstance(pair, Collection) or len(pair) != 2:
            raise InputError(f"Give outcomes by trial, or as pairs of the two, not {pair!r}.")
        trial, outcome = pair
        id = _checked_trial(state, setup, trial)
        endings.append((id, _checked_outcome(state, setup, id, outcome)))
    endings += [(_checked_trial(state, setup, trial), math.nan) for trial in cancelled]
    new: dict[int, float] = {}
    for id, outcome in endings:
        before = new.get(id, state.outcomes[id])
        if before is None:
            new[id] = outcome
        elif before != outcome and not (math.isnan(before) and math.isnan(outcome)):
            raise InputError(
                f"Trial {id} was already {_ending(before)}, so it cannot be {_ending(outcome)}."
            )
    return [
        _cancel(id) if math.isnan(outcome) else (TELL, id, None, None, None, outcome)
        for id, outcome in new.items()
    ]


def pooled_events(
    state: State, setup: Setup, counts: Any, cancel_rest: bool, unasked: bool
) -> list[Event]:
    """For each arm's successes and trials.

    The successes are dealt out at random. That is how single outcomes would have fallen, so a test
    that looks after each of them is not misled.
    """
    if not (isinstance(state.rules, LivePulls) and state.family == "bernoulli"):
        raise InputError("Counts are for Bernoulli arms. Tell these outcomes one for each trial.")
    pairs = _checked_counts(setup.names, counts)
    pending = defaultdict(list)
    for id in state.pending:
        pending[state.actions[id]].append(id)
    surplus: list[int] = []
    for arm, (_, trials) in pairs.items():
        if trials > len(pending[arm]) and not unasked:
            raise InputError(
                f"The arm {setup.names[arm]!r} has {len(pending[arm]):,} pending trials, not "
                f"{trials:,}. Were these counts told before? If they are all new, say so with "
                "unasked=True or --unasked."
            )
        surplus += [arm] * (trials - len(pending[arm]))
    if len(surplus) > state.room and not state.keeps_order:
        raise InputError(f"The horizon has room for only {state.room:,} more trials.")
    if surplus and not state.takes_late_outcomes:
        raise InputError(f"{setup.agent_name} cannot take trials that it did not ask for.")

    rng, start = np.random.default_rng([setup.header["seed"], state.n_events]), len(state.actions)
    batch = (
        state.batches[-1]
        if start and state.batches[-1] <= max(state.pending, default=-1)
        else start
    )
    events: list[Event] = []
    for id, arm in enumerate(rng.permutation(surplus).tolist(), start):
        events.append((ASK, id, batch, arm, None, None))
        pending[arm].append(id)
    outcomes: dict[int, float] = {}
    for arm, (successes, trials) in pairs.items():
        dealt = 1.0 * (rng.permutation(trials) < successes)
        outcomes |= zip(pending[arm], dealt.tolist(), strict=False)
    events += [(POOL, id, None, None, None, outcomes[id]) for id in sorted(outcomes)]
    return events + [_cancel(id) for id in state.pending if cancel_rest and id not in outcomes]


def _cancel(id: int) -> Event:
    return CANCEL, id, None, None, None, None


def _ending(outcome: float) -> str:
    return "cancelled" if math.isnan(outcome) else f"told as {outcome!r}"


def _checked_trial(state: State, setup: Setup, trial: Any) -> int:
    id = checks.integer("A trial's id", getattr(trial, "id", trial), -math.inf, math.inf)
    if not 0 <= id < len(state.actions):
        last = f"The last is {len(state.actions) - 1}." if state.actions else "Ask for some first."
        raise InputError(f"There is no trial {id}. {last}")
    if hasattr(trial, "arms") and tuple(trial.arms) != (arms := setup.names_of(state.arms[id])):
        raise InputError(f"Trial {id} is of {arms}, not {trial.arms}. Is it another experiment's?")
    return id


def _checked_outcome(state: State, setup: Setup, id: int, outcome: Any) -> float:
    is_number = (
        isinstance(outcome, numbers.Real | np.bool_) and state.least <= outcome <= state.most
    )
    if not (is_number and state.is_outcome(float(outcome))):
        wanted = _OUTCOMES[state.family]
        raise InputError(f"The outcome of trial {id} must be {wanted}, not {outcome!r}.")
    if state.family == "bernoulli" and outcome not in (0, 1) and not state.takes_ties:
        raise InputError(f"Trial {id}: {setup.no_ties(state)}")
    return float(outcome)


def _checked_counts(names: list[str], counts: Any) -> dict[int, tuple[int, int]]:
    if not isinstance(counts, Mapping):
        raise InputError("Give counts as {arm: (successes, trials)}.")
    arms, checked = {name: arm for arm, name in enumerate(names)}, {}
    for name, pair in counts.items():
        if str(name) not in arms:
            raise unknown("arm", name, names)
        if np.shape(pair) != (2,):
            raise InputError(f"The counts of {name!r} must be (successes, trials), not {pair!r}.")
        successes, trials = pair
        trials = checks.integer(f"The number of trials of {name!r}", trials, 0, math.inf)
        successes = checks.integer(f"The number of successes of {name!r}", successes, 0, math.inf)
        if successes > trials:
            raise InputError(f"The arm {name!r} has {successes:,} successes in {trials:,} trials.")
        checked[arms[str(name)]] = successes, trials
    checks.integer("The number of trials", sum(pair[1] for pair in checked.values()), 0, MAX_BATCH)
    return checked
