"""Clusters as people are shown them: a name and words for each, a cloud of decks on two axes, and a deck's place."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypedDict

import numpy as np
import pyarrow as pa

from patience_ml._types import Array, Decks, Labels
from patience_ml.datasets import LabelledDecks
from patience_ml.games.game import Game
from patience_ml.games.players import Run
from patience_ml.games.subject import Feature, Subject, target_words
from patience_ml.learning.card import ClusterDescription, Clusters, ClusterTrial
from patience_ml.learning.clusters import fitting, nearest_cluster, worth
from patience_ml.learning.clusters.fitting import CLEAR, STABLE, WALK, Space, level, outcomes_of, variance_between
from patience_ml.learning.transformers import standard_walks
from patience_ml.scaling import restore

USUAL_K = 4
CLOUD_DECKS = 1500
STORED_DECKS = "of the decks that the features model was trained on"
_SEPARATE = 0.7  # Kaufman and Rousseeuw's mark of a strong structure. Slices of a cloud of counts reach 0.5.
"""The silhouette below which clusters are slices of one cloud."""
_NUDGE = 0.4
_PORTRAYED_DECKS = 5000
_ENOUGH_DECKS = 2000
_FEWEST_WALKS = 500
_MOST_WALKS = 10_000
_OF_WALKS = (
    "These clusters group games by their score after each deal. "
    "They describe games that have been played, and predict nothing."
)
_APART = "The clusters stand apart, which may mean only that a count takes few values."
_SLICES = "Shuffled decks form a continuum: these clusters are slices of one cloud, not separate kinds of deck."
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


class CloudPoint(TypedDict):
    """One deck. A count is nudged by under a half, so that equal decks do not hide each other."""

    deck: str
    x: float
    y: float
    cluster: int
    outcome: float


class Cluster(ClusterDescription):
    """A cluster's stored figures, and what is made of them for people."""

    name: str
    centre: list[float]
    """In the units of what was clustered."""
    traits: list[str]
    """What sets it apart, without figures."""
    portrait: str | None
    """A plain sentence about its decks' cards, in a game whose features cannot be counted by hand."""
    walk: list[float] | None
    """Its mean score after each deal, if the clusters are of walks."""
    standing: str | None
    """The two that are so are "best" and "worst"."""


class ClusterView(TypedDict):
    on: list[str]
    """The names of the features that were clustered, or "walk" alone."""
    outcome: str
    """The target that `mean` and each point's `outcome` are of."""
    verdict: str
    """What the clusters are worth. Unless they are of walks, it gives their share of the variance and a baseline's."""
    baseline: worth.Baseline | None
    direction: str
    about: str
    """Whose results these are, and of which decks."""
    measures: dict[str, str]
    """What the words of the names mean, by heading, in the order in which to read them."""
    clusters: list[Cluster]
    x_label: str
    y_label: str
    cloud: list[CloudPoint]
    caption: str
    """How to read the cloud."""
    evidence: list[ClusterTrial]
    elbow: list[worth.ElbowPoint]
    """Each number of clusters, fitted anew on the cloud's decks."""


class Placement(NamedTuple):
    cluster: Cluster
    reasons: list[str]
    """A deck joins the cluster whose centre is nearest. Each line sets one of its figures beside that centre's."""


def _figure(column: Feature, value: float) -> str:
    """Write a count to a tenth, and any other measure to three figures, with no exponent."""
    digits = 1 if column.is_count else 3
    return np.format_float_positional(round(float(value), 9) + 0.0, digits, fractional=column.is_count, trim="-")


def _reworded(column: Feature, stored: str) -> str:
    """Give a stored line of a description, such as "Aces: low (0.0633 against 1.2)", today's title and rounding."""
    words = stored.rpartition(": ")[2]
    rounded = re.sub(r"-?\d[\d.e+-]*", lambda number: _figure(column, float(number[0])), words)
    return f"{column.title}: {rounded}"


