"""A model's card: what kind it is, what its graphs take and give, what it has seen, and its calibration."""

from collections.abc import Mapping
from typing import NotRequired, TypedDict

from patience_ml._types import Settings

FORMAT_VERSION = 5

RULES, NETWORK, FEATURES, OWN = "rules", "network", "features", "own"
"""The kinds of model."""
OURS = (RULES, NETWORK, FEATURES)
"""Our kinds, in the order in which they answer. Each is stored under its kind's name."""
CONTROL = "control"
"""The name of a model of any kind that has learned from shuffled labels."""


class Scaling(TypedDict):
    """A fitted normalisation."""

    normalisation: str
    low: list[float]
    high: list[float]


class GraphCard(TypedDict):
    file: str
    takes: list[str]
    gives: list[str]
    scaling: NotRequired[Scaling]
    """What is done to the features before the graph takes them."""


class Stint(TypedDict):
    """One run of training, on decks of a seed whose indices are below `count`."""

    seed: int
    count: int
    spares_test_split: bool
    decks_seen: int
    hardware: str | None
    command: str | None
    """The command that repeats it."""


class Training(TypedDict):
    """The latest run's seed and decks, and every run that the weights come from, the oldest first."""

    seed: int
    count: int
    train: int
    validation: int
    calibration: int
    labels_shuffled: bool
    stints: list[Stint]


class Interval(TypedDict):
    """How many spreads below and above a prediction hold the truth, in groups of rising spread."""

    coverage: float
    floor: float
    edges: list[float]
    below: list[float]
    above: list[float]
    holds_nearest: bool
    """Whether it is widened to the nearest whole number, for a model that can be sure of it."""
    tenths: list[float]
    """The predictions that part the decks into tenths."""
    margins: list[float]
    """For each tenth, the cards by which its intervals are widened on each side."""


class Calibration(TypedDict):
    """A number has an interval. A chance has a curve from the model's output instead."""

    interval: Interval | None
    curve: list[list[float]] | None
    misses: NotRequired[list[list[float]]]
    """For a whole number, quantiles of the misses in each of the interval's groups, in spreads."""


class Profile(TypedDict):
    """What a model's inputs are like in shuffled decks. Its reasons start from this."""

    means: list[float]
    below: list[float]
    above: list[float]
    """For each input, the nearest values that a deck can have on each side of the mean."""
    is_used: list[bool]
    trends: list[float]
    """How much its group's part grows with it."""


class Trial(TypedDict):
    """How a candidate did on the validation decks."""

    model: str
    normalisation: str | None
    rmse: float
    r2: float


class CurvePoint(TypedDict):
    decks: int
    r2: float
    low: NotRequired[float]
    high: NotRequired[float]
    """The worst and the best of several trainings, whose median is `r2`."""


class Selection(TypedDict):
    """What was tried for a target, and kept, by its figures on the validation decks."""

    model: str
    normalisation: str | None
    candidates: list[Trial]
    learning_curve: list[CurvePoint]
    linear_gain: NotRequired[list[float]]
    """Ridge's R² with linear normalisation minus that with log-uniform, and the ends of a 95% interval."""
    decks: NotRequired[int]
    """The decks that it learned from, if not all the training decks."""


class Usual(TypedDict):
    """The cloud of shuffled decks, and how far out it reaches."""

    features: list[str]
    mean: list[float]
    whitening: list[list[float]]
    limit: float


class Centres(Scaling):
    features: list[str]
    centres: list[list[float]]


class ClusterTrial(TypedDict):
    view: str
    k: int
    silhouette: float
    stability: float
    variance_between: float


class ClusterDescription(TypedDict):
    cluster: int
    size: int
    share: float
    mean: float
    sd: float
    quantiles: list[float]
    description: list[str]
    z_scores: dict[str, float]
    typical_deck: str


class Clusters(Centres, ClusterTrial):
    evidence: list[ClusterTrial]
    descriptions: list[ClusterDescription]


class Shape(TypedDict):
    """The size of a network."""

    width: int
    message: int
    deal_rounds: int
    whole_rounds: int


class ModelCard(TypedDict):
    kind: str
    game: str
    rules: Settings
    features: list[str]
    """Those that the model is given, in order."""
    graphs: list[GraphCard]
    pipelines: dict[str, str]
    """For each target that has one, the file of its scikit-learn pipeline."""
    shape: NotRequired[Shape]
    settings: NotRequired[Mapping[str, object]]
    """A network's size, and every setting of its training."""
    training: Training
    selections: dict[str, Selection]
    calibrations: dict[str, Calibration]
    """Its keys are the targets."""
    usual: Usual
    clusters: Clusters | None
    versions: dict[str, str]
    profiles: NotRequired[dict[str, Profile]]
    """By target. Our features model stores them, so that one deck's reasons need nothing compiled."""
    sources: NotRequired[dict[str, str]]
    """For a user's model, the checksum of the code in each file that defined it."""
    files: NotRequired[dict[str, str]]
    """Each file's checksum. The store adds them."""
