"""Playing cards in a figure. Their faces are shapes, not text, so they scale with the axes."""

from functools import cache

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.font_manager import FontProperties
from matplotlib.patches import FancyBboxPatch, PathPatch
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.ticker import PercentFormatter
from matplotlib.transforms import Affine2D

from patience_ml._types import Array, Deck
from patience_ml.decks.pack import PILES, SUIT_SYMBOLS
from patience_ml.games.game import Game
from patience_ml.report.style import GREY, INK, dress

RED = "#c0281c"
HEIGHT = 1.4
"""A card is 1 wide."""
_ROW = 13
_GAP = 0.12
_SHADES = LinearSegmentedColormap.from_list("chance", ["white", "#f5b942"])


def face(name: str) -> str:
    """Return a card as it is printed on its corner: TD is 10♦."""
    return name[:-1].replace("T", "10") + SUIT_SYMBOLS[name[-1]] if name[-1] in SUIT_SYMBOLS else name


@cache
def _outline(text: str) -> Path:
    """Return some text, centred on the origin, with capitals 0.73 high."""
    path = TextPath((0, 0), text, size=1, prop=FontProperties(family="DejaVu Sans", weight="bold"))
    across = np.asarray(path.vertices)[np.asarray(path.codes) != Path.CLOSEPOLY, 0]
    return path.transformed(Affine2D().translate(-(across.min() + across.max()) / 2, -0.365))


def draw_face(axes: Axes, x: float, y: float, text: str, size: float, colour: str = INK) -> None:
    path = _outline(text).transformed(Affine2D().scale(size).translate(x, y))
    axes.add_artist(PathPatch(path, facecolor=colour, linewidth=0))


def draw_blank(
    axes: Axes, x: float, y: float, fill: object = "white", edge: str = GREY, turn: float = 0
) -> FancyBboxPatch:
    """Draw a card's outline about its centre, turned clockwise by some radians."""
    card = FancyBboxPatch((-0.5, -HEIGHT / 2), 1, HEIGHT, "round,pad=0,rounding_size=0.1", fc=fill, ec=edge, lw=0.8)
    card.set_transform(Affine2D().rotate(-turn).translate(x, y) + axes.transData)
    axes.add_artist(card)
    return card


def draw_card(axes: Axes, x: float, y: float, name: str, fill: object = "white", covered: bool = False) -> None:
    """Draw a card about its centre. A `covered` one shows its face along its top edge."""
    draw_blank(axes, x, y, fill).set_gid(name)
    text = face(name)
    colour = RED if name[-1] in "DH" else INK
    if name[-1] not in SUIT_SYMBOLS:
        draw_face(axes, x, y, text, 0.5, colour)
    elif covered:
        draw_face(axes, x, y + HEIGHT / 2 - 0.22, text, 0.32, colour)
    else:
        draw_face(axes, x, y + 0.3, text[:-1], 0.5, colour)
        draw_face(axes, x, y - 0.3, text[-1], 0.62, colour)


def draw_deck(axes: Axes, game: Game, deck: Deck, chances: Array | None = None) -> Axes:
    """Lay a deck out: a deal a column where there are suits, or else in rows. `chances` shade the cards."""
    places = np.arange(len(deck))
    if game.pack.suited:
        columns, rows = np.divmod(places, PILES)
        dress(axes, f"{game.title}: each column is one deal", "deal", "pile")
        column_names = range(1, columns.max() + 2)
        row_names = range(1, rows.max() + 2)
    else:
        rows, columns = np.divmod(places, _ROW)
        dress(axes, f"{game.title}: the circle, row by row from the top card", up="from position")
        column_names = range(0)
        row_names = range(0, len(deck), _ROW)
    across = 1 + _GAP
    down = HEIGHT + _GAP
    for place, card in enumerate(deck):
        fill = "white" if chances is None else _SHADES(float(chances[place]))
        draw_card(axes, columns[place] * across, -rows[place] * down, game.pack.name(card), fill)
    axes.set_xticks(np.arange(len(column_names)) * across, map(str, column_names))
    axes.set_yticks(np.arange(len(row_names)) * -down, map(str, row_names))
    axes.set(xlim=(-0.6, columns.max() * across + 0.6), ylim=(-rows.max() * down - 0.8, 0.8), aspect="equal")
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    if chances is not None:
        shades = ScalarMappable(Normalize(0, 1), _SHADES)
        label = f"the network's chance that a card is\n{game.subject.card_meaning}"
        bar = axes.figure.colorbar(shades, cax=axes.inset_axes((1.02, 0.02, 0.02, 0.96)), format=PercentFormatter(1))
        bar.set_label(label, fontsize=8)
        bar.ax.tick_params(labelsize=8)
    return axes
