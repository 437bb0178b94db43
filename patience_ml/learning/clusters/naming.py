"""Short names for clusters, built from where their centres lie. No two in a view are the same."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from patience_ml.games.subject import Feature, feature_words
from patience_ml.learning.transformers import OWN_FAMILY

Measures = Mapping[Feature, float]

_CLEAR = 0.4
_STRONG = 1.25
_MOST_TERMS = 3


class _Wording(NamedTuple):
    noun: str
    scale: tuple[str, str, str] = ("few", "some", "many")
    meaning: str | None = None  # If the feature's own phrase does not say enough.


_AMOUNT = ("low", "average", "high")
_ISOLATED = _Wording(
    "isolated cards", meaning="cards that meet no higher card of their suit in their own deal or in a neighbouring one"
)
_USABLE = _Wording("usable cards", meaning="the most cards that a game could turn, judged by where each card leads")
_STUCK = _Wording(
    "risk of getting stuck", _AMOUNT, "an index, not a chance, of how soon moves lead only back to cards already turned"
)
_REACH = _Wording(
    "reach from the top",
    ("narrow", "average", "wide"),
    "an index, not a count, of how widely the moves from the top card spread round the circle",
)
_WORDINGS = {
    "beaten_early": _Wording("quick discards before the end"),
    "beaten_late": _Wording("quick discards near the end"),
    "dead_deals": _Wording("four-suit deals"),
    "last_dead_deal": _Wording("last four-suit deal", ("early", "mid-game", "late")),
    "stranded": _Wording("stranded cards"),
    "met": _Wording("discards a deal apart"),
    "unmet": _ISOLATED,
    "unmet_by_deal": _ISOLATED,
    "unmet_late": _Wording("isolated cards near the end"),
    "aces_late": _Wording("late Aces"),
    "ace_piles": _Wording("piles with an Ace"),
    "ace_deals": _Wording("Aces", ("early", "mid-game", "late")),
    "rising_pairs": _Wording("low cards before high ones"),
    "suit_neighbours": _Wording("neighbours of one suit"),
    "rank_neighbours": _Wording("neighbours close in rank"),
    "beaten_{}": _Wording("quick discards in deal {}"),
    "aces_{}": _Wording("chance of an Ace in deal {}", _AMOUNT),
    "stranded_{}": _Wording("stranded cards in deal {}"),
    "met_by_next_{}": _Wording("cards of deal {} beaten by the next"),
    "met_by_previous_{}": _Wording("cards of deal {} beaten by the one before"),
    "covered_{}": _Wording("covered cards in deal {}"),
    "rank_{}_{}": _Wording("card in deal {}, pile {}", ("low", "middling", "high")),
    "suit_{}_{}": _Wording("suit in deal {}, pile {}", ("early-seen", "middling", "late-seen")),
    "beaten_{}_{}": _Wording("quick discards in deal {}, pile {}"),
    "matching_bound": _USABLE,
    "useful_bound": _USABLE,
    "cover_bound": _USABLE,
    "reachable": _Wording("cards within reach"),
    "dead_ends": _Wording("dead ends"),
    "useless_arrows": _Wording("useless moves"),
    "bottlenecks": _Wording("bottlenecks"),
    "mutual_pairs": _Wording("two-card loops"),
    "triangles": _Wording("three-card loops"),
    "top_feeders": _Wording("ways back to the top"),
    "orphans": _Wording("cards with no way in"),
    "fed_once": _Wording("cards with one way in"),
    "fed_twice": _Wording("cards with two ways in"),
    "hubs": _Wording("cards with four or more ways in"),
    "mass_{}": _Wording("flow from the top", _AMOUNT),
    "spread_{}": _REACH,
    "cornered_{}": _STUCK,
    "cornered_share_{}": _STUCK,
    "looped_{}": _Wording("risk of looping", _AMOUNT),
}
"""By a feature's name, with {} for each number in it. Near twins share a noun, and a name then says only one."""

_COURSES = {
    (1, 1): "Worse than average from the start",
    (1, 0): "Starts badly, ends near the average",
    (1, -1): "Starts badly, ends well",
    (0, 1): "Falls behind the average {}",
    (0, 0): "Keeps near the average",
    (0, -1): "Gets ahead of the average {}",
    (-1, 1): "Starts well, ends badly",
    (-1, 0): "Starts well, ends near the average",
    (-1, -1): "Better than average from the start",
}
"""By which side of the average a game's score is on, after its opening and at its end."""


def _side(z_score: float) -> int:
    return 0 if abs(z_score) < _CLEAR else int(np.sign(z_score))


def level(z_score: float, scale: tuple[str, str, str] = ("low", "about average", "high")) -> str:
    word = scale[_side(z_score) + 1]
    return f"very {word}" if abs(z_score) >= _STRONG else word


