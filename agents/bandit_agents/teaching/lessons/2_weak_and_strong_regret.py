import marimo

app = marimo.App(width="medium", app_title="2. Weak against strong regret")


@app.cell(hide_code=True)
def _(mo):
    mo.md("""
    # 2. Does the best strategy depend on how you keep score?

    You have several options, called **arms**, each with a hidden strength. The **best arm** is the
    strongest. In a **duel** you pick two arms and see only which one won; the stronger wins more
    often. A **game** is a fixed number of duels. **Regret** is its number of wasted duels, and
    there are two ways to count them:

    - **Weak regret:** a duel is wasted unless *at least one* of its arms is the best.
    - **Strong regret:** a duel is wasted unless *both* are. The best arm must duel itself, which
      teaches you nothing.

    An **agent** is a program that picks the duels. Both of ours have a **champion**, the arm with
    the most wins less losses. **Challenger** always duels it against another arm. **Settler** does
    the same, but takes ever longer breaks in which the champion duels itself.
    """)
    return


@app.cell(hide_code=True)
def _(mo):
    choices = {
        ("Challenger", "Challenger"): "Challenger both ways",
        ("Settler", "Settler"): "Settler both ways",
        ("Challenger", "Settler"): "Challenger under weak, Settler under strong",
        ("Settler", "Challenger"): "Settler under weak, Challenger under strong",
    }
    guess = mo.ui.radio(list(choices.values()), inline=True)
    mo.vstack([mo.md("## Guess first\nWhich agent wastes fewer duels?"), guess])
    return choices, guess


@app.cell(hide_code=True)
def _(mo):
    arms = mo.ui.slider(3, 12, 1, 5, label="Arms", show_value=True, debounce=True)
    duels = mo.ui.slider(
        100, 2000, 100, 500, label="Duels in a game", show_value=True, debounce=True
    )
    mo.vstack([mo.md("## Try it"), mo.hstack([arms, duels], justify="start", gap=3)])
    return arms, duels


@app.cell(hide_code=True)
def _(arms, compare, duels, figures, gym, mo, slides, verdicts):
    _agents = {"Challenger": "ws-w", "Settler": "ws-s"}
    _settings = {"n_arms": arms.value, "horizon": duels.value}
    _envs = {
        kind: gym.make("bandit_envs/BradleyTerryDuel-v0", regret=kind, **_settings)
        for kind in ("weak", "strong")
    }
    env = _envs["strong"]
    with mo.status.spinner("Playing 2,000 games"):
        runs = {kind: compare(_envs[kind], _agents, 2000, progress=False) for kind in _envs}

    _figure, _row = slides.new_slide(
        *(("duels played", "average duels wasted", f"{kind.title()} regret") for kind in runs)
    )
    _lines = []
    for _axes, (_kind, _run) in zip(_row, runs.items(), strict=True):
        for _place, _name in enumerate(_agents):
            _curve = _run.curves[_run.curves.agent == _name]
            _look = figures.line_look(_place, 2, weight=1.4)
            _axes.plot(_curve.step, _curve.mean_cost, label=_name, **_look)
        _verdict = verdicts.verdict(_run, *_agents, "wasted duels")
        _lines.append(mo.md(f"Under {_kind} regret, {_verdict}"))
    mo.vstack([slides.with_legend(_figure), *_lines])
    return env, runs


@app.cell(hide_code=True)
def _(mo):
    mo.md("""
    ## Exercise

    Can you beat Settler under strong regret? This agent duels its two leading arms for `explore`
    duels, and then its champion against itself. Tune `explore`. Then make it settle only while the
    champion's `score` is high.

    The **observation** describes the game so far. In it, an arm's `score` is its wins less losses,
    squeezed between -1 and 1. Arms are numbered from 0, and `duel_action(a, b, n_arms)` is the
    **action**, the number that tells the game to duel arm `a` against arm `b`.

    Edit the code, press **Ctrl+Enter** to run it, and then press the button.
    """)
    return


@app.cell
def _(env):
    from bandit_envs.dueling import duel_action

    class MyAgent:
        explore = 20

        def reset(self, seed=None):  # called before each game
            self.played = 0

        def act(self, observation):
            scores = env.features.read(observation, "score")
            runner_up, champion = scores.argsort()[-2:]
            self.played += 1
            rival = runner_up if self.played <= self.explore else champion
            return duel_action(champion, rival, n_arms=len(scores))

    return (MyAgent,)


@app.cell(hide_code=True)
def _(mo):
    test = mo.ui.run_button(label="Test my agent")
    test
    return (test,)


@app.cell(hide_code=True)
def _(MyAgent, arms, duels, env, exercises, mo, test):
    _setting = f"A game has {arms.value} arms and {duels.value:,} duels, as on the sliders."
    mo.stop(not test.value, mo.md(_setting))
    with mo.status.spinner("Playing 300 games", exercises.HINT):
        _score = exercises.try_agent(env, MyAgent(), ("Settler", "ws-s"), 300, "wasted duels")
    mo.md(f"{_score} {_setting}")
    return


@app.cell(hide_code=True)
def _(choices, duels, guess, mo, runs, verdicts):
    _weak, _strong = (run.summary.mean_cost for run in runs.values())
    answer = choices[_weak.idxmin(), _strong.idxmin()]
    mo.md(f"""
    ## What the plot shows

    {verdicts.mark_guess(guess.value, answer)} On the left, Challenger's curve bends towards flat.
    Once its champion is the best arm, every further duel is a free check, so it wastes only
    {verdicts.amount(_weak["Challenger"])} of {duels.value:,}. Settler wastes more, in breaks taken
    with the wrong champion. On the right, the same Challenger is a straight line: it never duels an
    arm against itself, so it wastes all {_strong["Challenger"]:,.0f}. Settler wastes just
    {verdicts.amount(_strong["Settler"])} duels. **When learning has a price, it pays to stop.**
    """)
    return


@app.cell(hide_code=True)
def _():
    import gymnasium as gym
    import marimo as mo

    from bandit_agents import compare
    from bandit_agents.teaching import exercises, slides, verdicts
    from bandit_envs.rendering import figures

    return compare, exercises, figures, gym, mo, slides, verdicts


if __name__ == "__main__":
    app.run()
