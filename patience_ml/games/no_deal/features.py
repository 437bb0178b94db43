"""Measures of a No-Deal deck's graph. None tries a line of play or keeps a set of turned cards.

Everything here is linear algebra on the graph. The mass fades by a fixed factor at each step.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from patience_ml._kernels import allocating_kernel, lazy_kernel, step
from patience_ml._kernels.words import count_bits
from patience_ml._types import Array, Deck, Decks, FeatureMatrix
from patience_ml.decks.pack import Pack
from patience_ml.games.no_deal import graph
from patience_ml.games.no_deal.graph import (
    BACK,
    FORWARD,
    count_feeders,
    cover_bound,
    dominators,
    targets_of,
    top_bound,
    useful_targets,
)
from patience_ml.games.subject import Feature, FeatureSet, Term, stamp_of, with_terms

_TINY = 1e-12


@allocating_kernel
def _green(targets: Array, flows: Array, fade: float) -> Array:
    """Return the mass that passes each card from each card: (I - fade * flows) inverted in place."""
    size = len(targets)
    green = np.zeros((size, size))
    for card in range(size):
        green[card, card] = 1.0
        for way in range(2):
            green[card, targets[card, way]] -= fade * flows[card, way]
    pivot = np.empty(size)
    for card in range(size):  # The matrix is diagonally dominant, so no rows need swapping.
        scale = 1.0 / green[card, card]
        green[card, card] = 1.0
        for column in range(size):
            pivot[column] = green[card, column] * scale
        for row in range(size):
            factor = green[row, card]
            values = green[row]
            if factor != 0.0:
                values[card] = 0.0
                for column in range(size):
                    values[column] -= factor * pivot[column]
        for column in range(size):
            green[card, column] = pivot[column]
    return green


@step
def _first_passage(green: Array, start: int, end: int, avoided: int) -> float:
    """Return the mass from `start` that gets to `end` without passing `avoided`."""
    detour = green[avoided, end] / green[avoided, avoided]
    return float(
        (green[start, end] - green[start, avoided] * detour) / (green[end, end] - green[end, avoided] * detour)
    )


@step
def _upstream(green: Array, card: int, first: int, second: int) -> float:
    """Return the share of the mass reaching `card` that passed `first` and then `second`."""
    if first == card or second == card:
        return 1.0
    legs = _first_passage(green, 0, first, card)
    if second != first:
        if second == 0:
            return 0.0
        legs = min(legs, _first_passage(green, 0, first, second)) * _first_passage(green, first, second, card)
    return float(min(1.0, max(0.0, legs * green[second, card] / (green[0, card] + _TINY))))


@allocating_kernel
def diffuse(targets: Array, useful: Array, fade: float) -> tuple[float, float, float, float, float]:
    """Return five measures of a mass that splits evenly over each card's useful arrows.

    They are the mass in all; the mass that arrives at a card for the first time; the part of that
    which has passed both of the card's targets; that part as a share; and the targets it has passed.
    """
    flows = np.zeros((len(targets), 2))
    for card in range(len(targets)):
        ahead_open = useful[card, FORWARD] != card
        behind_open = useful[card, BACK] != card
        flows[card, FORWARD] = ahead_open * (1 - behind_open / 2)
        flows[card, BACK] = behind_open * (1 - ahead_open / 2)
    green = _green(targets, flows, fade)
    mass = spread = cornered = looped = 0.0
    for card in range(len(targets)):
        if green[0, card] < _TINY:
            continue
        ahead = int(targets[card, FORWARD])
        behind = int(targets[card, BACK])
        via_ahead = _upstream(green, card, ahead, ahead)
        via_behind = _upstream(green, card, behind, behind)
        via_both = _upstream(green, card, ahead, behind) + _upstream(green, card, behind, ahead)
        arriving = green[0, card] / green[card, card]
        mass = mass + green[0, card]
        spread += arriving
        cornered += arriving * min(max(via_both, via_ahead + via_behind - 1), via_ahead, via_behind)
        looped += arriving * (via_ahead + via_behind)
    return mass, spread, cornered, cornered / spread, looped


_WANDERS = {70: "short", 85: "medium", 95: "long"}
"""By the chance in 100 of going on."""
_FADES = tuple(_WANDERS)
_STOPS = ", ".join(f"{100 - fade}% in a {length} one" for fade, length in _WANDERS.items())
_TERMS = (
    Term(
        "hop",
        "hops?|leads?",
        "Lay the deck out in a circle: each card has two hops, one each way, which lead as many places as its rank.",
    ),
    Term("route", "routes?", "A route starts on the top card, and goes on by hops."),
    Term(
        "useless",
        "useless",
        "A card's hop is useless if every route to that card has already visited the card that it leads to.",
    ),
    Term("within reach", "within reach", "A card is within reach if some route gets to it."),
    Term(
        "wander",
        "wanders?",
        "A wander starts on the top card. At each card it stops, or else takes at random a hop that is not useless, "
        f"if there is one. Its chance of stopping is {_STOPS}.",
    ),
    Term(
        "corner",
        "corners?",
        "A corner is a card whose hops, when it is first visited, both lead to cards already visited. It ends a game.",
    ),
)
_TOPICS = {
    "bounds": "limits on the longest game",
    "reach": "where the hops can go",
    "short loops": "short loops of hops",
    "in-degrees": "the ways in to each card",
    "order of ranks": "the order of ranks",
    "diffusion": "how random hops spread and double back",
}
"""By family."""

_BOUNDS = {
    "matching_bound": (
        "matching bound",
        "1 plus the most cards within reach that can each claim a card that they lead to, "
        "if no card is claimed twice and the top card never. No game is longer.",
    ),
    "useful_bound": (
        "useful bound",
        "1 plus the most cards within reach that can each claim a card by a hop that is not useless, "
        "if no card is claimed twice. No game is longer.",
    ),
    "cover_bound": (
        "cover bound",
        "The most cards within reach that one route and any closed loops of hops can cover, "
        "with no useless hop and no card covered twice. No game is longer.",
    ),
}
_COUNTS = (
    Feature("reachable", "reach", "cards within reach", "Cards within reach, the top card included."),
    Feature("dead_ends", "reach", "dead ends", "Cards within reach whose hops are both useless."),
    Feature("useless_arrows", "reach", "useless hops", "Useless hops of the cards within reach."),
    Feature("bottlenecks", "reach", "bottlenecks", "Cards, bar the top one, that all routes to some other card visit."),
    Feature("mutual_pairs", "short loops", "two-card loops", "Closed loops of two hops, between two cards."),
    Feature("triangles", "short loops", "three-card loops", "Closed loops of three hops, round three cards."),
    Feature("top_feeders", "short loops", "ways back to the top", "Cards that lead to the top card."),
    Feature("orphans", "in-degrees", "cards with no way in", "Cards that no other card leads to."),
    Feature("fed_once", "in-degrees", "cards with one way in", "Cards that just one other card leads to."),
    Feature("fed_twice", "in-degrees", "cards with two ways in", "Cards that just two other cards lead to."),
    Feature("hubs", "in-degrees", "cards with four or more ways in", "Cards that four or more other cards lead to."),
    Feature(
        "rank_neighbours",
        "order of ranks",
        "neighbours close in rank",
        "Cards whose rank is within one of that of the card before them in the deck. Aces are low.",
    ),
)
_DIFFUSION = {
    "mass": ("length", "The mean number of visits to cards in a {}, the top card and repeats included."),
    "spread": ("reach", "The mean number of different cards that a {} visits."),
    "cornered": ("corner index", "An estimate of the mean number of corners that a {} visits."),
    "cornered_share": ("corner risk", "An estimate of the share of corners among the cards that {}s visit."),
    "looped": (
        "loop index",
        "The mean number of hops that lead to a card already visited, from each card as a {} first visits it.",
    ),
}


def _columns() -> Iterator[Feature]:
    for name, (title, meaning) in _BOUNDS.items():
        yield Feature(name, "bounds", title, meaning, is_count=False)
    yield from _COUNTS
    for fade, length in _WANDERS.items():
        wander = f"{length} wander"
        for kind, (title, meaning) in _DIFFUSION.items():
            name = f"{kind}_{fade}"
            yield Feature(name, "diffusion", f"{title} of a {wander}", meaning.format(wander), is_count=False)


_COLUMNS = tuple(with_terms(one._replace(topic=_TOPICS.get(one.family, one.family)), _TERMS) for one in _columns())
_STAMP = stamp_of(__file__, graph.__file__)
_column = [feature.name for feature in _COLUMNS].index
_WIDTH = len(_COLUMNS)
_MATCHING_BOUND = _column("matching_bound")
_USEFUL_BOUND = _column("useful_bound")
_COVER_BOUND = _column("cover_bound")
_REACHABLE = _column("reachable")
_DEAD_ENDS = _column("dead_ends")
_USELESS_ARROWS = _column("useless_arrows")
_BOTTLENECKS = _column("bottlenecks")
_MUTUAL_PAIRS = _column("mutual_pairs")
_TRIANGLES = _column("triangles")
_TOP_FEEDERS = _column("top_feeders")
_ORPHANS = _column("orphans")
_FED_ONCE = _column("fed_once")
_FED_TWICE = _column("fed_twice")
_HUBS = _column("hubs")
_RANK_NEIGHBOURS = _column("rank_neighbours")
_FIRST_DIFFUSION = _column("mass_70")


@allocating_kernel
def _fill_reach(targets: Array, useful: Array, above: Array, row: Array) -> None:
    row[_MATCHING_BOUND], row[_REACHABLE] = top_bound(targets)
    row[_USEFUL_BOUND] = top_bound(useful)[0]
    row[_COVER_BOUND] = cover_bound(useful)
    passed = 0
    for card in range(len(targets)):
        if above[card] >= 0:
            useless = int(useful[card, FORWARD] == card) + int(useful[card, BACK] == card)
            row[_DEAD_ENDS] += useless == 2
            row[_USELESS_ARROWS] += useless
            passed |= above[card] ^ 1 << card
    row[_BOTTLENECKS] = count_bits(passed & ~1)


@allocating_kernel
def _fill_counts(deck: Deck, targets: Array, row: Array) -> None:
    feeders = np.empty(len(deck), np.int64)
    count_feeders(targets, feeders)
    row[_TOP_FEEDERS] = feeders[0]
    for card in range(len(deck)):
        for second in targets[card]:
            for third in targets[second]:
                leads_back = (targets[third, FORWARD] == card) | (targets[third, BACK] == card)
                row[_MUTUAL_PAIRS] += (third == card) & (card < second)
                row[_TRIANGLES] += leads_back & (card < min(second, third))
        row[_ORPHANS] += feeders[card] == 0
        row[_FED_ONCE] += feeders[card] == 1
        row[_FED_TWICE] += feeders[card] == 2
        row[_HUBS] += feeders[card] >= 4
        row[_RANK_NEIGHBOURS] += (card > 0) & (abs(np.int64(deck[card]) - np.int64(deck[card - 1])) <= 1)


@lazy_kernel
def _compute(decks: Decks) -> FeatureMatrix:
    features = np.zeros((len(decks), _WIDTH), np.float32)
    above = np.empty(decks.shape[1], np.int64)
    for index in range(len(decks)):
        row = features[index]
        targets = targets_of(decks[index])
        dominators(targets, above)
        useful = useful_targets(targets, above)
        _fill_reach(targets, useful, above, row)
        _fill_counts(decks[index], targets, row)
        column = _FIRST_DIFFUSION
        for fade in _FADES:
            for measure in diffuse(targets, useful, fade / 100):
                row[column] = measure
                column += 1
    return features


def compute(decks: Decks, names: Sequence[str]) -> FeatureMatrix:
    return _compute(decks)[:, [_column(name) for name in names]]


def counted_cards(deck: Deck, names: Sequence[str]) -> dict[str, list[str]]:
    """Name the cards behind the reasons that count some."""
    targets = targets_of(deck)
    above = np.empty(len(deck), np.int64)
    dominators(targets, above)
    feeders = np.empty(len(deck), np.int64)
    count_feeders(targets, feeders)
    leads_to = targets.tolist()
    positions = range(len(deck))
    chosen = {
        "orphans": [at for at in positions if not feeders[at]],
        "dead_ends": [at for at in positions if above[at] >= 0 and all(above[at] >> to & 1 for to in leads_to[at])],
        "mutual_pairs": [at for at in positions if any(at in leads_to[to] for to in leads_to[at])],
    }
    return {name: [f"the {deck[at]} at {at}" for at in some] for name, some in chosen.items() if name in names}


def features_of(pack: Pack) -> FeatureSet:
    return FeatureSet(
        pack,
        _COLUMNS,
        _TERMS,
        compute,
        _STAMP,
        counted_cards=counted_cards,
        cluster_views=(
            ("orphans", "fed_once", "hubs"),
            ("cover_bound", "cornered_share_85"),
            ("cover_bound", "spread_95", "cornered_share_85"),
        ),
        portrait=(
            "On average, nothing leads to {orphans:.1f} of a deck's cards, {reachable:.1f} can be reached from the top "
            "card, and {mutual_pairs:.1f} pairs of cards lead to each other."
        ),
    )
