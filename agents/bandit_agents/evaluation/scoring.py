"""`score`: a comparison on each fixed task that a player fits."""

from collections.abc import Iterable
from concurrent.futures import Executor
from os import PathLike
from typing import Any

import gymnasium as gym

from bandit_agents.catalog import every_agent
from bandit_agents.evaluation.comparison import Comparison, prepared_env
from bandit_agents.evaluation.scheduling import Runner
from bandit_agents.evaluation.store import Store
from bandit_agents.evaluation.tasks import SEED, VERSION, Task, chosen_tasks
from bandit_agents.players.adapters import as_player, label_entries, unused_label
from bandit_agents.players.base import Player, begin_episode
from bandit_agents.players.sight import Sight
from bandit_agents.reports.scores import Scores
from bandit_agents.writing import write_csv
from bandit_envs.drivers.unwrapping import problem_of
from bandit_envs.errors import InputError, MissingExtraError


def score(
    agents: Any = None,
    tasks: str | Iterable[str] = "all",
    *,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: bool | None = None,
    out: str | PathLike[str] | None = None,
) -> Scores:
    """Play the fixed tasks that an agent fits, and set its costs against the best published rule's.

    Parameters
    ----------
    agents : agent, list or dict, optional
        Whatever `compare` takes. By default, every registered agent.
    tasks : str or list of str, default "all"
        Names of tasks, such as "Bandit-easy"; of ids; of levels; or of the groups "reservoirs",
        "duels" and "identification". A task is played if any of them covers it.
    workers, executor, progress
        As for `compare`.
    out : path, optional
        Each task has a folder there, and the same call resumes.

    Returns
    -------
    Scores
    """
    runner, chosen = Runner(workers, executor, progress), chosen_tasks(tasks)
    envs = {task.name: prepared_env(task.id, dict(task.settings)) for task in chosen}
    seats = _Seats(envs)
    if agents is None:
        seats.add_every_agent(chosen)
    else:
        for label, agent in label_entries(agents):
            seats.add(label, agent)
    played = [task for task in chosen if seats.players[task.name]]
    store = None if out is None else Store(out, "score.json")
    run = {"version": VERSION, "tasks": [task.name for task in played], "agents": seats.labels}
    if store:
        store.check(run)
    comparisons = {}
    for task in played:
        folder, players = store.folder / task.name if store else None, seats.players[task.name]
        comparisons[task.name] = Comparison(envs[task.name], players, task.episodes, SEED, folder)
        comparisons[task.name].check_by_replay(runner)
    if store:
        store.claim(run, {})
    results = {name: each.play(runner, name) for name, each in comparisons.items()}
    scores = Scores(VERSION, played, results, seats.skipped)
    if store:
        write_csv(scores.table, store.folder / "scores.csv")
    return scores


class _Seats:
    """For each task, the players that fit it, by their labels."""

    def __init__(self, envs: dict[str, gym.Env]) -> None:
        self.envs = envs
        self.players: dict[str, dict[str, Player]] = {name: {} for name in envs}
        self.labels: list[str] = []
        self.skipped: dict[tuple[str, str], str] = {}

    def add(self, given_label: str | None, agent: Any) -> None:
        seats = {name: _seat(agent, given_label, env) for name, env in self.envs.items()}
        fitting = {name: seat for name, seat in seats.items() if isinstance(seat, Player)}
        if not fitting:
            name, error = next(iter(seats.items()))
            assert isinstance(error, Exception)
            if len({_reason(each) for each in seats.values()}) == 1:  # the agent is at fault
                raise error
            raise InputError(f"The agent fits none of the tasks. On {name}: {_reason(error)}")
        own_name = next(iter(fitting.values())).name
        label = unused_label(own_name if given_label is None else given_label, self.labels)
        self.labels.append(label)
        for name, seat in seats.items():
            if isinstance(seat, Player):
                self.players[name][label] = seat
            else:
                self.skipped[label, name] = _reason(seat)

    def add_every_agent(self, tasks: list[Task]) -> None:
        for task in tasks:
            env = self.envs[task.name]
            for name in every_agent(task.id, problem_of(env)):
                if isinstance(seat := _seat(name, name, env), Player):
                    self.players[task.name][name] = seat
        self.labels = list({label: None for players in self.players.values() for label in players})


def _seat(agent: Any, label: str | None, env: gym.Env) -> Player | Exception:
    """The agent's player for this env, or else why it does not fit."""
    try:
        player = as_player(agent, env, Sight())
        player.check(player.env, label or player.name)
        if player.kernel is None:  # it declares nothing, so only a first step can tell
            own_env, stepper = player.stepper(player.env)
            own_env.step(stepper.act(begin_episode(own_env, stepper, SEED, 0)))
    except MissingExtraError, OSError, MemoryError:
        raise
    except Exception as error:
        return error
    return player


def _reason(error: Any) -> str:
    return str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
