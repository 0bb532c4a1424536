import marimo

app = marimo.App(width="medium", app_title="Why default PPO fails here")


@app.cell(hide_code=True)
def _(mo):
    mo.md("""
    # Why default PPO fails here, and what fixes it

    In the reservoir every play costs 1 until an arm is accepted, which takes 58 successes in a row
    without once switching arms. An untrained policy switches half the time. If no episode ever
    ends, every reward is -1, and there is nothing to learn from. See how rarely one ends:
    """)
    return


@app.cell(hide_code=True)
def _():
    import gymnasium as gym
    import marimo as mo
    import numpy as np
    from stable_baselines3 import PPO

    from bandit_agents import compare, plot_learning, train

    return PPO, compare, gym, mo, np, plot_learning, train


@app.cell(hide_code=True)
def _(mo):
    stay = mo.ui.slider(
        0.5, 0.99, 0.01, 0.5, label="chance of staying with the arm", show_value=True
    )
    stay
    return (stay,)


@app.cell(hide_code=True)
def _(gym, mo, np, stay):
    _envs, _rng = gym.make_vec("bandit_envs/Reservoir-v0", 1000), np.random.default_rng(0)
    _envs.reset(seed=0)
    accepted = sum(_envs.step(_rng.random(1000) > stay.value)[2].sum() for _ in range(5000))
    mo.md(
        f"In five million random plays, **{accepted:,}** arms were accepted. "
        "The optimal policy accepts about 21,500."
    )
    return (accepted,)


@app.cell(hide_code=True)
def _(mo):
    mo.md("""
    The preset changes four things. **Shaping** pays for each rise in the chance that the arm is
    good, so single steps differ long before any episode ends; the payments cancel over an
    episode, so the best policy stays the best. **No discount**, in the end: 0.99 cannot see 230
    steps ahead. **Scaling** brings returns to order 1. **Large batches** average out the luck.
    """)
    return


@app.cell(hide_code=True)
def _(mo):
    button = mo.ui.run_button(label="Train both (about a minute)")
    button
    return (button,)


@app.cell(hide_code=True)
def _(PPO, button, compare, gym, mo, plot_learning, train):
    _is_script = mo.app_meta().mode == "script"
    mo.stop(not (button.value or _is_script))
    _env = gym.make("bandit_envs/Reservoir-v0", max_steps=3000)
    _default = PPO("MlpPolicy", _env, seed=0).learn(2048 if _is_script else 60_000)
    _preset = train(_env, seed=0, steps=20_000 if _is_script else 3_000_000)
    trained = compare(
        _env, {"default PPO": _default, "preset PPO": _preset, "optimal": "optimal"}, 500
    ).summary
    mo.vstack(
        [
            plot_learning(_preset, compare(_env, ["zero-failure", "optimal"])),
            mo.plain(trained[["mean_cost", "std_error", "truncated"]].round(2)),
        ]
    )
    return (trained,)


@app.cell(hide_code=True)
def _(mo):
    mo.md("""
    ## Exercise

    Shaping alone suggests a policy: switch when a new arm, which is good with probability 0.05,
    looks better than this one. Compare it with the optimum. What does it overlook? Mend it.
    """)
    return


@app.cell
def _(compare, gym):
    env = gym.make("bandit_envs/Reservoir-v0")

    class FollowThePotential:
        def reset(self, seed=None):
            pass

        def act(self, observation):
            return int(env.features.read(observation, "p_good") < 0.05)

    exercise = compare(env, [FollowThePotential(), "optimal"], episodes=500).differences("optimal")
    exercise[["difference", "std_error"]]
    return (exercise,)


if __name__ == "__main__":
    app.run()
