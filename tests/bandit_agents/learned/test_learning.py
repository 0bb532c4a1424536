import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.callbacks import EvalCallback
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecNormalize

from bandit_agents import compare, exact_plays, load_model, plot_learning, sampled, train
from bandit_agents.learned.policies import SharedArmsPolicy, SortedArmsPolicy, policy_options
from bandit_envs import InputError, make_sb3_vec_env
from tests.bandit_agents.learned.support import jolted
from tests.support import (
    BRIEF,
    NAMES,
    ROOT,
    assert_cost,
    make,
    mostly_slow,
    python,
    run_episode,
    slow,
)


class ByHand:
    """A model as a user would step it, one observation at a time."""

    def __init__(self, model, normalise=lambda observation: observation):
        self.policy, self.normalise = model.policy, normalise

    def reset(self, seed=None):
        self.state = None

    def act(self, observation):
        action, self.state = self.policy.predict(
            self.normalise(observation), self.state, deterministic=True
        )
        return action


@pytest.fixture(scope="module")
def duel_model():
    return train("BradleyTerryDuel", 0, steps=250_000, n_envs=64, clone=False)


@pytest.mark.parametrize("name", mostly_slow(NAMES, "CondorcetDuel"))
@pytest.mark.parametrize("algorithm", [PPO, A2C, DQN])
def test_sb3s_own_algorithms_plug_in(name, algorithm):
    envs, held_out = (
        VecNormalize(make_sb3_vec_env(name, 4, seed, **BRIEF[name])) for seed in (0, 9)
    )
    held_out.training = False
    options = {"n_steps": 16, "batch_size": 32} if algorithm is PPO else {}
    model = algorithm("MlpPolicy", envs, seed=0, **options)
    before = [weights.clone() for weights in model.policy.parameters()]
    callback = EvalCallback(held_out, eval_freq=20, n_eval_episodes=4, verbose=0)
    model.learn(160, callback)
    assert not all(map(torch.equal, before, model.policy.parameters(), strict=True))
    assert callback.best_mean_reward > -np.inf
    # `evaluate_policy` must report the env's own return, which is replayed here by hand.
    held_out.seed(20)
    returns, lengths = evaluate_policy(model, held_out, 4, return_episode_rewards=True)
    by_hand = ByHand(model, held_out.normalize_obs)
    episodes = [run_episode(make(name, **BRIEF[name]), by_hand, seed)[1] for seed in range(20, 24)]
    assert sorted(lengths) == sorted(map(len, episodes))
    assert sorted(returns) == pytest.approx(sorted(map(sum, episodes)))


@pytest.mark.parametrize("name", mostly_slow(NAMES, "CondorcetDuel", "BestDueler", "BestArm"))
@pytest.mark.parametrize("algorithm", ["ppo", slow("a2c"), slow("dqn")])
def test_every_preset_trains_with_every_algorithm(name, algorithm):
    model = train(name, 0, steps=256, algorithm=algorithm, **BRIEF[name])
    assert model.learning_curve["steps"][-1] >= 200
    assert len(compare(name, [model], 3, **BRIEF[name]).episodes) == 3


@pytest.mark.slow
def test_the_reservoir_is_learned_and_evaluated_exactly():
    model = train("ReservoirStreak", 0, steps=600_000, n_envs=64)
    row = compare("ReservoirStreak", [model], 20_000).summary.iloc[0]
    assert 232.386 < row.exact < 246  # better than the best policy with one threshold
    assert_cost(row, row.exact)


@pytest.mark.slow
def test_duels_are_learned_and_evaluate_policy_agrees(duel_model):
    row = compare("BradleyTerryDuel", [duel_model], 2000).summary.iloc[0]
    assert row.interval[1] < 35  # random play has 120
    mean, spread = evaluate_policy(duel_model, make_sb3_vec_env("BradleyTerryDuel", 250, 50), 2000)
    assert_cost(row, -mean, spread / np.sqrt(2000))


