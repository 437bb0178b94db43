"""What all figures share. They avoid pyplot, so that they leave a notebook's state alone."""

import io
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from patience_ml._errors import one_of
from patience_ml._files import write_whole
from patience_ml.report import MARK

INK, QUIET, GREY, PALE = "#1f2933", "#52606d", "#7b8794", "#d9dee4"
COLOURS = ("#1b6ca8", "#d1603d", "#2f8f6b", "#8458a8", "#c99a17", "#3fb0c9", "#c2477f", "#6b5642")
BLUE, ORANGE = COLOURS[:2]
USUAL = (5.2, 3.8)
SQUARE = (4.4, 4.6)


def new_figure(width: float = USUAL[0], height: float = USUAL[1]) -> Figure:
    return Figure(figsize=(width, height), dpi=130, layout="constrained")


def new_axes(width: float = USUAL[0], height: float = USUAL[1]) -> Axes:
    return new_figure(width, height).subplots()


def literal(text: str) -> str:
    """Keep matplotlib from reading a user's words as mathematics."""
    return text.replace("$", r"\$")


def count_words(count: int) -> str:
    return f"{count / 10**6:,.1f} million" if count >= 10**6 else f"{count:,}"


def dress(axes: Axes, title: str, across: str = "", up: str = "") -> Axes:
    axes.set_title(title, loc="left", fontsize=11, color=INK)
    axes.set(xlabel=across, ylabel=up)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(GREY)
    axes.tick_params(color=GREY, labelsize=9)
    return axes


def picture(drawn: Figure | Axes, form: str = "png") -> bytes:
    figure = drawn if isinstance(drawn, Figure) else drawn.figure.figure
    buffer = io.BytesIO()
    figure.savefig(buffer, format=form, metadata={"Creator": MARK})
    return buffer.getvalue()


def save(drawn: Figure | Axes, path: Path) -> Path:
    """Write a figure in the format that its name asks for."""
    content = picture(drawn, one_of(f"the ending of {path}", path.suffix[1:].lower(), ("png", "svg", "pdf")))
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, content)
    return path
