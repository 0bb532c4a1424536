"""Plots that fill a lesson's page, in type that can be read from the back of a room."""

from typing import Any

lazy from matplotlib.figure import Figure

from bandit_envs.rendering.figures import label_axes, legend_below, new_figure


def new_slide(*panels: tuple[str, str, str]) -> tuple[Figure, list[Any]]:
    """A figure and its axes, side by side, from the x label, y label and title of each."""
    figure = new_figure(10.4, 4.1)
    row = list(figure.subplots(1, len(panels), squeeze=False)[0])
    for axes, labels in zip(row, panels, strict=True):
        label_axes(axes, *labels)
        axes.tick_params(which="both", labelsize=14)
        for text in (axes.xaxis.label, axes.yaxis.label, axes.title):
            text.set_fontsize(16)
    return figure, row


def with_legend(figure: Figure) -> Figure:
    """The figure, with all that was given a label named once, below the axes."""
    artists: dict[str, Any] = {}
    for axes in figure.axes:
        for artist, label in zip(*axes.get_legend_handles_labels(), strict=True):
            artists.setdefault(label, artist)
    legend_below(figure, [(artist, label) for label, artist in artists.items()], size=15)
    return figure
