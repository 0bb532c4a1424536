"""Tables say what was run, and rank no agent by a saving that it bought with errors."""

import gymnasium as gym
import numpy as np
import pytest
from scipy import stats

from bandit_agents import Results, compare, sweep
from bandit_agents.reports.blocks import Block
from bandit_agents.reports.intervals import Sample
from tests.support import make


def test_the_summary_matches_scipy_and_the_episodes():
    results = compare("BestDueler", ["grr", "mgrr"], 300, delta=0.4)
    costs = results.episodes.pivot(index="episode", columns="agent", values="cost")
    row = results.summary.loc["grr"]
    assert row.std_error == pytest.approx(stats.sem(costs.grr))
    assert row.interval == Sample.of(costs.grr.to_numpy()).interval()
    right = round(300 * row.accuracy)
    ends = stats.beta.ppf([0.025, 0.975], [right, right + 1], [301 - right, 300 - right])
    assert row.accuracy_interval == pytest.approx(ends)
    assert [row["median"], row.q90] == costs.grr.quantile([0.5, 0.9]).tolist()
    paired = results.differences().loc["mgrr", "grr"]
    assert paired.interval == Sample.of((costs.mgrr - costs.grr).to_numpy()).interval()
    assert paired.std_error < results.summary.std_error.pow(2).sum() ** 0.5


def test_the_band_ends_at_the_summarys_interval():
    results = compare("CondorcetDuel", ["ws-w"], 200, horizon=3000)
    last = results.curves.iloc[-1]
    assert (last.low, last.high) == pytest.approx(results.summary.interval.item())


@pytest.mark.slow
def test_under_a_budget_being_wrong_more_often_does_not_win():
    means = [0.5] + [0.4] * 19
    summary = compare(
        "BayesianBestArm", ["round-robin", "eb-tci"], 100, means=means, budget=2000
    ).summary
    assert summary.index.tolist() == ["eb-tci", "round-robin"]
    assert summary.accuracy.is_monotonic_decreasing
    assert summary.mean_cost.is_monotonic_decreasing


class OneArm:
    def act(self, observation):
        return 0


@pytest.mark.slow
def test_with_no_promise_of_delta_accuracy_ranks_first():
    results = compare("BayesianBestArm", [OneArm, "ttts"], 100, budget=15, delta=1e-9)
    assert results.summary.mean_cost.tolist() == [15, 15]
    assert results.summary.index.tolist() == ["ttts", "OneArm"]
    assert "less accurate than the best rank last" in repr(results)


@pytest.mark.parametrize(
    ("episodes", "errors", "aim", "first"),
    [
        (3000, (228, 220), 0.05, "cheap"),  # a difference that chance explains
        (100_000, (7600, 7330), 0.05, "dear"),
        (20, (4, 3), 0.05, "dear"),
        (1000, (45, 0), 0.05, "cheap"),  # both are within the aim
        (1000, (45, 0), 0, "dear"),
    ],
)
def test_the_cheaper_agent_wins_only_if_it_is_accurate_enough(episodes, errors, aim, first):
    run = {
        "agents": ["cheap", "dear"],
        "episodes": episodes,
        "enough_episodes": 1000,
        "facts": {"has_answer": True, "aim": aim},
        "exact": [None, None],
        "options": [{}, {}],
    }
    blocks = {}
    for index, wrong in enumerate(errors):
        costs, correct = np.full(episodes, index + 1.0), np.arange(episodes) >= wrong
        blocks[index, 0] = Block(costs, costs, correct, costs < 0, np.zeros((0, 6)), np.zeros(1))
    assert Results(run, blocks).summary.index[0] == first


def test_an_agent_that_was_cut_off_does_not_outrank_one_that_finished():
    class GivesUp(gym.Wrapper):
        def step(self, action):
            observation, reward, terminated, _, info = self.env.step(action)
            return observation, reward, terminated, action == 0, info

    summary = compare(GivesUp(make("CondorcetDuel")), [OneArm, "btw"], 30).summary
    assert summary.is_lower_bound.tolist() == [False, True]
    assert summary.mean_cost.is_monotonic_decreasing


def test_too_few_episodes_are_marked_on_their_row():
    assert compare("CondorcetDuel", ["random"], 10).summary.too_few_episodes.all()
    results = compare("CondorcetDuel", ["ws-w", "random"], 100, horizon=20_000)
    assert results.summary.too_few_episodes.to_dict() == {"ws-w": True, "random": False}
    rows = {line.split()[0]: line for line in repr(results).splitlines() if line}
    assert [" ?" in rows[agent] for agent in ("ws-w", "random")] == [True, False]
    assert "Too few episodes" in rows["?"]
    assert not compare("CondorcetDuel", ["ws-w"], horizon=20_000).summary.too_few_episodes.any()


def test_titles_and_tables_name_the_regret_the_horizon_and_the_options():
    results = compare(make("CondorcetDuel", regret="strong", max_episode_steps=90), ["ws-s"], 30)
    figure = results.plot()
    for text in (repr(results), figure.get_suptitle().replace("\n", " ")):
        assert "n_arms=5, regret=strong, horizon=200, max_episode_steps=90" in text
    tuned = f"b={np.sqrt(200):.4g}"
    assert tuned == results.summary.options.item()
    assert tuned in repr(results)
    assert tuned in figure.axes[0].get_yticklabels()[0].get_text()
    table = sweep("CondorcetDuel", {"horizon": [100, 200]}, ["ws-s"], 30, regret="strong")
    assert table.options.tolist() == ["b=100", tuned]
    assert table.attrs["title"] == "CondorcetDuel (n_arms=5, regret=strong): 30 episodes, seed 0"


def test_a_title_names_a_setting_that_is_on_by_default_only_when_it_is_off():
    assert "margin_known" not in compare("BestDueler", ["random"], 2).title
    assert "margin_known=False" in compare("BestDueler", ["random"], 2, margin_known=False).title


def test_a_plot_offers_a_notebook_its_picture():
    assert compare("CondorcetDuel", ["btw"], 5).plot()._repr_png_().startswith(b"\x89PNG")


def test_luck_does_not_rank_an_agent_above_the_optimum():
    lucky = []
    for seed in range(6):
        results = compare("Reservoir", ["learned", "optimal"], 200, seed)
        lucky.append(results.summary.gap["learned"] < 0)
        first, second = repr(results).splitlines()[4:6]
        assert first.startswith("optimal")
        assert "(s.e. " in second
    assert any(lucky)
