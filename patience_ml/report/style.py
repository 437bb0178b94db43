"""What all figures share. They avoid pyplot, so that they leave a notebook's state alone."""

import io
from pathlib import Path
from textwrap import fill
from typing import Any

from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import offset_copy

from patience_ml._errors import one_of
from patience_ml._files import write_whole
from patience_ml.report import FORMS, MARK

INK, QUIET, GREY, PALE = "#1f2933", "#52606d", "#7b8794", "#d9dee4"
COLOURS = ("#1b6ca8", "#d1603d", "#2f8f6b", "#8458a8", "#c99a17", "#3fb0c9", "#c2477f", "#6b5642")
BLUE, ORANGE = COLOURS[:2]
USUAL = (5.2, 3.8)
SQUARE = (4.4, 4.6)
_LETTER = 0.52
"""A letter's mean width, as a share of the font's size."""
_SMALL_PANEL = 38
"""In letters across."""


def new_figure(width: float = USUAL[0], height: float = USUAL[1]) -> Figure:
    return Figure(figsize=(width, height), dpi=130, layout="constrained")


def new_axes(width: float = USUAL[0], height: float = USUAL[1]) -> Axes:
    return new_figure(width, height).subplots()


def literal(text: str) -> str:
    """Keep matplotlib from reading a user's words as mathematics."""
    return text.replace("$", r"\$")


def count_words(count: int) -> str:
    return f"{count / 10**6:,.1f} million" if count >= 10**6 else f"{count:,}"


def points(size: float) -> float:
    """Scale a size that suits matplotlib's default font, of 10 points, to the font that the user has set."""
    return size * float(rcParams["font.size"]) / 10


def extent(axes: Axes) -> tuple[float, float]:
    """Return a panel's width and height, in points."""
    scale = 72 / axes.figure.dpi
    return axes.bbox.width * scale, axes.bbox.height * scale


def wrapped(text: str, room: float, size: float = 10) -> str:
    """Break each line of some text to fit in so many points."""
    letters = max(8, int(room / (_LETTER * points(size))))
    return "\n".join(fill(line, letters, break_long_words=False) for line in text.splitlines())


def is_small(axes: Axes) -> bool:
    """Tell whether a panel is too narrow for notes and long keys, as one of several in a printed figure is."""
    return extent(axes)[0] < _SMALL_PANEL * _LETTER * points(10)


def key_style(axes: Axes, size: float = 11) -> dict[str, Any]:
    if is_small(axes):
        return {"frameon": False, "fontsize": points(8), "handlelength": 1, "handletextpad": 0.4, "borderpad": 0}
    return {"frameon": False, "fontsize": points(size)}


def beneath(axes: Axes, left: float = 0) -> dict[str, Any]:
    """Return the place of a key under the label of the x axis. `left` moves it by so many points."""
    lines = 3.3 + 1.2 * axes.get_xlabel().count("\n")
    shift = offset_copy(axes.transAxes, axes.figure.figure, x=-points(left), y=-points(10 * lines), units="points")
    return {"loc": "upper left", "bbox_to_anchor": (0, 0), "bbox_transform": shift}


def dress(axes: Axes, title: str, across: str = "", up: str = "") -> Axes:
    width, height = extent(axes)
    axes.set_title(wrapped(title, width, 11), loc="left", fontsize=points(11), color=INK)
    axes.set(xlabel=wrapped(across, width), ylabel=wrapped(up, height))
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(GREY)
    axes.tick_params(color=GREY, labelsize=points(9))
    return axes


def picture(drawn: Figure | Axes, form: str = "png") -> bytes:
    figure = drawn if isinstance(drawn, Figure) else drawn.figure.figure
    buffer = io.BytesIO()
    figure.savefig(buffer, format=form, metadata={"Creator": MARK})
    return buffer.getvalue()


def save(drawn: Figure | Axes, path: Path) -> Path:
    """Write a figure in the format that its name asks for."""
    content = picture(drawn, one_of(f"the ending of {path}", path.suffix[1:].lower(), ("png", *FORMS)))
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, content)
    return path
