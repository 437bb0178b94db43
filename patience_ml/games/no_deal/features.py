"""Measures of a No-Deal deck's graph. None tries a line of play or keeps a set of turned cards.

Everything here is linear algebra on the graph. The mass fades by a fixed factor at each step.
"""

import numpy as np

from patience_ml._kernels import allocating_kernel, lazy_kernel, step
from patience_ml._kernels.words import count_bits
from patience_ml._types import Array, Deck, Decks, FeatureMatrix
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
from patience_ml.games.subject import Feature, FeatureSet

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


_FADES = (70, 85, 95)
_GRAPH = (
    Feature("matching_bound", "bounds", "The matching bound on the longest game", "cards within the matching bound"),
    Feature("useful_bound", "bounds", "The matching bound without the useless arrows", "cards within the useful bound"),
    Feature(
        "cover_bound",
        "bounds",
        "Most cards that one path from the top and separate loops can cover",
        "usable cards, which a path and loops can cover",
    ),
    Feature("reachable", "reach", "Cards that some route from the top leads to", "cards within reach of the top"),
    Feature("dead_ends", "reach", "Reachable cards whose arrows are both useless", "dead ends"),
    Feature(
        "useless_arrows",
        "reach",
        "Arrows of reachable cards to a card that every route to them passes",
        "useless arrows",
    ),
    Feature("bottlenecks", "reach", "Cards that every route to some other card passes", "bottlenecks"),
    Feature(
        "mutual_pairs",
        "short loops",
        "Pairs of cards that lead to each other",
        "pairs of cards that lead to each other",
    ),
    Feature("triangles", "short loops", "Loops of three cards", "loops of three cards"),
    Feature("top_feeders", "short loops", "Cards that lead to the top card", "cards that lead back to the top"),
    Feature("orphans", "in-degrees", "Cards that no card leads to", "cards that nothing leads to"),
    Feature("fed_once", "in-degrees", "Cards that one card leads to", "cards that one card leads to"),
    Feature("fed_twice", "in-degrees", "Cards that two cards lead to", "cards that two cards lead to"),
    Feature("hubs", "in-degrees", "Cards that four or more cards lead to", "cards that four or more lead to"),
    Feature(
        "rank_neighbours",
        "order of ranks",
        "Cards within one rank of the card before",
        "cards within one rank of the card before",
    ),
)
_DIFFUSION = (
    ("mass", "All the mass of a diffusion from the top that keeps {}% a step", "flow from the top ({})"),
    ("spread", "Its mass that arrives at a card for the first time, keeping {}%", "index of reach from the top ({})"),
    ("cornered", "Its mass that arrives having passed both targets, keeping {}%", "flow into corners ({})"),
    (
        "cornered_share",
        "Cornered mass as a share of the spread, keeping {}%",
        "index of the risk of getting stuck ({})",
    ),
    ("looped", "Its mass that arrives having passed a target, keeping {}%", "flow round loops ({})"),
)
_COLUMNS = _GRAPH + tuple(
    Feature(f"{kind}_{fade}", "diffusion", meaning.format(fade), phrase.format(reach))
    for fade, reach in zip(_FADES, ("first few cards", "mid-game", "whole game"), strict=True)
    for kind, meaning, phrase in _DIFFUSION
)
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
def compute(decks: Decks) -> FeatureMatrix:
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


def counted_cards(deck: Deck) -> dict[str, list[str]]:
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
    return {name: [f"the {deck[at]} at {at}" for at in some] for name, some in chosen.items()}


FEATURES = FeatureSet(
    _COLUMNS,
    compute,
    reasons={
        "cover_bound": "the cards that a path from the top and separate loops can cover number {}",
        "orphans": "the cards that nothing leads to number {}",
        "dead_ends": "the dead ends number {}",
        "mutual_pairs": "the pairs of cards that lead to each other number {}",
        "spread_95": "the index of how widely the moves from the top card spread is {}",
        "cornered_share_70": "the index of the risk of getting stuck early is {}",
        "cornered_share_95": "the index of the risk of getting stuck at any time is {}",
    },
    counted_cards=counted_cards,
    cluster_views={
        "all graph counts": tuple(feature.name for feature in _GRAPH),
        "in-degrees": ("orphans", "fed_once", "hubs"),
        "cover and corners": ("cover_bound", "cornered_share_85"),
        "cover, spread and corners": ("cover_bound", "spread_95", "cornered_share_85"),
    },
)
