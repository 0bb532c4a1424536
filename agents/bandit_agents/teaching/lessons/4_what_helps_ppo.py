import marimo

app = marimo.App(width="medium", app_title="4. What helps a learner")


@app.cell(hide_code=True)
def _(mo):
    mo.md("""
    # 4. What helps a program to learn the coin game?

    In lesson 1's **game** you **stay** with a coin or **switch** to a new one, until you are 95%
    sure that the coin in your hand is **good**: that it shows heads at least 95% of the time. That
    takes at least 58 heads from one coin. **The optimal rule** needs the fewest flips on average.

    A **learner** is told none of this. It practises, and gets a **reward** of -1 for every flip.
    **PPO** is a popular learner: a small neural network picks its actions, and is nudged towards
    those that were followed by more reward. It starts by staying half of the time, at random. Until
    some game ends, every action earns the same -1. How often does random play end one?
    """)
    return


@app.cell(hide_code=True)
def _():
    budget = 500_000
    return (budget,)


@app.cell(hide_code=True)
def _(budget, gym, np):
    percents, _copies = np.arange(50, 100), 100
    _chances = np.repeat(percents / 100, _copies)
    _envs, _rng = gym.make_vec("bandit_envs/Reservoir-v0", len(_chances)), np.random.default_rng(0)
    _envs.reset(seed=0)
    _ends = sum(
        _envs.step(_rng.random(len(_chances)) > _chances)[2] for _ in range(budget // _copies)
    )
    finished = dict(zip(percents.tolist(), _ends.reshape(-1, _copies).sum(1), strict=True))
    return (finished,)


@app.cell(hide_code=True)
def _(mo):
    stay = mo.ui.slider(
        50, 99, 1, 50, label="Chance of staying, in %", show_value=True, debounce=True
    )
    stay
    return (stay,)


@app.cell(hide_code=True)
def _(budget, figures, finished, mo, optimum, slides, stay):
    _figure, (_axes,) = slides.new_slide(("chance of staying, in %", "games ended", ""))
    _count = finished[stay.value]
    _axes.plot(*zip(*finished.items(), strict=True), linewidth=3, label="Random play")
    _axes.plot(stay.value, _count, "o", color=figures.RED, markersize=16, label="Your choice")
    _sentence = (
        f"Staying {stay.value}% of the time ended **{_count:,} games** in {budget:,} flips. "
        f"The optimal rule would end about {budget / optimum:,.0f}."
    )
    mo.vstack([slides.with_legend(_figure), mo.md(_sentence)])
    return


@app.cell(hide_code=True)
def _(budget, mo):
    mo.md(f"""
    ## Four changes

    - **Shaping** adds a reward for each rise in the chance that the coin is good, and takes it back
      for each fall. So actions differ at once, long before a game ends.
    - **Far sight** counts later rewards in full, after the first third of practice. Without it, a
      reward counts 1% less for each flip that it lies ahead.
    - **Scaling** shrinks the rewards, so that a game's total is a few units and not hundreds.
    - **Large batches** base each nudge on 1,024 flips, not 64: fewer nudges, each less noisy.

    **Plain PPO** has none of these, and **Your PPO** has those that you switch on. All else is
    equal: the network, the other settings, and a **budget** of {budget:,} flips of practice.
    """)
    return


@app.cell(hide_code=True)
def _(mo):
    choices = {
        (True, False): "better play",
        (False, True): "quicker training",
        (True, True): "both",
        (False, False): "neither",
    }
    guess = mo.ui.radio(list(choices.values()), inline=True)
    mo.vstack([mo.md("## Guess first\nAt an equal budget, what will your changes buy?"), guess])
    return choices, guess


@app.cell(hide_code=True)
def _(budget, compare, dataclasses, env, functools, mo, time, train):
    all_changes = ("Shaping", "Far sight", "Scaling", "Large batches")

    def preset_with(changes):
        from bandit_agents.learned.presets import preset_for  # it loads torch, which is slow

        preset = preset_for(env)
        if "Shaping" not in changes:
            preset = dataclasses.replace(preset, potential=None)
        if "Far sight" not in changes:
            preset = dataclasses.replace(preset, gamma=0.99, first_gamma=None)
        if "Scaling" not in changes:
            preset = dataclasses.replace(preset, scale=1.0)
        if "Large batches" not in changes:
            preset = dataclasses.replace(preset, ppo=preset.ppo | {"batch_size": 64})
        return preset

    @functools.cache
    def learn(changes, seed):
        """A trained model, and the seconds of computing that it took."""
        title, copies, times = "Your PPO" if changes else "Plain PPO", 64, []
        with mo.status.progress_bar(
            total=100, title=f"Training {title}", show_rate=False, remove_on_exit=True
        ) as bar:

            def on_step(*_):
                times.append(time.process_time())
                if len(times) % (budget // copies // 100) == 0:
                    bar.update()
                return True

            options = {"n_envs": copies, "curve_points": 8, "progress": False, "callback": on_step}
            model = train(env, seed, steps=budget, preset=preset_with(changes), **options)
        return model, times[-1] - times[0]

    def race(changes, seed):
        """Each learner's model and seconds, and how both play the same new games."""
        learners = {"Your PPO": learn(changes, seed), "Plain PPO": learn((), seed)}
        models = {name: model for name, (model, _) in learners.items()}
        with mo.status.spinner("Testing both on 1,000 new games"):
            results = compare(env, models, 1000, progress=False)
        return models, {name: seconds for name, (_, seconds) in learners.items()}, results

    return all_changes, race


@app.cell(hide_code=True)
def _(all_changes, mo):
    controls = mo.ui.dictionary(
        {change: mo.ui.switch(True, label=change) for change in all_changes}
    )
    seed = mo.ui.dropdown(list(range(10)), 0, label="Luck (seed)", allow_select_none=False)
    start = mo.ui.run_button(label="Train both", kind="success")
    mo.vstack([mo.md("## Try it"), mo.hstack([*controls.values(), seed, start])])
    return controls, seed, start


@app.cell(hide_code=True)
def _(controls, figures, mo, optimum, plots, race, seed, slides, start, verdicts):
    changes = tuple(change for change, is_on in controls.value.items() if is_on)
    _named = ", ".join(changes).lower() or "no change"
    outcome = None
    if not start.value:
        mo.output.replace(
            mo.md(
                f"Your PPO has {_named}. Press **Train both**. It takes about a minute, and less "
                "for further changes with the same luck, since Plain PPO is kept."
            )
        )
    else:
        _models, _seconds, _results = outcome = race(changes, seed.value)
        _figure, (_axes,) = slides.new_slide(("flips of practice", "average flips in a game", ""))
        _axes.axhline(optimum, color="black", linestyle=":", linewidth=2)
        _entries = [(_axes.lines[0], "The optimal rule")]
        for _place, (_name, _model) in enumerate(_models.items()):
            _look = figures.line_look(_place, 2, weight=1.4)
            _entries += plots.draw_learning(_axes, _model.learning_curve, _name, _look)
        _axes.set(yscale="log", ylim=(180, 3500))
        _axes.set_yticks([200, 500, 1000, 3000], ["200", "500", "1,000", "3,000"])
        _axes.minorticks_off()
        _marks = {label: (mark, label) for mark, label in _entries}  # one triangle serves both
        figures.legend_below(
            _figure, sorted(_marks.values(), key=lambda entry: entry[1] not in _models), size=14
        )
        _sentence = (
            f"{verdicts.verdict(_results, *_models, 'flips')} Your PPO, with {_named}, took "
            f"**{_seconds['Your PPO']:.0f} seconds of computing** and Plain PPO "
            f"**{_seconds['Plain PPO']:.0f}**. The optimal rule averages {optimum:.0f} flips."
        )
        mo.output.replace(mo.vstack([_figure, mo.md(_sentence)]))
    return (outcome,)


@app.cell(hide_code=True)
def _(mo):
    mo.md("""
    ## Exercise

    Shaping suggests an **agent**, a program that picks the actions: switch when a new coin, which
    is good with chance 0.05, looks better than this one. It reads this coin's chance, `p_good`,
    from the **observation** of the game so far. Test it. Which coins does it hold for far too long?
    Mend it.

    Edit the code, press **Ctrl+Enter** to run it, and then press the button.
    """)
    return


@app.cell
def _(env):
    STAY, SWITCH = 0, 1

    class MyAgent:
        def act(self, observation):
            p_good = env.features.read(observation, "p_good")
            return SWITCH if p_good < 0.05 else STAY

    return (MyAgent,)


@app.cell(hide_code=True)
def _(mo):
    test = mo.ui.run_button(label="Test my agent")
    test
    return (test,)


@app.cell(hide_code=True)
def _(MyAgent, env, exercises, mo, test):
    mo.stop(not test.value)
    with mo.status.spinner("Playing 500 games", exercises.HINT):
        _score = exercises.try_agent(env, MyAgent(), ("the optimal rule", "optimal"), 500, "flips")
    mo.md(_score)
    return


@app.cell(hide_code=True)
def _(choices, guess, mo, optimum, outcome, verdicts):
    def _progress(name, curve):
        points = zip(curve["steps"], curve["mean_cost"], strict=True)
        near = [steps for steps, cost in points if cost < 2 * optimum]
        return f"{name} did after {round(near[0], -4):,} flips" if near else f"{name} never did"

    if outcome is None:
        _finding = "The answer to the guess comes once you have trained both learners."
    else:
        _models, _seconds, _results = outcome
        _is_better = verdicts.winner(_results, "Your PPO", "Plain PPO") == "Your PPO"
        _speed = _seconds["Plain PPO"] / _seconds["Your PPO"]
        _finding = (
            f"{verdicts.mark_guess(guess.value, choices[_is_better, _speed > 1.5])} In this run "
            f"Your PPO {'played' if _is_better else 'did not play'} clearly better, and trained "
            f"{_speed:.1f} times as fast. When did each curve first fall under twice the optimum? "
            f"{', and '.join(_progress(name, _models[name].learning_curve) for name in _models)}."
        )
    mo.md(f"""
    ## What the plot shows

    {_finding}

    Each dot is the learner as it then stood, tested on new games, and its bar is how far luck could
    move it. A triangle means that some games were cut off unfinished, so the true average is higher.
    A curve that stays at the top has not learned to end a game.

    Large batches save computing, but leave 16 times fewer nudges to learn from. Keep them on, switch
    the other changes off one at a time, and try more than one seed. **Credit a change only if it
    wins at an equal budget, and with different luck.**
    """)
    return


@app.cell(hide_code=True)
def _():
    import dataclasses
    import functools
    import time

    import gymnasium as gym
    import marimo as mo
    import numpy as np

    from bandit_agents import compare, make_agent, train
    from bandit_agents.reports import plots
    from bandit_agents.teaching import exercises, slides, verdicts
    from bandit_envs.rendering import figures

    env = gym.make("bandit_envs/Reservoir-v0", max_steps=3000)
    optimum = make_agent("optimal", env).expected_plays
    return (
        compare,
        dataclasses,
        env,
        exercises,
        figures,
        functools,
        gym,
        mo,
        np,
        optimum,
        plots,
        slides,
        time,
        train,
        verdicts,
    )


if __name__ == "__main__":
    app.run()
