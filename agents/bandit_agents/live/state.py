"""What follows from an experiment's events. New ones and recorded ones take the same path."""

import functools
import itertools
import math
from typing import Any

import gymnasium as gym

from bandit_agents.best_arm.base import ArmAgent
from bandit_agents.live.choosers import Chooser, CompiledChooser, ObservingChooser, Rehearsal
from bandit_agents.live.problems import Live, LiveBestArm, LiveReservoirRegret
from bandit_agents.live.store import ANSWER, ASK, CANCEL, POOL, TELL, Event
from bandit_agents.players.base import Player
from bandit_envs.core.kernels import Batch
from bandit_envs.drivers.unwrapping import is_plain, problem_of
from bandit_envs.errors import InputError


class ImpossibleEventError(Exception):
    """An event that cannot follow those before it."""


class State:
    """The trials, and the problem and agent that have been told their outcomes.

    Where there is a guarantee, outcomes are *counted* in the order asked, and those of arms a whole
    batch at a time. Which outcomes come quickest then makes no difference.
    """

    def __init__(self, env: gym.Env, player: Player | Chooser, seed: int) -> None:
        if isinstance(player, Player) and player.kernel is None:
            env, stepper = player.stepper(player.env)
            if not is_plain(env):
                raise InputError("An experiment cannot play an agent that needs a wrapper.")
        problem: Any = problem_of(env)
        problem.keep_history()
        self.problem: Batch[Live] = Batch(problem)
        self.problem.bind(_begin, 0)(seed)
        self._play = self.problem.bind(_play, 0, 0.0)
        self.rules: Live = self.problem.snapshot()
        if isinstance(player, Chooser):
            self.chooser = player
        elif player.kernel is not None:
            self.chooser = CompiledChooser(player.kernel, seed)
        else:
            self.chooser = ObservingChooser(env, stepper, self.problem, seed)

        self.keeps_order, self.keeps_batches = problem.has_answer, isinstance(problem, LiveBestArm)
        self.has_new_arms = isinstance(problem, LiveReservoirRegret)
        self.has_duels, self.family = problem.known.arms_per_move == 2, problem.family_name
        self.arm_numbers = range(problem.horizon + 1 if self.has_new_arms else problem.known.n_arms)
        self.least, self.most = problem.known.outcomes
        self.takes_late_outcomes = self.chooser.takes_late_outcomes and not self.has_new_arms
        self.takes_ties = self.chooser.takes_ties and not self.has_new_arms
        if self.keeps_batches and not problem.agent_stops:  # the test is proven for coins
            self.takes_ties = False

        # By trial. An outcome is None while it is awaited, and NaN if the trial was cancelled.
        self.actions: list[int] = []
        self.arms: list[tuple[int, Any]] = []
        self.batches: list[int] = []
        self.outcomes: list[float | None] = []
        self.pending: dict[int, None] = {}  # as a set that keeps its order
        self.n_events = self.n_counted = self.n_cancelled = self.n_unchosen = 0
        self.oldest_pending = self.oldest_uncounted = 0
        #: The named arms, once there is an answer. It is empty if the agent has named nobody.
        self.answer: list[int] | None = None
        self.recorded_answer: list[int] | None = None
        self.n_rehearsed: int | None = (
            None  # the trials that the rehearsal knows; None if it is stale
        )
        self.look_for_answer()

    @property
    def n_uncounted(self) -> int:
        """The trials that are awaited, or whose outcomes wait for earlier ones."""
        return len(self.actions) - self.n_cancelled - self.n_counted

    @property
    def n_waiting(self) -> int:
        """The outcomes that have been told, but wait for earlier ones."""
        return self.n_uncounted - len(self.pending)

    @property
    def room(self) -> float:
        """How many more trials may be asked for."""
        if self.keeps_order:
            return math.inf if self.answer is None else 0
        return self.rules.horizon - self.n_counted - self.n_uncounted

    @property
    def is_done(self) -> bool:
        """Whether there is an answer, or every outcome of the horizon has been told."""
        return not self.room and (self.keeps_order or not self.pending)

    def is_outcome(self, outcome: Any) -> bool:
        """Whether this is a float that a trial can give."""
        return (
            type(outcome) is float
            and self.least <= outcome <= self.most
            and (self.family != "poisson" or outcome.is_integer())
            and (self.family != "exponential" or outcome > 0)
        )

    def apply(self, event: Event) -> None:
        """Take in the next event, which is checked since compiled code trusts its indices."""
        kind, trial, batch, first, second, outcome = event
        if kind == ASK and self.is_possible(trial, batch, first, second):
            self.add_trial(batch, first, second)
        elif kind == CANCEL and trial in self.pending:
            self.n_cancelled += 1
            self.resolve(trial, math.nan)
        elif kind in (TELL, POOL) and trial in self.pending and self.is_outcome(outcome):
            self.resolve(trial, outcome)
        elif kind == ANSWER and (first is None or first in self.arm_numbers):
            named = [] if first is None else [first]
            self.answer = self.recorded_answer = (self.recorded_answer or []) + named
        else:
            raise ImpossibleEventError(event)
        self.n_events += 1

    def is_possible(self, trial: Any, batch: Any, first: Any, second: Any) -> bool:
        """Whether this can be the next trial. It stands even if this release would have stopped."""
        return (
            trial == len(self.actions)
            and (batch == trial or batch in self.batches[-1:])
            and first in self.arm_numbers
            and (second in self.arm_numbers if self.has_duels else second is None)
            and (self.keeps_order or self.room > 0)
        )

    def add_trial(self, batch: int, first: int, second: Any) -> None:
        """Note a trial. The agent chooses as it did then, so that its random numbers keep step."""
        action, chooser = self.rules_now().action_for(first, second), self.chooser
        if self.answer is None and (chooser.spreads_trials or not self.n_uncounted):
            self.n_unchosen += chooser.peek() != action
            if chooser.spreads_trials:  # any other is asked again, if its trial is cancelled
                chooser.upcoming.popleft()
        self.pending[len(self.actions)] = None
        self.actions.append(action)
        self.arms.append((first, second))
        self.batches.append(batch)
        self.outcomes.append(None)

    def rules_now(self) -> Live:
        """The problem, to translate actions. Only in a reservoir does their meaning change."""
        return self.problem.snapshot() if self.has_new_arms else self.rules

    def resolve(self, trial: int, outcome: float) -> None:
        """Note a trial's end, and count every outcome whose turn has come."""
        del self.pending[trial]
        outcomes = self.outcomes
        outcomes[trial], self.n_rehearsed = outcome, None
        if not self.keeps_order:
            self.count(range(trial, trial + 1))
            return
        while self.oldest_pending < len(outcomes) and outcomes[self.oldest_pending] is not None:
            self.oldest_pending += 1
        start, end = self.oldest_uncounted, self.oldest_pending
        if self.keeps_batches and end < len(outcomes):
            end = self.batches[end]
        while start < end:
            stop = start + 1
            while self.keeps_batches and stop < end and self.batches[stop] == self.batches[start]:
                stop += 1
            self.count(range(start, stop))
            self.look_for_answer()
            self.oldest_uncounted = start = stop

    def count(self, trials: range) -> None:
        """Play the problem, and tell the agent, the outcomes of a batch."""
        outcomes: list[Any] = self.outcomes
        told = [trial for trial in trials if not math.isnan(outcomes[trial])]
        self.n_counted += len(told)
        self.chooser.expect(len(told))
        for trial in told:
            self.step(self.actions[trial], outcomes[trial])

    def step(self, action: int, outcome: float) -> None:
        """One step of the problem and, until there is an answer, of the agent."""
        has_answer = self._play(action, outcome)
        if self.answer is None and has_answer:
            self.answer = self.problem.snapshot().named()
        elif self.answer is None:
            self.chooser.upcoming.clear()
            self.chooser.learn(action, outcome)

    def look_for_answer(self) -> None:
        """Let the agent name its answer, if that is what it would do next."""
        chooser = self.chooser
        while self.keeps_order and self.answer is None:
            if self.n_uncounted and not chooser.has_decided():
                return
            if self.rules.is_trial(chooser.peek()):
                return
            self.step(chooser.peek(), 0.0)

    def new_trials(self, count: int) -> list[Event]:
        """The events that ask for a batch."""
        chooser, start = self.chooser, len(self.actions)
        if chooser.spreads_trials:
            actions = [chooser.peek(place) for place in range(count)]
        else:
            actions = [] if self.n_uncounted else [chooser.peek()]
            actions += self.rehearse(actions, count - len(actions))
        # An answer that rests on no new outcome is no answer, so earlier trials are repeated.
        rules = self.rules_now()
        trials = list(filter(rules.is_trial, actions))
        if len(trials) < count:
            repeats = itertools.cycle(self.uncounted_actions(0) + trials)
            trials += itertools.islice(repeats, count - len(trials))
        return [
            (ASK, trial, start, *rules.arms_in(action), None)
            for trial, action in enumerate(trials, start)
        ]

    def rehearse(self, chosen: list[int], count: int) -> list[int]:
        """What the agent would choose next, if the awaited trials and `chosen` went as expected."""
        if not count:
            return []
        rehearsal = self.rehearsal
        actions: list[int] = []
        if self.n_rehearsed is None:
            rehearsal.begin(len(self.actions), functools.cache(self.problem.snapshot().expected))
        rehearsal.suppose(self.uncounted_actions(self.n_rehearsed or 0) + chosen)
        while len(actions) < count and self.rules.is_trial(action := rehearsal.choose()):
            actions.append(action)
            rehearsal.suppose([action])
        self.n_rehearsed = len(self.actions) + len(chosen) + count
        return actions

    @functools.cached_property
    def rehearsal(self) -> Rehearsal:
        """Made on first use, since many experiments never need one."""
        assert isinstance(self.chooser, CompiledChooser)
        agent, is_discrete = self.chooser.agent, self.family in ("bernoulli", "poisson")
        # These go by sums of outcomes. Rounding would show them leaders among equal arms.
        return Rehearsal(agent, is_discrete and not isinstance(agent.template, ArmAgent))

    def uncounted_actions(self, start: int) -> list[int]:
        """The actions of the trials from `start` on that the agent has yet to hear of."""
        if not self.keeps_order:
            later = itertools.takewhile(lambda trial: trial >= start, reversed(self.pending))
            return [self.actions[trial] for trial in later]
        trials = range(max(start, self.oldest_uncounted), len(self.actions))
        return [self.actions[trial] for trial in trials if not self.is_cancelled(trial)]

    def is_cancelled(self, trial: int) -> bool:
        """Whether the trial will never have an outcome."""
        return math.isnan(self.outcomes[trial] or 0.0)


def _begin(problem: Live, seed: int) -> None:
    problem.seed = seed
    problem.reset()


def _play(problem: Live, action: int, outcome: float) -> bool:
    problem.outcome = outcome
    problem.step(action)
    return problem.is_answered()