def _trait(column: Feature, z_score: float) -> str:
    return (
        f"{level(z_score, ('few', 'some', 'many') if column.is_count else ('low', 'average', 'high'))} {column.title}"
    )


def _deck_names(space: Space, z_scores: Sequence[float], centre: Sequence[float]) -> list[str]:
    """Return ever fuller names, from the most extreme features. Those that a reader can count come first."""
    clear = [at for at in space.told if abs(z_scores[at]) >= CLEAR]
    order = sorted(space.told, key=lambda at: (at not in clear, not space.columns[at].is_count, -abs(z_scores[at])))
    terms = [_trait(space.columns[at], z_scores[at]) for at in order[:2]]
    with_figures = [
        f"{term} ({_figure(space.columns[at], centre[at])})" for term, at in zip(terms, order, strict=False)
    ]
    return [terms[0] if clear else "near the average", ", ".join(terms), ", ".join(with_figures)]


def _game_names(space: Space, z_scores: Sequence[float], centre: Sequence[float]) -> list[str]:
    """Return ever fuller names, from the course of the mean game."""
    opening, middle, end = (0 if abs(z_scores[at]) < CLEAR else int(np.sign(z_scores[at])) for at in space.told)
    course = _COURSES[opening, end].format("in mid-game" if middle == end else "late")
    ending = f"ending near {round(centre[-1])}"
    at = space.told[1]
    return [course, f"{course}, {ending}", f"{course}, at {centre[at]:.1f} after deal {at + 1}, {ending}"]


def names_of(space: Space, z_scores: Sequence[Sequence[float]], centres: Sequence[Sequence[float]]) -> list[str]:
    """Give each cluster the shortest of its names that no other shares, or else the fullest with a number."""
    naming = _game_names if space.is_walk else _deck_names
    choices = [naming(space, *own) for own in zip(z_scores, centres, strict=True)]
    names, *fuller_ones = map(list, zip(*choices, strict=True))
    numbered = [f"{own[-1]}, kind {number}" for number, own in enumerate(choices)]
    for fuller in [*fuller_ones, numbered]:
        holders = Counter(names)
        names = [name if holders[name] == 1 else other for name, other in zip(names, fuller, strict=True)]
    return [name[0].upper() + name[1:] for name in names]


def _telling_pair(values: Array, members: Array) -> list[int]:
    """Return the column that parts the clusters best, and the one that does so best once that one is allowed for."""
    centred = values - values.mean(axis=0)
    first = int(np.argmax([variance_between(column, members) for column in centred.T]))
    slopes = centred[:, first] @ centred / max(centred[:, first] @ centred[:, first], 1e-12)
    rest = centred - np.outer(centred[:, first], slopes)
    others = [index for index in range(values.shape[1]) if index != first]
    return [first, max(others, key=lambda index: variance_between(rest[:, index], members))]


def labelled(game: Game, decks: Decks, with_outcomes: bool = True) -> LabelledDecks:
    """Return decks with what clusters may ask of them. Where a walk gives the outcome, no solver is run."""
    subject = game.subject
    labels: Labels = {}
    if with_outcomes and subject.features.card_grid:
        walks = standard_walks(game, decks)
        labels = {subject.targets[0].name: walks[:, -1], WALK: walks}
    elif with_outcomes:
        labels = subject.labels(decks, Run())
    return LabelledDecks(subject.features.compute(decks), labels, pa.chunked_array([game.pack.texts(decks)]))


