"""What all figures share. They avoid pyplot, so that they leave a notebook's state alone."""

import io
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from patience_ml._errors import one_of
from patience_ml._files import write_whole

INK, GREY, PALE = "#1f2933", "#7b8794", "#d9dee4"
COLOURS = ("#1b6ca8", "#d1603d", "#2f8f6b", "#8458a8")
BLUE, ORANGE = COLOURS[:2]


def new_figure(width: float = 5.2, height: float = 3.8) -> Figure:
    return Figure(figsize=(width, height), dpi=130, layout="constrained")


def dress(axes: Axes, title: str, across: str = "", up: str = "") -> Axes:
    axes.set_title(title, loc="left", fontsize=11, color=INK)
    axes.set(xlabel=across, ylabel=up)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(GREY)
    axes.tick_params(color=GREY, labelsize=9)
    return axes


def single(title: str, across: str = "", up: str = "") -> tuple[Figure, Axes]:
    figure = new_figure()
    return figure, dress(figure.subplots(), title, across, up)


def save(figure: Figure, path: Path) -> Path:
    """Write a figure in the format that its name asks for."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format=one_of(f"the ending of {path}", path.suffix[1:].lower(), ("png", "svg", "pdf")))
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, buffer.getvalue())
    return path
