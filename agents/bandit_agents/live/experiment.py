"""`Experiment`: checks what a user says, writes it to the file, and plays what the file holds."""

import contextlib
import logging
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Self

lazy import pandas as pd
lazy from matplotlib.figure import Figure

from bandit_agents.live import standing
from bandit_agents.live.events import MAX_BATCH, ending_events, pooled_events
from bandit_agents.live.setup import Setup
from bandit_agents.live.state import ImpossibleEventError, State
from bandit_agents.live.store import ANSWER, ASK, Event, Store
from bandit_agents.progress import progress_bar
from bandit_envs.core import checks
from bandit_envs.errors import InputError

_LOG = logging.getLogger("bandit_envs")


class Trial(NamedTuple):
    """Something to try: the name of one arm, or those of a duel's two."""

    id: int
    arms: tuple[str, ...]


class Experiment:
    """An agent that plays a problem on real outcomes, kept in one SQLite file.

    Make one with `create` or `open`. Threads and processes may use it at once. What a call has
    recorded is on the disk when it returns, and one that raises an `InputError` has changed nothing.
    """

    def __init__(self, store: Store, setup: Setup, state: State) -> None:
        self._store, self._setup, self._state = store, setup, state
        self._is_astray = False  # whether the state may hold something that the file does not
        self._warned_of: int | None = None

    @classmethod
    def create(
        cls,
        path: str | PathLike[str],
        id: str,
        arms: Iterable[object] | None = None,
        agent: Any = None,
        *,
        seed: int | None = 0,
        ties: bool | None = None,
        **settings: Any,
    ) -> Self:
        """Begin an experiment in a new file.

        Parameters
        ----------
        path : path
        id : str
            "BestDueler", "BestArm" or a regret problem.
        arms : list of str
            Their names. A reservoir takes none.
        agent : optional
            Anything that `compare` takes. By default `race`, or a good rule for the regret.
        seed : int, default 0
        ties : bool, optional
            Whether outcomes between 0 and 1 may come. If so, an agent that cannot take them is
            refused now. By default they are allowed if the agent takes them.
        **settings
            Those of the problem that a player may know, such as `delta` or `horizon`.

        Returns
        -------
        Experiment
        """
        setup = Setup.new(id, arms, agent, seed, ties, settings)
        state = setup.first_state()
        return cls(Store.create(Path(path), setup.names, setup.header), setup, state)

    @classmethod
    def open(cls, path: str | PathLike[str], agent: Any = None) -> Self:
        """Go on with an experiment.

        Parameters
        ----------
        path : path
        agent : optional
            The same again, if it was not given by a registered name. A file never makes code load.

        Returns
        -------
        Experiment
        """
        store = Store(Path(path))
        setup = Setup(*store.read_header(), agent)
        experiment = cls(store, setup, setup.first_state())
        experiment._catch_up()
        return experiment

    def ask(self, n: int = 1) -> list[Trial]:
        """Hand out a batch of trials.

        Parameters
        ----------
        n : int, default 1

        Returns
        -------
        list of Trial
            Empty once there is an answer, and no longer than a horizon has room for.
        """
        n = checks.integer("The number of trials", n, 1, MAX_BATCH)
        with self._writing() as state:
            start, count = len(state.actions), int(min(n, state.room))
            if count:
                self._warn_if_held_up(state)
                self._setup.check_can_ask(state, count)
                self._is_astray = True  # choosing changes the agent
                self._record(state.new_trials(count))
            trials = self._trials(state, range(start, start + count))
        if 0 < count < n:
            _LOG.warning(f"The horizon had room for only {count:,} of the {n:,} trials.")
        return trials

    def tell(self, trial: Trial | int, outcome: float) -> None:
        """Record an outcome. Telling it again is harmless.

        Parameters
        ----------
        trial : Trial or int
        outcome : float
            The arm's reward. For a duel, 1 if the first arm won, 0 if the second did, 0.5 for a tie.
        """
        self.tell_many([(trial, outcome)])

    def tell_many(
        self, outcomes: Mapping[Any, float] | Iterable[Any], cancel: Iterable[Trial | int] = ()
    ) -> None:
        """Record many outcomes, all or none.

        Parameters
        ----------
        outcomes : mapping, or pairs, of trial and outcome
        cancel : list of Trial or int, optional
            Trials to cancel along with them.
        """
        pairs = outcomes.items() if hasattr(outcomes, "items") else outcomes
        told, cancelled = list(pairs), list(cancel)
        with self._writing() as state:
            self._record(ending_events(state, self._setup, told, cancelled))

    def tell_counts(
        self,
        counts: Mapping[str, tuple[float, float]],
        *,
        cancel_rest: bool = False,
        unasked: bool = False,
    ) -> None:
        """Record a batch of Bernoulli arms' outcomes, as counts. They go to the oldest pending trials.

        Parameters
        ----------
        counts : mapping of str to (int, int)
            The successes and the trials of each arm, since the last counts.
        cancel_rest : bool, default False
            Whether to cancel the trials that are then still pending.
        unasked : bool, default False
            Whether an arm may have had more trials than are pending. Counts that are told twice
            are then counted twice.
        """
        flags = checks.flag("cancel_rest", cancel_rest), checks.flag("unasked", unasked)
        with self._writing() as state:
            self._record(pooled_events(state, self._setup, counts, *flags))

    def cancel(self, *trials: Trial | int) -> None:
        """Give up on trials, for a reason that has nothing to do with their outcomes.

        Parameters
        ----------
        *trials : Trial or int
        """
        self.tell_many([], cancel=trials)

    def run(
        self,
        judge: Callable[..., float],
        budget: int | None = None,
        *,
        resume: bool = True,
        progress: bool | None = None,
    ) -> Any:
        """Ask, judge and tell, one trial at a time, until the end or the budget.

        Parameters
        ----------
        judge : callable
            From an arm's name, or a duel's two names, to the outcome. If it raises, its trial stays
            pending.
        budget : int, optional
            The most calls of `judge` in this run.
        resume : bool, default True
            Whether it first judges the pending trials, such as those of a run that was killed. Turn
            it off where other workers hold them.
        progress : bool, optional
            Whether to show a bar. By default only in a terminal.

        Returns
        -------
        str or None
            The `answer`.
        """
        limit = math.inf if budget is None else checks.integer("budget", budget, 0, math.inf)
        left_over = self.pending[::-1] if checks.flag("resume", resume) else []
        with self._reading() as state:
            most = min(limit, state.room + len(left_over))
        total: Any = None if most == math.inf else most
        calls = 0
        with progress_bar("Trials", total, progress) as advance:
            while calls < limit and not self.done:
                while left_over and left_over[-1].id not in self._state.pending:
                    left_over.pop()
                trials = [left_over.pop()] if left_over else self.ask()
                if not trials:
                    break
                self._tell_judged(trials[0], judge(*trials[0].arms))
                calls += 1
                advance(1)
        return self.answer

    @property
    def done(self) -> bool:
        """Whether there is an answer, or every outcome of the horizon has been told."""
        with self._reading() as state:
            return state.is_done

    @property
    def answer(self) -> Any:
        """The name of the best arm, which is final; a list for `top` over 1. None until then."""
        with self._reading() as state:
            return self._answer(state)

    @property
    def arms(self) -> list[str]:
        """The arms' names."""
        with self._reading() as state:
            return list(self._names(state))

    @property
    def pending(self) -> list[Trial]:
        """The trials that have been handed out, and neither told nor cancelled."""
        with self._reading() as state:
            return self._trials(state, state.pending)

    @property
    def trials(self) -> list[Trial]:
        """Every trial that has been handed out, in the order of their ids."""
        with self._reading() as state:
            return self._trials(state, range(len(state.actions)))

    @property
    def status(self) -> dict[str, Any]:
        """Where things stand, as plain values: the counts, the leader, the table and the guarantee."""
        with self._reading() as state:
            rows = standing.arm_rows(state, self._names(state))
            leaders = [row["arm"] for row in rows if row["state"] in ("leader", "answer")]
            return self._setup.summary(state) | {
                "done": state.is_done,
                "answer": self._answer(state),
                "leader": next(iter(leaders), None),
                "outcomes": len(state.actions) - len(state.pending) - state.n_cancelled,
                "pending": len(state.pending),
                "cancelled": state.n_cancelled,
                "arms": rows,
                "guarantee": standing.guarantee_of(state),
                "notes": standing.notes_on(state) + self._setup.limits(state),
            }

    @property
    def table(self) -> pd.DataFrame:
        """By arm: its `state`, `outcomes`, `pending` trials, `mean`, and the `evidence` against it.

        Its `attrs` hold the `guarantee` and the `notes`.
        """
        status = self.status
        table = pd.DataFrame(status["arms"]).set_index("arm")
        table.attrs = {name: status[name] for name in ("guarantee", "notes")}
        return table

    def plot(self) -> Figure:
        """The problem's picture of the outcomes that count so far, and the evidence."""
        with self._reading() as state:
            return standing.picture_of(state, self._names(state), self._setup.title)

    def close(self) -> None:
        """Let go of the file. This also happens when the experiment is no longer used."""
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).open, (self._store.address, self._setup.given_agent)

    def __repr__(self) -> str:
        return f"<Experiment {self._store.path}: {self._setup.title}>"

    @contextlib.contextmanager
    def _reading(self) -> Iterator[State]:
        """The state, with whatever other processes have added."""
        with self._store.lock:
            yield self._catch_up()

    @contextlib.contextmanager
    def _writing(self) -> Iterator[State]:
        """The same, with other writers kept out."""
        with self._store.lock:
            if self._is_astray:  # a whole replay should keep nobody waiting
                self._catch_up()
            with self._store.transaction():
                yield self._catch_up()
            self._is_astray = False

    def _catch_up(self) -> State:
        if self._is_astray:
            self._state = self._setup.first_state()
        state = self._state
        events = self._store.events_after(state.n_events)
        self._is_astray = True
        try:
            for event in events:
                state.apply(event)
        except ImpossibleEventError:
            raise InputError(
                f"{self._store.path} is damaged: its event {state.n_events + 1} is impossible."
            ) from None
        self._is_astray = False
        return state

    def _record(self, events: list[Event]) -> None:
        """Play new events and write them, with the answer if they bring it."""
        state, self._is_astray = self._state, True
        for event in events:
            state.apply(event)
        if state.answer is not None and state.recorded_answer is None:
            for arm in state.answer or [None]:  # type: ignore[list-item]
                events.append((ANSWER, None, None, arm, None, None))
                state.apply(events[-1])
        self._store.append(events)

    def _tell_judged(self, trial: Trial, outcome: float) -> None:
        """A run that starts beside another takes up the trial which that one is judging.

        The later outcome is then kept as one more trial of the same arms.
        """
        with self._writing() as state:
            id, has_room = trial.id, state.keeps_order or state.room
            if id not in state.pending and state.takes_late_outcomes and has_room:
                id = len(state.actions)
                self._record([(ASK, id, id, *state.arms[trial.id], None)])
            self._record(ending_events(state, self._setup, [(id, outcome)], []))

    def _warn_if_held_up(self, state: State) -> None:
        """A trial that was lost, as in a crash, would keep the experiment from ever ending."""
        is_held_up = state.n_waiting >= max(100, 10 * len(state.pending))
        if is_held_up and self._warned_of != state.oldest_pending:
            self._warned_of = state.oldest_pending
            _LOG.warning(standing.waiting_note(state))

    def _answer(self, state: State) -> Any:
        names = [self._setup.names[arm] for arm in state.answer or []]
        return names if len(names) > 1 else next(iter(names), None)

    def _names(self, state: State) -> list[str]:
        return self._setup.names or list(map(str, range(max(state.arms, default=(0,))[0] + 1)))

    def _trials(self, state: State, ids: Iterable[int]) -> list[Trial]:
        return [Trial(id, self._setup.names_of(state.arms[id])) for id in ids]
