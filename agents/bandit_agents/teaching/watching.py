"""One episode, played by several agents side by side, as text frames or a GIF."""

import copy
import math
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

lazy from PIL import Image
lazy from rich.columns import Columns
lazy from rich.console import Console
lazy from rich.panel import Panel
lazy from rich.text import Text

from bandit_agents.catalog import profile_of
from bandit_agents.evaluation.comparison import prepared_env
from bandit_agents.evaluation.scheduling import jobs_for
from bandit_agents.players.adapters import labelled_players
from bandit_agents.players.base import Player, begin_episode
from bandit_agents.progress import progress_bar
from bandit_agents.writing import check_replaceable, whole_file
from bandit_envs.core import checks
from bandit_envs.core.random import seed_key
from bandit_envs.drivers.unwrapping import problem_of
from bandit_envs.errors import InputError
from bandit_envs.rendering import SIGNATURE
from bandit_envs.rendering.figures import new_figure, pixels
from bandit_envs.rendering.terminal import for_output, show_frame
from bandit_envs.rendering.text import plot_text, printable

MAX_STEPS = 2 * 10**7


class _Showing:
    """One player's episode, which can be stepped and looked at."""

    def __init__(self, player: Player, seed: int) -> None:
        (job,) = jobs_for(player, seed, episodes=1, size=1)
        self.length = int(job.run().steps[0])
        checks.integer("The episode's length", self.length, 1, MAX_STEPS)
        problem = copy.copy(problem_of(player.env))
        problem.keep_history()
        profile_of(problem).mark_player(problem, player)
        self.env: Any
        self.env, self.stepper = player.stepper(player.env)
        self.env.unwrapped.problem = problem
        self.observation, self.steps = begin_episode(self.env, self.stepper, seed, 0), 0

    def state_at(self, step: int) -> Any:
        while self.steps < min(step, self.length):
            self.observation = self.env.step(self.stepper.act(self.observation))[0]
            self.steps += 1
        return self.env.unwrapped.state()


def watch(
    env: Any,
    agents: Any = None,
    seed: int | None = 0,
    *,
    gif: str | Path | None = None,
    force: bool = False,
    reveal: bool = False,
    frames: int = 60,
    fps: float = 8,
    progress: bool | None = None,
    **settings: Any,
) -> None:
    """Animate agents, side by side, on one instance.

    Parameters
    ----------
    env : env or str
    agents : list or dict, optional
        Up to six; by default, the first of the problem's line-up.
    seed : int, default 0
        They play its episode 0.
    gif : path, optional
        Save the animation here, instead of showing it in the terminal.
    force : bool, default False
        Whether `gif` may replace a file that this library did not draw.
    reveal : bool, default False
        Whether the hidden instance shows throughout, and not only in the last frame.
    frames : int, default 60
        At most this many; a long episode skips steps.
    fps : float, default 8
    progress : bool, optional
        Whether to show a bar while a GIF is drawn; by default, in a terminal.
    **settings
        The problem's, with an id.
    """
    env, seed = prepared_env(env, settings, shuffle=False), seed_key(seed)
    frames, fps = (
        checks.integer("frames", frames, 2, 1000),
        checks.number("fps", fps, 0, 1000, "(]"),
    )
    players = labelled_players(agents, env)
    if agents is None:
        players = dict(list(players.items())[:1])
    checks.integer("The number of agents to watch", len(players), 1, 6)
    if gif is not None:
        if Path(gif).suffix.lower() != ".gif":
            raise InputError(f"{gif} must end in .gif.")
        check_replaceable(Path(gif), force)
    showings = {label: _Showing(player, seed) for label, player in players.items()}
    length = max(showing.length for showing in showings.values())
    steps = sorted({math.ceil(length * frame / (frames - 1)) for frame in range(frames)})
    scenes = (
        (
            {label: showing.state_at(step) for label, showing in showings.items()},
            reveal or step == length,
        )
        for step in steps
    )
    if gif is None:
        for states, revealed in scenes:
            show_frame(_side_by_side(states, revealed), 1 / fps)
        return
    with progress_bar("Drawing", len(steps), progress) as advance:
        images = list(_images(scenes, advance))
    durations = [max(1000 / fps, 20)] * (len(images) - 1) + [3000]
    with whole_file(Path(gif)) as file:
        images[0].save(
            file,
            "GIF",
            save_all=True,
            append_images=images[1:],
            duration=durations,
            loop=0,
            comment=SIGNATURE,
        )


def _side_by_side(states: dict[str, Any], reveal: bool) -> str:
    panels = [
        Panel(Text(for_output(state.text(reveal))), title=Text(for_output(printable(label))))
        for label, state in states.items()
    ]
    console = Console(width=None if sys.stdout.isatty() else 400)
    with console.capture() as capture:
        console.print(Columns(panels))
    return capture.get().rstrip()


def _images(scenes: Iterator[tuple[dict[str, Any], bool]], advance: Any) -> Iterator[Any]:
    for states, reveal in scenes:
        columns = min(len(states), 2)
        rows = math.ceil(len(states) / columns)
        figure = new_figure(8.4 * columns, 4.8 * rows)
        for part, (label, state) in zip(
            figure.subfigures(rows, columns, squeeze=False).flat, states.items(), strict=False
        ):
            part.suptitle(plot_text(label, 40), fontsize=16, fontweight="bold")
            state.draw(part, reveal)
        yield Image.fromarray(pixels(figure)).quantize(128)
        advance(1)
