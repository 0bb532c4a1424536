import numpy as np
import pytest
from matplotlib.colors import to_rgb

from bandit_agents import compare
from bandit_envs.rendering.figures import PALETTE, pixels
from tests.support import RUSSO, slow


@pytest.mark.parametrize(
    ("name", "agents", "settings"),
    [
        slow("CondorcetDuel", {f"a rather long label {place}": "btw" for place in range(9)}, {}),
        slow("Reservoir", ["optimal", "zero-failure"], {}),
        slow("BestArm", ["ttts", "round-robin"], {"means": RUSSO}),
    ],
)
def test_the_legend_names_every_agent_and_covers_nothing(name, agents, settings):
    results = compare(name, agents, 30, **settings)
    figure = results.plot()
    figure.draw_without_rendering()
    (legend,) = figure.legends
    box, labels = legend.get_window_extent(), [text.get_text() for text in legend.texts]
    assert all(any(label.startswith(agent) for label in labels) for agent in results.agents)
    assert 0 <= box.x0 < box.x1 <= figure.bbox.x1
    for axes in figure.axes:
        assert axes.get_legend() is None
        assert not box.overlaps(axes.get_tightbbox())


@pytest.mark.parametrize("count", [2, slow(4), slow(7)])
def test_lines_that_coincide_can_all_be_seen(count):
    figure = compare("CondorcetDuel", ["btw"] * count, 30).plot("regret")
    picture, box = pixels(figure)[::-1], figure.axes[0].bbox
    inside = picture[int(box.y0) : int(box.y1), int(box.x0) : int(box.x1)] / 255
    for colour in PALETTE[:count]:
        assert (np.abs(inside - to_rgb(colour)).max(2) < 0.08).sum() > 50, colour
