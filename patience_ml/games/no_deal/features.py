"""Measures of a No-Deal deck's graph. None tries a line of play or keeps a set of turned cards."""

import numpy as np

from patience_ml._jit import count_bits, kernel
from patience_ml._types import Array
from patience_ml.games.feature_set import Feature, FeatureSet
from patience_ml.games.no_deal.diffusion import diffuse
from patience_ml.games.no_deal.graph import count_feeders, targets_of, top_bound
from patience_ml.games.no_deal.structure import cover_bound, dominators, useful_targets

_FADES = (70, 85, 95)
_GRAPH = (
    Feature("matching_bound", "bounds", "The matching bound on the longest game", "cards within the matching bound"),
    Feature("useful_bound", "bounds", "The matching bound without the useless arrows", "cards within the useful bound"),
    Feature(
        "cover_bound",
        "bounds",
        "Most cards that one path from the top and separate loops can cover",
        "cards that a path and loops can cover",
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
    ("spread", "Its mass that arrives at a card for the first time, keeping {}%", "spread from the top ({})"),
    ("cornered", "Its mass that arrives having passed both targets, keeping {}%", "flow into corners ({})"),
    ("cornered_share", "Cornered mass as a share of the spread, keeping {}%", "risk of a corner ({})"),
    ("looped", "Its mass that arrives having passed a target, keeping {}%", "flow round loops ({})"),
)
_COLUMNS = _GRAPH + tuple(
    Feature(f"{kind}_{fade}", "diffusion", meaning.format(fade), phrase.format(reach))
    for fade, reach in zip(_FADES, ("first few cards", "mid-game", "whole game"), strict=True)
    for kind, meaning, phrase in _DIFFUSION
)
_WIDTH, _FIRST_DIFFUSION = len(_COLUMNS), len(_GRAPH)


@kernel
def _describe_graph(deck: Array, targets: Array, useful: Array, above: Array, row: Array) -> None:
    row[0], row[3] = top_bound(targets)
    row[1], row[2] = top_bound(useful)[0], cover_bound(useful)
    feeders, passed = np.empty(len(deck), np.int64), 0
    count_feeders(targets, feeders)
    for card in range(len(deck)):
        if above[card] >= 0:
            useless = int(useful[card, 0] == card) + int(useful[card, 1] == card)
            row[4], row[5], passed = row[4] + (useless == 2), row[5] + useless, passed | above[card] ^ 1 << card
        for second in targets[card]:
            for third in targets[second]:
                row[7] += (third == card) & (card < second)
                row[8] += (card < min(second, third)) & ((targets[third, 0] == card) | (targets[third, 1] == card))
        if feeders[card] != 3:
            row[10 + min(feeders[card], 3)] += 1
        row[14] += (card > 0) & (abs(np.int64(deck[card]) - np.int64(deck[card - 1])) <= 1)
    row[6], row[9] = count_bits(passed & ~1), feeders[0]


@kernel
def compute(decks: Array) -> Array:
    features, above = np.zeros((len(decks), _WIDTH), np.float32), np.empty(decks.shape[1], np.int64)
    for index in range(len(decks)):
        targets, row = targets_of(decks[index]), features[index]
        dominators(targets, above)
        useful = useful_targets(targets, above)
        _describe_graph(decks[index], targets, useful, above, row)
        column = _FIRST_DIFFUSION
        for fade in _FADES:
            for measure in diffuse(targets, useful, fade / 100):
                row[column], column = measure, column + 1
    return features


FEATURES = FeatureSet(
    _COLUMNS,
    compute,
    reasons=(
        "cover_bound",
        "orphans",
        "dead_ends",
        "mutual_pairs",
        "spread_95",
        "cornered_share_70",
        "cornered_share_95",
    ),
    cluster_views={
        "all graph counts": tuple(feature.name for feature in _GRAPH),
        "in-degrees": ("orphans", "fed_once", "hubs"),
        "cover and corners": ("cover_bound", "cornered_share_85"),
        "cover, spread and corners": ("cover_bound", "spread_95", "cornered_share_85"),
    },
)
