import marimo

app = marimo.App(width="medium", app_title="3. Finding the best arm quickly")


@app.cell(hide_code=True)
def _(mo):
    mo.md("""
    # 3. To find the best arm quickly, should you keep pulling it?

    Four slot machines, called **arms**, pay out on 10%, 25%, 40% and 60% of their **pulls**. The
    60% arm is the **best**, but the player is told none of this. From the payouts so far it works
    out each arm's chance of being the best. A **game** stops once one arm's chance passes the
    **confidence**, and that arm is named. The doubt that is left is called **delta**: at 98%
    confidence, delta is 2%. An **agent** is a program that picks the pulls, and fewer is better.

    - **Thompson** sampling pulls each arm with its chance of being the best.
    - **Top-two** draws a **leader** in the same way, but pulls it only with a chance called
      **beta**. Otherwise it draws again until it gets another arm, the **challenger**, and pulls that.
    - **Take-turns** pulls the arms in order, whatever they pay.
    """)
    return


@app.cell(hide_code=True)
def _(mo):
    guess = mo.ui.radio(["Thompson", "Top-two", "Take-turns"], inline=True)
    mo.vstack(
        [mo.md("## Guess first\nWhich agent needs the *most* pulls to be 99.5% sure?"), guess]
    )
    return (guess,)


@app.cell(hide_code=True)
def _(mo):
    levels = [80, 90, 95, 98, 99, 99.5]
    _options = {"show_value": True, "debounce": True}
    confidence = mo.ui.slider(steps=levels, value=98, label="Confidence, in %", **_options)
    beta = mo.ui.slider(0.1, 0.9, 0.1, 0.5, label="Top-two's beta", **_options)
    mo.vstack([mo.md("## Try it"), mo.hstack([confidence, beta], justify="start", gap=3)])
    return beta, confidence, levels


@app.cell(hide_code=True)
def _(compare, functools, gym):
    payouts = [0.1, 0.25, 0.4, 0.6]

    def game(level):
        return gym.make("bandit_envs/BayesianBestArm-v0", means=payouts, delta=(100 - level) / 100)

    @functools.cache
    def play(level, **agents):
        return compare(game(level), agents, 300, progress=False)

    return game, payouts, play


@app.cell(hide_code=True)
def _(beta, confidence, figures, levels, mo, np, payouts, play, slides, verdicts):
    top_two = f"ttts:beta={beta.value:.1f}"
    _agents = {"Thompson": "thompson", "Top-two": top_two, "Take-turns": "round-robin"}
    with mo.status.spinner("Playing 300 games at each confidence"):
        pulls = {
            name: [play(level, agent=agent).summary.mean_cost.item() for level in levels]
            for name, agent in _agents.items()
        }
        results = play(confidence.value, **_agents)

    _figure, (_left, _right) = slides.new_slide(
        ("confidence", "average pulls in a game", "How long it takes"),
        ("arm, by how often it pays", "% of the pulls", f"Where pulls go at {confidence.value:g}%"),
    )
    _sureness = [-np.log(100 - level) for level in levels]  # halving delta is always one stride
    for _place, _name in enumerate(_agents):
        _look = figures.line_look(_place, 3, weight=1.5)
        _left.plot(_sureness, pulls[_name], label=_name, **_look)
        _shares = 100 * results.shares[_name]
        _right.bar(np.arange(4) + 0.27 * (_place - 1), _shares, 0.25, color=_look["color"])
    _left.axvline(_sureness[levels.index(confidence.value)], color="0.85", linewidth=8, zorder=1)
    _left.set_xticks(_sureness, [f"{level:g}%" for level in levels])
    _right.set_xticks(range(4), [f"{payout:.0%}" for payout in payouts])
    _verdict = verdicts.verdict(results, "Thompson", "Top-two", "pulls")
    _turns = verdicts.amount(results.summary.mean_cost["Take-turns"])
    _sentence = f"{_verdict} Take-turns averages {_turns} pulls."
    mo.vstack([slides.with_legend(_figure), mo.md(_sentence)])
    return pulls, results, top_two


@app.cell(hide_code=True)
def _(confidence, game):
    env = game(confidence.value)
    return (env,)


@app.cell(hide_code=True)
def _(mo):
    mo.md("""
    ## Exercise

    This agent is Thompson sampling. From the **observation**, which describes the game so far, it
    reads each arm's chance of being the best, and returns the number of the arm to pull. Make it
    give about half its pulls to a challenger. Can you match Top-two?

    Edit the code, press **Ctrl+Enter** to run it, and then press the button.
    """)
    return


@app.cell
def _(env, np):
    class MyAgent:
        def reset(self, seed=None):  # called before each game
            self.rng = np.random.default_rng(seed)

        def draw(self, weights):
            return self.rng.multinomial(1, weights / weights.sum()).argmax()

        def act(self, observation):
            chances = env.features.read(observation, "p_best").astype(float)
            leader = self.draw(chances)
            return leader

    return (MyAgent,)


@app.cell(hide_code=True)
def _(mo):
    test = mo.ui.run_button(label="Test my agent")
    test
    return (test,)


@app.cell(hide_code=True)
def _(MyAgent, beta, confidence, env, exercises, mo, test, top_two):
    _setting = (
        f"The confidence is {confidence.value:g}% and beta {beta.value:.1f}, as on the sliders."
    )
    mo.stop(not test.value, mo.md(_setting))
    with mo.status.spinner("Playing 150 games", exercises.HINT):
        _score = exercises.try_agent(env, MyAgent(), ("Top-two", top_two), 150, "pulls")
    mo.md(f"{_score} {_setting}")
    return


@app.cell(hide_code=True)
def _(confidence, guess, levels, mo, pulls, results, verdicts):
    answer = max(pulls, key=lambda name: pulls[name][-1])
    growth = {name: means[-1] / means[levels.index(95)] for name, means in pulls.items()}
    _on_best = results.shares.iloc[-1]
    mo.md(f"""
    ## What the plot shows

    {verdicts.mark_guess(guess.value, answer)} On the left, going from 95% to 99.5% makes delta ten
    times smaller. That multiplies Thompson's pulls by **{growth["Thompson"]:.1f}**, but Top-two's
    by only {growth["Top-two"]:.1f} and Take-turns' by {growth["Take-turns"]:.1f}. The right shows
    why. At {confidence.value:g}%, Thompson gives **{_on_best["Thompson"]:.0%}** of its pulls to the
    best arm, and the surer it is, the less it tries the others. Yet the doubt that remains is
    about those others. **To be sure of a winner, keep testing its rivals.**
    """)
    return


@app.cell(hide_code=True)
def _():
    import functools

    import gymnasium as gym
    import marimo as mo
    import numpy as np

    from bandit_agents import compare
    from bandit_agents.teaching import exercises, slides, verdicts
    from bandit_envs.rendering import figures

    return compare, exercises, figures, functools, gym, mo, np, slides, verdicts


if __name__ == "__main__":
    app.run()
