import marimo

app = marimo.App(width="medium", app_title="Why Thompson sampling is slow to identify")


@app.cell(hide_code=True)
def _(mo):
    mo.md("""
    # Why Thompson sampling is slow to identify the best arm

    Thompson sampling pulls each arm as often as it believes that arm is best. At 99% it gives the
    rivals 1% of its pulls, yet they are what is still in doubt. Top-two sampling gives its leader
    only a share `beta`, and the rest to the likeliest challenger.
    """)
    return


@app.cell(hide_code=True)
def _():
    import gymnasium as gym
    import marimo as mo
    import numpy as np

    from bandit_agents import compare

    return compare, gym, mo, np


@app.cell(hide_code=True)
def _(mo):
    confidence = mo.ui.slider(
        steps=[0.8, 0.9, 0.95, 0.98, 0.99, 0.995], value=0.98, label="confidence", show_value=True
    )
    beta = mo.ui.slider(0.1, 0.9, 0.1, 0.5, label="beta", show_value=True)
    mo.vstack([confidence, beta])
    return beta, confidence


@app.cell(hide_code=True)
def _(beta, compare, confidence, gym, mo):
    env = gym.make(
        "bandit_envs/BayesianBestArm-v0", means=[0.1, 0.25, 0.4, 0.6], delta=1 - confidence.value
    )
    _agents = {
        "thompson": "thompson",
        "top-two": f"ttts:beta={beta.value}",
        "round-robin": "round-robin",
    }
    _results = compare(env, _agents, episodes=200)
    table = _results.summary
    mo.vstack(
        [
            mo.hstack([_results.plot("stopping"), _results.plot("shares")], widths="equal"),
            mo.plain(table[["mean_cost", "std_error", "accuracy"]].round(2)),
        ]
    )
    return env, table


@app.cell(hide_code=True)
def _(mo):
    mo.md("""
    Raise the confidence: Thompson sampling's pulls grow like 1 / delta, and the others' like
    ln(1 / delta). Move `beta`: anything near 1/2 is nearly as good as the best.

    ## Exercise

    This agent is Thompson sampling, written from the observation. Make it spend about half its
    pulls on a challenger, and compare again.
    """)
    return


@app.cell
def _(compare, env, np):
    class MyThompson:
        def reset(self, seed=None):
            self.rng = np.random.default_rng(seed)

        def act(self, observation):
            chances = env.features.read(observation, "p_best").astype(float)
            return self.rng.multinomial(1, chances / chances.sum()).argmax()

    exercise = compare(env, [MyThompson(), "ttts"], episodes=60).differences("ttts")
    exercise[["difference", "std_error"]]
    return (exercise,)


if __name__ == "__main__":
    app.run()
