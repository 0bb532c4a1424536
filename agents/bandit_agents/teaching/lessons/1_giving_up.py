import marimo

app = marimo.App(width="medium", app_title="1. When to give up on a coin")


@app.cell(hide_code=True)
def _(mo):
    mo.md("""
    # 1. When should you give up on a coin?

    A bag holds endlessly many coins. Each has its own hidden chance of heads, equally likely to be
    anything from 0% to 100%. A coin is **good** if that chance is at least 95%. At each step you
    take one of two **actions**:

    - **Stay:** flip the coin in your hand again.
    - **Switch:** drop it for ever, and flip a new one.

    A **game** ends when its flips make you 95% sure that the coin in your hand is good. That takes
    58 heads in a row, or 91 heads if the coin has shown one tail. You want to finish in few flips.
    To **forgive** a tail is to stay after it.
    """)
    return


@app.cell(hide_code=True)
def _(mo):
    choices = ["never", "always", "only after a run of heads"]
    guess = mo.ui.radio(choices, inline=True)
    mo.vstack([mo.md("## Guess first\nWhen should you forgive a coin's first tail?"), guess])
    return choices, guess


@app.cell(hide_code=True)
def _(mo):
    mo.md("""
    ## Try it

    **Your rule** forgives a first tail if enough heads came before it, and switches at any other
    tail. **The optimal rule** needs the fewest flips of all possible rules. The averages are exact.
    """)
    return


@app.cell(hide_code=True)
def _(mo):
    percent = mo.ui.slider(
        80, 97, 1, 95, label="Good means this % of heads", show_value=True, debounce=True
    )
    return (percent,)


@app.cell(hide_code=True)
def _(gym, make_agent, mo, percent):
    env = gym.make("bandit_envs/Reservoir-v0", alpha=(100 - percent.value) / 100)
    run = int(env.unwrapped.known.belief.accept_at[0])  # heads in a row that end a game
    flips = [make_agent("threshold", env, thresholds=[m]).expected_plays for m in range(run + 1)]
    optimum = make_agent("optimal", env).expected_plays
    heads = mo.ui.slider(
        0, run, 1, run, label="Heads before you forgive", show_value=True, debounce=True
    )
    return env, flips, heads, optimum, run


@app.cell(hide_code=True)
def _(figures, flips, heads, mo, optimum, percent, run, slides, verdicts):
    _figure, (_axes,) = slides.new_slide(
        (
            f"heads before you forgive a first tail (0 is always, {run} is never)",
            "average flips in a game",
            "",
        )
    )
    _yours = flips[heads.value]
    _axes.plot(flips, color=figures.BLUE, linewidth=3, label="Rules like yours")
    _axes.plot(heads.value, _yours, "o", color=figures.RED, markersize=16, label="Your rule")
    _axes.axhline(optimum, color="black", linestyle="--", linewidth=2, label="The optimal rule")
    result = verdicts.exact_verdict({"the optimal rule": optimum, "your rule": _yours}, "flips")
    mo.vstack([mo.hstack([heads, percent]), slides.with_legend(_figure), mo.md(result)])
    return


@app.cell(hide_code=True)
def _(mo):
    mo.md("""
    ## Exercise

    An **agent** is a program that picks the actions, from an **observation** of the game so far.
    This one switches after a tail if the chance that the coin is good, `p_good`, is under `doubt`.
    Find the best `doubt`. Does it help to read `"progress"`, the share of the needed heads?

    Edit the code, press **Ctrl+Enter** to run it, and then press the button.
    """)
    return


@app.cell
def _(env):
    STAY, SWITCH = 0, 1

    class MyAgent:
        doubt = 0.9

        def act(self, observation):
            tail = env.features.read(observation, "last_outcome") == 0
            p_good = env.features.read(observation, "p_good")
            return SWITCH if tail and p_good < self.doubt else STAY

    return (MyAgent,)


@app.cell(hide_code=True)
def _(mo):
    test = mo.ui.run_button(label="Test my agent")
    test
    return (test,)


@app.cell(hide_code=True)
def _(MyAgent, env, exercises, mo, percent, test):
    _setting = f"Good means at least {percent.value}% heads, as on the slider."
    mo.stop(not test.value, mo.md(_setting))
    with mo.status.spinner("Playing 500 games", exercises.HINT):
        _score = exercises.try_agent(env, MyAgent(), ("the optimal rule", "optimal"), 500, "flips")
    mo.md(f"{_score} {_setting}")
    return


@app.cell(hide_code=True)
def _(choices, flips, guess, mo, optimum, run, verdicts):
    best = flips.index(min(flips))
    answer = choices[{run: 0, 0: 1}.get(best, 2)]
    _always, _never, _best, _optimum = map(
        verdicts.amount, (flips[0], flips[run], flips[best], optimum)
    )
    mo.md(f"""
    ## What the plot shows

    {verdicts.mark_guess(guess.value, answer)} The curve is a valley. On its left, always forgiving
    takes {_always} flips, because it spends them on coins that are probably bad. On its right, never
    forgiving takes {_never}, because it throws away long runs of heads. At the bottom,
    forgiving after **{best} heads** takes **{_best} flips**. The dashed line is lower still, at
    {_optimum}: the optimal rule also forgives later tails, after still more heads.
    """)
    return


@app.cell(hide_code=True)
def _():
    import gymnasium as gym
    import marimo as mo

    from bandit_agents import make_agent
    from bandit_agents.teaching import exercises, slides, verdicts
    from bandit_envs.rendering import figures

    return exercises, figures, gym, make_agent, mo, slides, verdicts


if __name__ == "__main__":
    app.run()
