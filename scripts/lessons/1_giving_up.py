import marimo

app = marimo.App(width="medium", app_title="When to give up on an arm")


@app.cell(hide_code=True)
def _(mo):
    mo.md("""
    # When to give up on an arm

    There are infinitely many coins, each with a chance of success drawn uniformly from 0 to 1. You
    want one that you are 95% sure is good, in as few flips as you can. A coin that fails once
    needs a longer run before you can trust it. Is it better to go on, or to start afresh?
    """)
    return


@app.cell(hide_code=True)
def _():
    import gymnasium as gym
    import marimo as mo
    from matplotlib.figure import Figure

    from bandit_agents import compare, make_agent

    return Figure, compare, gym, make_agent, mo


@app.cell(hide_code=True)
def _(mo):
    alpha = mo.ui.slider(
        0.03, 0.3, 0.01, 0.05, label="alpha: good means at least 1 - alpha", show_value=True
    )
    keep = mo.ui.slider(
        0, 90, 1, 60, label="forgive a first failure after this many successes", show_value=True
    )
    mo.vstack([alpha, keep])
    return alpha, keep


@app.cell(hide_code=True)
def _(Figure, alpha, compare, gym, keep, make_agent, mo):
    env = gym.make("bandit_envs/Reservoir-v0", alpha=alpha.value)
    _agents = {
        "yours": f"threshold:thresholds={keep.value}",
        "never forgive": "zero-failure",
        "optimal": "optimal",
    }
    table = compare(env, _agents, episodes=20_000).summary

    _figure = Figure(figsize=(7, 3.5), layout="constrained")
    _axes = _figure.subplots()
    _plays = [make_agent("threshold", env, thresholds=[m]).expected_plays for m in range(91)]
    _axes.plot(_plays, label="exact, for each threshold")
    _axes.axhline(table.exact["optimal"], color="black", linestyle="--", label="optimal")
    _axes.errorbar(
        keep.value,
        table.mean_cost["yours"],
        2 * table.std_error["yours"],
        fmt="o",
        label="yours, simulated",
    )
    _axes.set(xlabel="successes needed to forgive the first failure", ylabel="mean flips")
    _axes.legend()
    mo.vstack([_figure, mo.plain(table[["mean_cost", "std_error", "exact"]].round(2))])
    return env, table


@app.cell(hide_code=True)
def _(mo):
    mo.md("""
    Forgiving every coin wastes flips on bad ones; forgiving none throws away a run that was nearly
    long enough. The optimal rule compares two numbers at each failure: the flips that this coin
    will take for each unit of its chance of being accepted, and the flips that a fresh start takes.

    ## Exercise

    This agent drops a coin when its chance of being good falls under `doubt`. Find the best
    `doubt`. Can a rule that also reads `progress`, the share of the needed successes, do better?
    """)
    return


@app.cell
def _(compare, env):
    class Doubter:
        doubt = 0.2

        def reset(self, seed=None):
            pass

        def act(self, observation):
            failed = env.features.read(observation, "last_outcome") == 0
            return int(failed and env.features.read(observation, "p_good") < self.doubt)

    exercise = compare(env, [Doubter(), "optimal"], episodes=500).differences("optimal")
    exercise[["difference", "std_error"]]
    return (exercise,)


if __name__ == "__main__":
    app.run()
