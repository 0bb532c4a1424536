"""Russo's experiments, on five Bernoulli arms with uniform priors."""

import gymnasium as gym
import numpy as np
from scipy import stats

from bandit_agents import compare, make_agent
from bandit_envs.best_arm import log_best_probabilities
from reproductions.page import COLOURS, STYLES, Page, cost, estimate, panels

MEANS = [0.1, 0.2, 0.3, 0.4, 0.5]
AGENTS = ["ttts", "ttvs", "ttps", "random", "thompson"]


def confidence(page: Page) -> None:
    """Russo: pulls against confidence"""
    deltas = [0.5, 0.25, 0.1, 0.05, 0.01, 0.001][: 4 if page.quick else None]
    summaries = [
        compare("BayesianBestArm", AGENTS, page.runs(1000), means=MEANS, delta=delta).summary
        for delta in deltas
    ]
    levels = [f"{1 - delta:g}" for delta in deltas]
    page.table(
        ["agent", *levels],
        ((f"`{name}`", *(cost(summary.loc[name], 0) for summary in summaries)) for name in AGENTS),
    )
    figure, axes = panels(1)
    for name, style in zip(AGENTS, STYLES, strict=False):
        means, errors = np.transpose(
            [summary.loc[name, ["mean_cost", "std_error"]] for summary in summaries]
        )
        axes.errorbar(
            np.log(np.reciprocal(deltas)),
            means,
            2 * errors,
            label=name,
            marker="o",
            markersize=3,
            **style,
        )
    axes.set_xticks(np.log(np.reciprocal(deltas)), levels)
    axes.set(xlabel="posterior confidence", ylabel="mean pulls", yscale="log")
    axes.legend()
    page.picture(figure, "Mean pulls until one arm's probability of being best reaches each level")


def _final_records(name: str, delta: float, runs: int) -> tuple[np.ndarray, np.ndarray]:
    """For each episode and arm: the pulls, and ln(1 / a_i) at the end."""
    env = gym.make("bandit_envs/BayesianBestArm-v0", means=MEANS, delta=delta)
    agent, (totals, pulls) = make_agent(name, env), np.zeros((2, runs, len(MEANS)))
    for run in range(runs):
        observation, over = env.reset(seed=run)[0], False
        agent.reset(seed=run)
        while not over:
            arm = agent.act(observation)
            observation, _, terminated, truncated, _ = env.step(arm)
            totals[run, arm] += observation[-1]
            pulls[run, arm] += 1
            over = terminated or truncated
    return pulls, -np.array(list(map(log_best_probabilities, totals, pulls, strict=True)))


def allocation(page: Page) -> None:
    """Russo: each arm's pulls and ln(1 / a_i) at confidence 0.999"""
    records = {
        name: _final_records(name, 0.05 if page.quick else 0.001, page.runs(500)) for name in AGENTS
    }
    figure, both = panels(2)
    for part, (axes, title) in enumerate(zip(both, ("pulls", "ln(1 / a_i)"), strict=True)):
        rows = []
        for place, (name, record) in enumerate(records.items()):
            means, errors = record[part].mean(0), stats.sem(record[part])
            rows.append(
                (f"`{name}`", *(estimate(*pair, part) for pair in zip(means, errors, strict=True)))
            )
            axes.bar(
                np.arange(5) + (place - 2) / 6,
                means,
                1 / 6,
                yerr=2 * errors,
                color=COLOURS[place],
                hatch=("", "//", "..", "xx", "\\\\")[place],
                label=name,
            )
        page.table([title, *(f"mean {mean}" for mean in MEANS)], rows)
        axes.set_xticks(range(5), MEANS)
        axes.set(xlabel="the arm's mean", ylabel=title, yscale=("log", "linear")[part])
    both[0].legend()
    page.picture(figure, "Pulls of each arm, and the evidence against it")