@dataclass(frozen=True)
class Clustering:
    game: Game
    space: Space
    fitted: Clusters
    origin: str
    """Which decks the clusters were found in."""
    shown: LabelledDecks
    """The decks that `fitted`'s share of the variance was measured on. The first of them make the cloud."""

    @cached_property
    def baseline(self) -> worth.Baseline:
        return worth.baseline(self.game, self.shown, self.fitted["k"])

    def _portraits(self) -> dict[int, str]:
        """Describe each cluster's cards. The decks are shuffled for this, since those shown may be very few."""
        features = self.game.subject.features
        if features.portrait is None:
            return {}
        decks = labelled(self.game, self.game.pack.shuffles(0, 0, _PORTRAYED_DECKS), with_outcomes=False)
        members, _ = nearest_cluster(self.space.values(decks), self.fitted)
        portraits = {}
        for number in np.unique(members).tolist():
            means = decks.features[members == number].mean(axis=0)
            portraits[number] = features.portrait.format_map(dict(zip(features.names, means, strict=True)))
        return portraits

    @cached_property
    def _clusters(self) -> dict[int, Cluster]:
        space = self.space
        fitted = self.fitted
        descriptions = fitted["descriptions"]
        points = np.array([fitted["centres"][one["cluster"]] for one in descriptions])
        centres = restore(points, np.array(fitted["low"]), np.array(fitted["high"]), fitted["normalisation"]).round(6)
        z_scores = [[one["z_scores"][name] for name in space.names] for one in descriptions]
        names = names_of(space, z_scores, centres.tolist())
        ranked = sorted(descriptions, key=lambda one: one["mean"], reverse=self.game.lower_is_better)
        differ = ranked[0]["mean"] != ranked[-1]["mean"]
        standings = {ranked[0]["cluster"]: "worst", ranked[-1]["cluster"]: "best"} if differ else {}
        portraits = self._portraits()
        clusters: dict[int, Cluster] = {}
        for one, name, centre, own in zip(descriptions, names, centres, z_scores, strict=True):
            telling = space.most_telling(one["z_scores"])
            clusters[one["cluster"]] = {
                **one,
                "description": [
                    _reworded(space.columns[at], line) for at, line in zip(telling, one["description"], strict=True)
                ],
                "name": name,
                "centre": centre.tolist(),
                "traits": [_trait(space.columns[at], own[at]) for at in telling],
                "portrait": portraits.get(one["cluster"]),
                "walk": centre.round(3).tolist() if space.is_walk else None,
                "standing": standings.get(one["cluster"]),
            }
        return clusters

    @cached_property
    def _axes(self) -> list[int]:
        """Return the columns that are drawn. One feature is drawn against the outcome, which follows it."""
        count = len(self.space.columns)
        if self.space.is_walk:
            return [(count - 1) // 2, count - 1]
        values = self.space.values(self.shown.head(CLOUD_DECKS))
        return _telling_pair(values, nearest_cluster(values, self.fitted)[0]) if count > 2 else [0, 1]

    def points(self, decks: LabelledDecks) -> list[CloudPoint]:
        values = self.space.values(decks)
        outcomes = outcomes_of(self.game, decks)
        drawn = np.column_stack([values, outcomes])[:, self._axes].round(5).tolist()
        members = nearest_cluster(values, self.fitted)[0].tolist()
        return [
            CloudPoint(deck=deck, x=x, y=y, cluster=member, outcome=round(outcome, 3))
            for deck, (x, y), member, outcome in zip(
                decks.texts.to_pylist(), drawn, members, outcomes.tolist(), strict=True
            )
        ]

    def _cloud(self) -> tuple[list[CloudPoint], str]:
        cloud = self.points(self.shown.head(CLOUD_DECKS))
        caption = "Each dot is a deck."
        generator = np.random.default_rng(0)
        for axis in ("x", "y"):
            if all(point[axis].is_integer() for point in cloud):
                caption = "Each dot is a deck, moved a little at random so that equal decks all show."
                for point in cloud:
                    point[axis] = round(point[axis] + generator.uniform(-_NUDGE, _NUDGE), 5)
        return cloud, caption

    def _shares(self) -> str:
        subject = self.game.subject
        baseline = self.baseline
        return (
            f"On {len(self.shown):,} decks that they were not found in, the clusters explain "
            f"{self.fitted['variance_between']:.0%} of the variance of the {target_words(subject.targets[0].name)}. "
            f"Sorting those decks into {self.fitted['k']} equal bins by the best single feature, "
            f"{subject.features[baseline['feature']].title}, explains {baseline['variance_between']:.0%}."
        )

    def _verdict(self) -> str:
        is_separate = self.fitted["silhouette"] >= _SEPARATE
        if self.space.is_walk:
            sentences = [_OF_WALKS, "They stand apart." if is_separate else "They shade into each other."]
        else:
            sentences = [_APART if is_separate else _SLICES, self._shares()]
        if self.fitted["stability"] < STABLE:
            sentences.append("Another run of the method would draw their borders elsewhere.")
        return " ".join(sentences)

    @cached_property
    def _about(self) -> str:
        outcome = target_words(self.game.subject.targets[0].name)
        policy = self.game.policy_name(None)
        count = sum(one["size"] for one in self.fitted["descriptions"])
        too_few = " That is few: a larger dataset gives steadier ones." if count < _ENOUGH_DECKS else ""
        return (
            f"Each {outcome} is that of the {policy} policy, which {self.game.subject.policy_meaning}. "
            "Better play may do far better with the same deck. "
            f"The clusters were found in {count:,} {self.origin}.{too_few}"
        )

    @cached_property
    def view(self) -> ClusterView:
        outcome = self.game.subject.targets[0].name
        titles = [*(column.title for column in self.space.columns), target_words(outcome)]
        features = self.game.subject.features
        named = self.space.names if self.space.is_walk else [*self.space.names, self.baseline["feature"]]
        cloud, caption = self._cloud()
        return ClusterView(
            on=[WALK] if self.space.is_walk else self.space.names,
            outcome=outcome,
            verdict=self._verdict(),
            baseline=None if self.space.is_walk else self.baseline,
            direction=self.game.direction,
            about=self._about,
            measures=features.definitions(name for name in named if name in features.names),
            clusters=list(self._clusters.values()),
            x_label=titles[self._axes[0]],
            y_label=titles[self._axes[1]],
            cloud=cloud,
            caption=caption,
            evidence=self.fitted["evidence"],
            elbow=worth.elbow(self.space.values(self.shown.head(CLOUD_DECKS)), self.fitted),
        )

    def place(self, decks: Decks) -> list[Placement]:
        """Give any decks' clusters, and what put them there."""
        values = self.space.values(labelled(self.game, decks, with_outcomes=self.space.is_walk))
        columns = self.space.columns
        placements = []
        for member, row in zip(nearest_cluster(values, self.fitted)[0], values, strict=True):
            cluster = self._clusters[member]
            reasons = [
                f"{columns[at].title}: {_figure(columns[at], row[at])}, "
                f"where this cluster has about {_figure(columns[at], cluster['centre'][at])}"
                for at in sorted(self.space.most_telling(cluster["z_scores"]))
            ]
            placements.append(Placement(cluster, reasons))
        return placements


def measured(subject: Subject, clusters: Clusters, tests: LabelledDecks) -> Clusters:
    """Return the clusters with the share of the variance that they explain on other decks."""
    tests = tests.head(fitting.MOST_DECKS)
    members, _ = nearest_cluster(tests.features[:, subject.features.indices(clusters["features"])], clusters)
    return {**clusters, "variance_between": variance_between(tests.truth(subject.targets[0].name), members)}


def cluster_views(game: Game, clusters: Clusters | None, tests: LabelledDecks) -> dict[str, ClusterView]:
    """Return what the report shows: the stored clusters as "decks", and new ones of the games as "walks"."""
    views = {}
    if clusters:
        space = fitting.features_space(game, clusters["features"])
        views["decks"] = Clustering(game, space, clusters, STORED_DECKS, tests.head(fitting.MOST_DECKS)).view
    if WALK in tests.labels and len(tests) >= _FEWEST_WALKS:
        walked = tests.head(_MOST_WALKS)  # They predict nothing, so no decks need be held out.
        space = fitting.walk_space(game)
        fitted = fitting.fit(game, space, walked, walked, USUAL_K)
        views["walks"] = Clustering(game, space, fitted, "of the test decks", walked).view
    return views
