"""Playing cards in a figure, and a picture of each game. Faces are shapes, so they scale with the axes."""

from collections.abc import Callable
from functools import cache
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.font_manager import FontProperties
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch, PathPatch
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.ticker import PercentFormatter
from matplotlib.transforms import Affine2D

from patience_ml._errors import SettingError
from patience_ml._types import Array, Deck
from patience_ml.decks.pack import PILES, SUIT_SYMBOLS
from patience_ml.games.catalogue import title_of
from patience_ml.games.game import Game
from patience_ml.games.no_deal.graph import BACK, FORWARD, targets_of
from patience_ml.report.style import (
    BLUE,
    COLOURS,
    GREY,
    INK,
    ORANGE,
    PALE,
    QUIET,
    SQUARE,
    dress,
    extent,
    is_small,
    points,
    wrapped,
)

RED = "#c0281c"
HEIGHT = 1.4
"""A card is 1 wide."""
_ROW = 13
_GAP = 0.12
_SHADES = LinearSegmentedColormap.from_list("chance", ["white", "#f5b942"])

POSITION = (("KS", "9D", "6H"), ("4C", "QH"), ("JD", "8C", "AS"), ())
"""The piles that show the rules, from the bottom up: two of them show a discard, and two a move."""
_GREEN = COLOURS[2]
_PILE_STEP = 1.55
_FAN = 0.44
_RADIUS = 9.9
_TURNED = 4
_LONG_HOP = 6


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
    step = 2 if is_small(axes) else 1
    axes.set_xticks(np.arange(len(column_names))[::step] * across, map(str, column_names[::step]))
    axes.set_yticks(np.arange(len(row_names)) * -down, map(str, row_names))
    axes.set(xlim=(-0.6, columns.max() * across + 0.6), ylim=(-rows.max() * down - 0.8, 0.8), aspect="equal")
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    if chances is not None:
        shades = ScalarMappable(Normalize(0, 1), _SHADES)
        label = wrapped(f"the network's chance that a card is {game.subject.card_meaning}", extent(axes)[1], 8)
        bar = axes.figure.colorbar(shades, cax=axes.inset_axes((1.02, 0.02, 0.02, 0.96)), format=PercentFormatter(1))
        bar.set_label(label, fontsize=points(8))
        bar.ax.tick_params(labelsize=points(8))
    return axes


def _arrow(axes: Axes, start: tuple[float, float], end: tuple[float, float], colour: str, bend: float) -> None:
    curve = f"arc3,rad={bend}"
    arrow = FancyArrowPatch(start, end, arrowstyle="-|>", connectionstyle=curve, mutation_scale=13, color=colour)
    arrow.set_linewidth(1.6)
    axes.add_artist(arrow)


def _caption_size(axes: Axes) -> float:
    """Words among the cards must shrink with them, in a panel smaller than that of our own figure."""
    return min(points(10), 10 * min(extent(axes)) / (0.77 * 72 * min(SQUARE)))


def _draw_piles(axes: Axes, game: Game) -> None:
    for pile, cards in enumerate(POSITION):
        if not cards:
            draw_blank(axes, pile * _PILE_STEP, 0, "none").set_linestyle("--")
        for depth, card in enumerate(cards):
            draw_card(axes, pile * _PILE_STEP, -depth * _FAN, card, covered=depth < len(cards) - 1)
    feet = [(pile * _PILE_STEP, -HEIGHT / 2 - _FAN * len(cards[1:])) for pile, cards in enumerate(POSITION)]
    beaten, higher = (face(pile[-1]) for pile in POSITION[:2])
    mover = "Any top card" if game.settings["any_card_moves"] else "An Ace"
    _arrow(axes, feet[1], feet[0], ORANGE, -0.55)
    _arrow(axes, feet[2], feet[3], _GREEN, 0.55)
    low = -HEIGHT / 2 - _FAN * max(map(len, POSITION)) - 0.3
    middle = 1.5 * _PILE_STEP
    for x, y, text, colour in (
        (middle, 1.55, "Each deal puts one card on each pile.", QUIET),
        (middle - _PILE_STEP, low, f"{higher} is higher,\nso discard {beaten}.", ORANGE),
        (middle + _PILE_STEP, low, f"{mover} may move\nto an empty pile.", _GREEN),
        (middle, low - 1.05, "Leave only the Aces to win.", INK),
    ):
        axes.text(x, y, text, ha="center", va="top", fontsize=_caption_size(axes), color=colour)
    axes.set(xlim=(middle - 3.1, middle + 3.1), ylim=(low - 1.9, 1.85))


def _telling_route(game: Game) -> tuple[list[int], list[int]]:
    """Return the first deck of seed 0 whose opening moves are long and forward, and the positions that they reach."""
    long_hop = min(_LONG_HOP, max(game.pack.cards) // 2)
    for deck in game.pack.shuffles(0, 0, 1000):
        targets = targets_of(deck)
        route = [0]
        for _ in range(_TURNED - 1):
            route.append(int(targets[route[-1], FORWARD]))
        has_two_ways_on = len({*route, *targets[route[-1]].tolist()}) == _TURNED + 2
        if has_two_ways_on and deck[route].min() >= long_hop:
            return deck.tolist(), route
    raise SettingError("this pack is too small to show a game under way")


def _draw_circle(axes: Axes, deck: list[int], route: list[int]) -> None:
    here = route[-1]
    outer = _RADIUS * max(1, len(deck) / 52)

    def point(place: int, radius: float = outer) -> tuple[float, float]:
        angle = 2 * np.pi * place / len(deck)
        return radius * np.sin(angle), radius * np.cos(angle)

    ends = {FORWARD: (here + deck[here]) % len(deck), BACK: (here - deck[here]) % len(deck)}
    for place, card in enumerate(deck):
        fill = ORANGE if place == here else BLUE if place in route else _GREEN if place in ends.values() else "white"
        draw_blank(axes, *point(place), fill, GREY, turn=2 * np.pi * place / len(deck))
        draw_face(axes, *point(place), str(card), 0.62, INK if fill == "white" else PALE if fill == BLUE else "white")
    inner = outer - HEIGHT / 2
    for start, end in pairwise(route):
        _arrow(axes, point(start, inner), point(end, inner), PALE, 0.25)
    _arrow(axes, point(here, inner), point(ends[FORWARD], inner), _GREEN, 0.3)
    _arrow(axes, point(here, inner), point(ends[BACK], inner), _GREEN, -0.5)
    for y, text, colour in (
        (4.4, "Start at the top.", BLUE),
        (2.5, f"Turn your card, the {deck[here]}, face down.", ORANGE),
        (0.6, f"Go {deck[here]} forward or back,\nto a face-up card.", _GREEN),
        (-2.4, f"Turn all {len(deck)} to win.", INK),
    ):
        axes.text(0, y * outer / _RADIUS, text, ha="center", va="top", fontsize=_caption_size(axes), color=colour)
    reach = outer + HEIGHT / 2 + 0.2
    axes.set(xlim=(-reach, reach), ylim=(-reach, reach))


def draw_rules(make_axes: Callable[[], Axes], game: Game) -> Axes:
    """Draw a position of a game under its plain rules. Piles are always drawn with cards of the full pack."""
    if game.pack.suited:
        axes = make_axes()
        _draw_piles(axes, game)
    else:
        deck, route = _telling_route(game)  # First, so that a pack that is refused leaves no empty figure.
        axes = make_axes()
        _draw_circle(axes, deck, route)
    axes.set_title(title_of(game), fontsize=points(12), color=INK, fontweight="bold")
    axes.set_aspect("equal")
    axes.axis("off")
    return axes