@pytest.mark.slow
def test_the_best_dueler_is_learned():
    model = train("BestDueler", 0, steps=500_000, n_envs=64, n_arms=4, epsilon=0.25)
    summary = compare(
        "BestDueler", {"ppo": model, "select": "select"}, 500, n_arms=4, epsilon=0.25, max_steps=500
    ).summary
    assert summary.index[0] == "ppo"
    assert summary.accuracy["ppo"] > 0.9


@pytest.mark.slow
def test_the_best_arm_is_learned_from_scratch():
    model = train("BestArm", 0, steps=400_000, n_envs=64, min_gap=0.2, clone=False)
    gain = compare("BestArm", [model, "round-robin"], 500, min_gap=0.2).differences("round-robin")
    assert gain.interval.item()[1] < -50


@pytest.mark.slow
def test_the_learner_beats_every_constant_action_on_sorted_arms():
    class Constant:
        def __init__(self, rank):
            self.rank = rank

        def reset(self, seed=None):
            pass

        def act(self, observation):
            return np.argsort(-observation[3:20:4], kind="stable")[self.rank]

    agents = {"ppo": train("BestArm", 0, steps=200_000)} | {
        rank: Constant(rank) for rank in range(5)
    }
    results = compare("BestArm", agents, 100, max_steps=5000)
    assert all(low > 0 for low, _ in results.differences("ppo").interval)


@pytest.mark.parametrize("name", ["Reservoir", "ReservoirStreak"])
@pytest.mark.slow
def test_any_reservoir_policy_that_reads_the_last_step_is_evaluated_exactly(name):
    env = make(name, alpha=0.4, beta=0.2, max_steps=10**5)
    model = sampled(jolted(PPO("MlpPolicy", env, policy_kwargs={"net_arch": []})))
    assert_cost(compare(env, [model], 40_000).summary.iloc[0], exact_plays(model, env))


@pytest.mark.slow
def test_training_repeats_and_a_saved_model_plays_alike_in_a_new_process(duel_model, tmp_path):
    first, second = (
        train("CondorcetDuel", 3, steps=2000).policy.state_dict().values() for _ in "ab"
    )
    assert all(map(torch.equal, first, second, strict=True))
    duel_model.save(tmp_path / "model.zip")
    code = "import sys, bandit_agents as b\n"
    code += "print(b.compare('BradleyTerryDuel', sys.argv[1:], 300).episodes.cost.tolist())"
    assert python(code, tmp_path / "model.zip").stdout.strip() == str(
        compare("BradleyTerryDuel", [duel_model], 300).episodes.cost.tolist()
    )
    assert load_model(tmp_path / "model.zip").learning_curve == duel_model.learning_curve


def test_a_model_in_format_1_still_opens():
    model = load_model(ROOT / "tests" / "stored" / "model-format-1.zip")
    assert model.trained_on["format"] == 1
    assert 232.386 < exact_plays(model, "ReservoirStreak") < 237
    assert {name: len(column) for name, column in model.learning_curve.items()} == dict.fromkeys(
        ("steps", "mean_cost", "episodes"), 50
    )


@pytest.mark.slow
@pytest.mark.parametrize(("version", "is_doubted"), [(1, True), (2, False), (3, False)])
def test_a_stored_models_curve_is_drawn_as_what_it_is(version, is_doubted):
    model = load_model(ROOT / "tests" / "stored" / f"model-format-{version}.zip")
    assert model.trained_on["format"] == version
    figure = plot_learning(model)
    assert figure.axes[0].lines[0].get_ydata().tolist() == model.learning_curve["mean_cost"]
    assert ("may read too low" in figure.legends[0].texts[0].get_text()) == is_doubted


