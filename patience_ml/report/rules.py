"""Each game for someone who has never seen it: three sentences, and a picture of one position."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch

from patience_ml._errors import SettingError
from patience_ml.games.catalogue import title_of
from patience_ml.games.game import Game
from patience_ml.games.no_deal.graph import BACK, FORWARD, targets_of
from patience_ml.report.cards import HEIGHT, draw_blank, draw_card, draw_face, face
from patience_ml.report.style import BLUE, COLOURS, GREY, INK, ORANGE, PALE, QUIET

POSITION = (("KS", "9D", "6H"), ("4C", "QH"), ("JD", "8C", "AS"), ())
"""From the bottom up: a discard is due between the first two, and a move is open between the last two."""

_GREEN = COLOURS[2]
_PILE_STEP = 1.55
_FAN = 0.44
_RADIUS = 9.9
_TURNED = 4
_LONG_HOP = 6


def sentences(game: Game) -> tuple[str, str, str]:
    size = len(game.pack)
    if not game.pack.suited:
        return (
            f"Lay the {size} cards face up in a circle, each worth its rank from 1 to {max(game.pack.cards)}, "
            "and start at the top card.",
            "Turn your card face down, then go that many places forward or back, to a card that is still face up.",
            f"The game ends when neither way is open: its length is the cards turned, and turning all {size} wins.",
        )
    may = "" if game.settings["compulsory_discards"] else "you may "
    mover = "any top card" if game.settings["any_card_moves"] else "an Ace"
    return (
        f"Deal the {size} cards four at a time, one on to each of four piles.",
        f"Between deals, {may}discard a top card when another top card is higher in its suit (Aces are high), "
        f"and move {mover}, if you like, to an empty pile.",
        f"At the end the score is the cards left minus {game.pack.suits}, so leaving only the Aces scores 0 and wins.",
    )


def _arrow(axes: Axes, start: tuple[float, float], end: tuple[float, float], colour: str, bend: float) -> None:
    curve = f"arc3,rad={bend}"
    arrow = FancyArrowPatch(start, end, arrowstyle="-|>", connectionstyle=curve, mutation_scale=13, color=colour)
    arrow.set_linewidth(1.6)
    axes.add_artist(arrow)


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
        axes.text(x, y, text, ha="center", va="top", fontsize=10, color=colour)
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
        axes.text(0, y * outer / _RADIUS, text, ha="center", va="top", fontsize=10, color=colour)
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
    axes.set_title(title_of(game), fontsize=12, color=INK, fontweight="bold")
    axes.set_aspect("equal")
    axes.axis("off")
    return axes
