import marimo

app = marimo.App(width="medium", app_title="Weak against strong regret")


@app.cell(hide_code=True)
def _(mo):
    mo.md("""
    # Weak against strong regret

    Each step you show two arms and learn only which one won. **Weak** regret counts the duels that
    leave out the best arm. **Strong** regret counts all but those of the best arm against itself,
    and such a duel teaches nothing. So under weak regret you can learn for free, once you hold
    the best arm; under strong regret every lesson has a price.
    """)
    return


@app.cell(hide_code=True)
def _():
    import gymnasium as gym
    import marimo as mo

    from bandit_agents import compare

    return compare, gym, mo


@app.cell(hide_code=True)
def _(mo):
    arms = mo.ui.slider(2, 12, 1, 5, label="arms", show_value=True)
    horizon = mo.ui.slider(100, 2000, 100, 500, label="duels", show_value=True)
    mo.vstack([arms, horizon])
    return arms, horizon


@app.cell(hide_code=True)
def _(arms, compare, horizon, mo):
    _agents, _settings = (
        ["ws-w", "ws-s", "mbtw", "dts"],
        {"n_arms": arms.value, "horizon": horizon.value},
    )
    weak = compare("BradleyTerryDuel", _agents, 150, regret="weak", **_settings)
    strong = compare("BradleyTerryDuel", _agents, 150, regret="strong", **_settings)
    table = weak.summary[["mean_cost"]].join(
        strong.summary.mean_cost, lsuffix=" weak", rsuffix=" strong"
    )
    mo.vstack(
        [
            mo.hstack(
                [
                    mo.vstack([mo.md(f"**{name}**"), run.plot("regret")])
                    for name, run in (("Weak", weak), ("Strong", strong))
                ],
                widths="equal",
            ),
            mo.plain(table.round(1)),
        ]
    )
    return (table,)


@app.cell(hide_code=True)
def _(mo):
    mo.md("""
    `ws-w` keeps its champion dueling others for ever: its weak regret flattens, and its strong
    regret is one for every duel. `ws-s` is the same rule with ever longer rests in which the
    champion plays itself.

    ## Exercise

    This agent explores by letting the winner stay, then commits to its last champion. Tune
    `explore`. Then make it commit when its champion's `score` is high, and try to beat `ws-s`.
    """)
    return


@app.cell
def _(compare, gym):
    env = gym.make("bandit_envs/BradleyTerryDuel-v0", regret="strong")

    class ExploreThenCommit:
        explore = 40

        def reset(self, seed=None):
            self.duels = 0

        def act(self, observation):
            ranking = env.features.read(observation, "score").argsort()
            self.duels += 1
            champion = ranking[-1]
            return 5 * champion + (ranking[-2] if self.duels <= self.explore else champion)

    exercise = compare(env, [ExploreThenCommit(), "ws-s"], episodes=500).differences("ws-s")
    exercise[["difference", "std_error"]]
    return (exercise,)


if __name__ == "__main__":
    app.run()