@pytest.mark.slow
def test_a_models_episodes_depend_on_neither_run_length_nor_wrappers(duel_model):
    env = make("BradleyTerryDuel", horizon=30)
    many = compare(env, [duel_model], 4500).episodes.cost
    assert compare(env, [duel_model], 300).episodes.cost.equals(many[:300])
    assert compare(gym.Wrapper(env), [duel_model], 6).episodes.cost.equals(many[:6])


@pytest.mark.slow
def test_users_own_models_recurrent_or_normalised_play_as_they_do_by_hand():
    env = make("CondorcetDuel", horizon=12, regret="average")
    recurrent = jolted(RecurrentPPO("MlpLstmPolicy", env, policy_kwargs={"lstm_hidden_size": 8}))
    envs = VecNormalize(make_sb3_vec_env("CondorcetDuel", 4, horizon=12))
    normalised = jolted(A2C("MlpPolicy", envs).learn(100))
    for model, by_hand in (
        (recurrent, ByHand(recurrent)),
        (normalised, ByHand(normalised, lambda o: envs.normalize_obs(o))),
    ):
        costs = (
            compare(env, {"batched": model, "by hand": by_hand}, 270)
            .episodes.cost.to_numpy()
            .reshape(2, -1)
        )
        assert costs[0].tolist() == costs[1].tolist()
    assert compare(env, [sampled(recurrent)], 270).episodes.equals(
        compare(env, [sampled(recurrent)], 270).episodes
    )


@pytest.mark.parametrize(
    ("policy", "options"), [(SharedArmsPolicy, {}), (SortedArmsPolicy, {"sort_by": "log_wins"})]
)
def test_renumbering_the_arms_renumbers_the_actions(policy, options):
    env, order = make("BestDueler", n_arms=4), np.array([2, 0, 3, 1])
    model = jolted(PPO(policy, env, policy_kwargs=policy_options(env, **options)))
    observation = np.random.default_rng(0).random(env.features.size, np.float32) / 10
    renumbered = np.append(observation[:24].reshape(4, 6)[order], observation[24:])
    with torch.no_grad():
        plain, moved = model.policy.get_distribution(
            torch.tensor(np.array([observation, renumbered]))
        ).distribution.logits.numpy()
    expected = np.concatenate(
        [plain[:16].reshape(4, 4)[np.ix_(order, order)].ravel(), plain[16:20][order], plain[20:]]
    )
    np.testing.assert_allclose(moved, expected, 1e-4, 1e-4)


def test_overrides_tensorboard_and_the_learning_curve(tmp_path):
    model = train(
        "CondorcetDuel",
        0,
        steps=3000,
        horizon=20,
        n_epochs=1,
        overrides={"gamma": 0.5},
        tensorboard_log=tmp_path,
    )
    assert (model.n_epochs, model.gamma, model.trained_on["settings"]) == (1, 0.5, {"horizon": 20})
    assert b"rollout/mean_cost" in next(tmp_path.rglob("events.*")).read_bytes()
    curve, results = model.learning_curve, compare("CondorcetDuel", ["btw"], 50, horizon=20)
    assert curve["steps"][-1] == model.num_timesteps
    lines = plot_learning(model, results).axes[0].lines
    assert lines[0].get_ydata().tolist() == curve["mean_cost"]
    assert lines[-1].get_ydata()[0] == results.summary.mean_cost.item()


def test_a_model_is_refused_on_other_spaces():
    model = train("BradleyTerryDuel", 0, steps=64)
    with pytest.raises(InputError, match=r"does not fit this env.*BradleyTerryDuel"):
        compare("BestDueler", [model])
    with pytest.raises(InputError, match="Unknown option of PPO 'gama'"):
        train("Reservoir", overrides={"gama": 1})


@pytest.mark.parametrize(
    ("name", "seed"),
    [slow(name, seed) for name in ("Reservoir", "ReservoirStreak") for seed in range(3)],
)
def test_the_reservoir_presets_come_within_two_percent(name, seed):
    assert exact_plays(train(name, seed), name) <= 237