def figure(value: float) -> str:
    """Write a number to three figures, with no exponent."""
    return np.format_float_positional(round(value, 9) + 0.0, 3, fractional=False, trim="-")


def _wording(feature: Feature) -> _Wording:
    known = _WORDINGS.get(re.sub(r"\d+", "{}", feature.name))
    if known is None or feature.family == OWN_FAMILY:
        return _Wording(feature.name, _AMOUNT)
    return known._replace(noun=known.noun.format(*re.findall(r"\d+", feature.name)))


def _clashes(names: Sequence[str]) -> list[list[int]]:
    """Return each group of clusters that share a name."""
    holders = defaultdict(list)
    for cluster, name in enumerate(names):
        holders[name].append(cluster)
    return [group for group in holders.values() if len(group) > 1]


def _first_distinct(*choices: Sequence[str]) -> list[str]:
    """Give each cluster the first of its names that no other shares, or else the last with a number."""
    names = list(choices[0])
    for fuller in choices[1:]:
        for group in _clashes(names):
            for cluster in group:
                names[cluster] = fuller[cluster]
    for group in _clashes(names):
        for count, cluster in enumerate(group, 1):
            names[cluster] += f", kind {count}"
    return [name[0].upper() + name[1:] for name in names]


def _term(feature: Feature, z_scores: Measures) -> str:
    noun, scale, _ = _wording(feature)
    return f"{level(z_scores[feature], scale)} {noun}"


def _without_twins(features: Sequence[Feature]) -> list[Feature]:
    nouns = [_wording(feature).noun for feature in features]
    return [features[nouns.index(noun)] for noun in dict.fromkeys(nouns)]


def traits(z_scores: Measures) -> list[str]:
    """Say in which few measures a cluster is furthest from the average deck."""
    telling = _without_twins(sorted(z_scores, key=lambda feature: -abs(z_scores[feature])))
    return [_term(feature, z_scores) for feature in telling[:_MOST_TERMS]]


def definitions(features: Sequence[Feature]) -> dict[str, str]:
    """Return the meaning of each noun that names and traits are made of."""
    ours = [feature for feature in _without_twins(features) if feature.family != OWN_FAMILY]
    return {_wording(feature).noun: _wording(feature).meaning or feature_words(feature) for feature in ours}


def _in_words(said: Sequence[Feature], z_scores: Measures) -> str:
    if len(said) == 1 and not _side(z_scores[said[0]]):
        return "near the average"
    levels = {level(z_scores[feature], _wording(feature).scale) for feature in said}
    if len(said) == 2 and len(levels) == 1:
        return f"{_term(said[0], z_scores)} and {_wording(said[1]).noun}"
    return ", ".join(_term(feature, z_scores) for feature in said)


def _parting(features: Sequence[Feature], said: Sequence[Feature], group: Sequence[Measures]) -> list[Feature]:
    """Return the feature not yet said, if there is one, whose words tell some clusters apart best."""
    nouns = {_wording(feature).noun for feature in said}
    unsaid = [feature for feature in features if _wording(feature).noun not in nouns]
    telling = [feature for feature in unsaid if len({level(z_scores[feature]) for z_scores in group}) > 1]
    return sorted(telling, key=lambda feature: -np.ptp([z_scores[feature] for z_scores in group]))[:1]


def deck_names(centres: Sequence[Measures], z_scores: Sequence[Measures]) -> list[str]:
    """Name each cluster for its most extreme feature. Those that clash say more, and at last give figures."""
    features = list(centres[0])
    said = [[max(features, key=lambda feature: abs(own[feature]))] for own in z_scores]
    for _ in range(_MOST_TERMS - 1):
        for group in _clashes(list(map(_in_words, said, z_scores))):
            for cluster in group:
                said[cluster] += _parting(features, said[cluster], [z_scores[other] for other in group])
    with_figures = [
        ", ".join(f"{_term(feature, own)} ({figure(centre[feature])})" for feature in some)
        for some, own, centre in zip(said, z_scores, centres, strict=True)
    ]
    return _first_distinct(list(map(_in_words, said, z_scores)), with_figures)


def _course(opening: float, middle: float, end: float) -> str:
    when = "in mid-game" if _side(middle) == _side(end) else "late"
    return _COURSES[_side(opening), _side(end)].format(when)


def game_names(
    deals: Sequence[int], scores: Sequence[Sequence[float]], z_scores: Sequence[Sequence[float]]
) -> list[str]:
    """Name each cluster for its course, given its mean score after the opening, the middle and the last deal."""
    courses = [_course(*own) for own in z_scores]
    with_ends = []
    with_middles = []
    for course, (_, middle, end) in zip(courses, scores, strict=True):
        with_ends.append(f"{course}, ending near {round(end)}")
        with_middles.append(f"{course}, at {middle:.1f} after deal {deals[1]}, ending near {round(end)}")
    return _first_distinct(courses, with_ends, with_middles)
