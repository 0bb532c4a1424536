"""`compare`: the same episodes for every agent."""

import math
from concurrent.futures import Executor
from os import PathLike
from typing import Any

import gymnasium as gym

from bandit_agents.catalog import profile_of
from bandit_agents.evaluation.description import describe_run, shown_settings, versions
from bandit_agents.evaluation.loops import curve_length
from bandit_agents.evaluation.recorder import checkpoints
from bandit_agents.evaluation.replay import Key, first_mismatch
from bandit_agents.evaluation.scheduling import Runner, block_size, jobs_for, work_per_episode
from bandit_agents.evaluation.store import Store
from bandit_agents.players.adapters import labelled_players
from bandit_agents.players.base import Player
from bandit_agents.players.sight import sight_options
from bandit_agents.reports.blocks import Block
from bandit_agents.reports.results import Results
from bandit_envs.core import checks
from bandit_envs.core.problem import Problem
from bandit_envs.core.random import seed_key
from bandit_envs.drivers.unwrapping import copy_for_comparison, problem_of, single_env, time_limit
from bandit_envs.errors import InputError

MAX_EPISODES = 10**8
MAX_STEPS_PER_AGENT = 10**12


def compare(
    env: Any,
    agents: Any = None,
    episodes: int | None = None,
    seed: int | None = 0,
    *,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: bool | None = None,
    shuffle: bool | None = None,
    out: str | PathLike[str] | None = None,
    **settings: Any,
) -> Results:
    """Run agents on the same episodes, and measure their unshaped cost.

    Parameters
    ----------
    env : env or str
        One env, with any wrappers, or an id.
    agents : list or dict, optional
        Names, "module:Class" paths, classes, factories, agents, models, model files, and the results
        of `batched` and `viewing`; a dict gives them labels. By default, the problem's line-up.
    episodes : int, optional
        By default 10,000, or fewer where episodes are long.
    seed : int, default 0
        Episode e depends on it and e alone.
    workers : int, optional
        Threads for compiled agents; by default, one for each core. They never change a number.
    executor : concurrent.futures.Executor, optional
        To play on, in place of those threads.
    progress : bool, optional
        Whether to show a bar; by default, in a terminal.
    shuffle : bool, optional
        Whether a given instance is renumbered each episode; by default it is.
    out : path, optional
        A folder that keeps finished work. The same call resumes it, once a replay of some of its
        episodes has shown that nothing has changed.
    **settings
        The problem's, with an id.

    Returns
    -------
    Results
    """
    runner = Runner(workers, executor, progress)
    comparison = Comparison(prepared_env(env, settings, shuffle), agents, episodes, seed, out)
    comparison.check_by_replay(runner)
    return comparison.play(runner)


class Comparison:
    """A checked comparison, with whatever its folder already holds. Making one writes nothing."""

    def __init__(
        self,
        env: gym.Env,
        agents: Any,
        episodes: int | None,
        seed: int | None,
        out: str | PathLike[str] | None,
    ) -> None:
        episodes, seed = checked_episodes(env, episodes), seed_key(seed)
        by_label = labelled_players(agents, env)
        self.env, self.players = env, list(by_label.values())
        self.run: dict[str, Any] = describe_run(env, episodes, seed) | {
            "agents": list(by_label),
            "options": [each.options | sight_options(each.env, env) for each in self.players],
        }
        self.sizes = [block_size(player, episodes) for player in self.players]
        self.store, stored = None, None
        if out is not None:
            self.run["weights"] = [player.digest() for player in self.players]
            self.store = Store(out)
            stored = self.store.check(self.run)
        if stored:
            self.sizes = stored["block_sizes"]
        self.jobs = {
            (index, job.first): job
            for index, (player, size) in enumerate(zip(self.players, self.sizes, strict=True))
            for job in jobs_for(player, seed, episodes, size)
        }
        self.blocks: dict[Key, Block] = {}
        if self.store and stored:
            self.blocks = self.store.read_blocks(stored, self.jobs)

    def check_by_replay(self, runner: Runner) -> None:
        """Refuse a folder whose episodes do not come out the same when played again."""
        mismatch = first_mismatch(self.jobs, self.blocks, runner)
        if self.store and mismatch:
            player, episode = mismatch
            raise self.store.different_run(
                f"{self.run['agents'][player]} now plays episode {episode} differently: the agent "
                "or the env has changed, or takes randomness from elsewhere than its seed"
            )

    def play(self, runner: Runner, title: str = "Comparing") -> Results:
        """Play the blocks that are missing, keeping each as it is finished."""
        notes, store = self._notes(), self.store
        if store:
            store.claim(self.run, notes)

        def keep(key: Key, block: Block) -> None:
            self.blocks[key] = block
            if store:
                store.write_block(key, block)

        missing = {key: job for key, job in self.jobs.items() if key not in self.blocks}
        runner.run(title, missing, keep)
        results = Results(self.run | notes, self.blocks)
        if store:
            store.write_reports(results)
        return results

    def _notes(self) -> dict[str, Any]:
        """What reports need, beside the run and its episodes."""
        env, problem = self.env, problem_of(self.env)
        profile = profile_of(problem)
        facts = {"cost_name": problem.cost_name, "has_answer": problem.has_answer}
        return {
            "block_sizes": self.sizes,
            "shown_settings": shown_settings(env),
            "enough_episodes": min(default_episodes(problem), 1000),
            "facts": facts | profile.facts(problem),
            "exact": [_exact_cost(player) for player in self.players],
            "checkpoints": checkpoints(curve_length(env)).tolist(),
            "versions": versions(),
        }


def _exact_cost(player: Player) -> float | None:
    problem = problem_of(player.env)
    # Exact methods put states to a policy out of order, which only the summary can show.
    if player.kernel is None and problem.view_name != "summary":
        return None
    return profile_of(problem).exact_cost(player.env, player)


def prepared_env(env: Any, settings: dict[str, Any], shuffle: bool | None = None) -> gym.Env:
    """Our own copy of a user's env, or a new one for an id."""
    return copy_for_comparison(single_env(env, settings, "compare"), shuffle)


def checked_episodes(env: gym.Env, episodes: int | None) -> int:
    """The user's number of episodes, if it is within the limits, or else the default."""
    problem = problem_of(env)
    if episodes is None:
        return default_episodes(problem)
    episodes = checks.integer("episodes", episodes, 1, MAX_EPISODES)
    steps = episodes * min(problem.typical_steps, time_limit(env) or math.inf)
    if steps > MAX_STEPS_PER_AGENT:
        raise InputError(
            f"{episodes:,} episodes are about {steps:.0e} steps for each agent, over the limit of "
            f"{MAX_STEPS_PER_AGENT:.0e}. Run fewer episodes."
        )
    return episodes


def default_episodes(problem: Problem) -> int:
    """10,000, or a round number fewer where episodes are long.

    The costs of long episodes have heavy tails, so more time is spent to come near 1000 of them.
    """
    work = work_per_episode(problem)
    quick = (1e7 if problem.features.n_rows > 1 else 1e9) / work
    affordable = max(quick, min(1000, 2e8 / work))
    return next((n for n in (10_000, 5000, 2000, 1000, 500, 200, 100) if n <= affordable), 50)
