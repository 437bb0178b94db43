"""Short names for clusters, built from where their centres lie. No two in a view are the same."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from patience_ml.games.subject import Feature
from patience_ml.learning.transformers import OWN_FAMILY

Measures = Mapping[Feature, float]

_CLEAR = 0.4
_STRONG = 1.25
_MOST_TERMS = 3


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
    scale = ("few", "some", "many") if feature.is_count else ("low", "average", "high")
    return f"{level(z_scores[feature], scale)} {feature.title}"


def traits(z_scores: Measures) -> list[str]:
    """Say in which few measures a cluster is furthest from the average deck."""
    telling = sorted(z_scores, key=lambda feature: -abs(z_scores[feature]))
    return [_term(feature, z_scores) for feature in telling[:_MOST_TERMS]]


def definitions(features: Sequence[Feature]) -> dict[str, str]:
    """Return the meaning of each noun that names and traits are made of."""
    return {feature.title: feature.meaning for feature in features if feature.family != OWN_FAMILY}


def _in_words(said: Sequence[Feature], z_scores: Measures) -> str:
    if len(said) == 1 and not _side(z_scores[said[0]]):
        return "near the average"
    return ", ".join(_term(feature, z_scores) for feature in said)


def _parting(features: Sequence[Feature], said: Sequence[Feature], group: Sequence[Measures]) -> list[Feature]:
    """Return the feature not yet said, if there is one, whose words tell some clusters apart best."""
    unsaid = [feature for feature in features if feature not in said]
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
