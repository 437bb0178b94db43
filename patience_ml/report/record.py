"""What an evaluation finds, as it is stored beside the report and read by the page and the terminal."""

from typing import NotRequired, TypedDict

from patience_ml._types import Json

MODEL, BASELINE, EXTRA, BESIDE, UNJUDGED = "model", "baseline", "extra", "beside", "unjudged"
"""The values of a row's `predictor`."""


class Unjudged(TypedDict):
    name: str
    reason: str


class Ranking(TypedDict):
    """The results of one run, in which every model was judged on the same decks."""

    game: str
    variation: NotRequired[str]
    origin: str
    """Which decks they were, as in "test decks of seed 0"."""
    decks: int
    target: str
    """The one that was asked for, or else the game's first."""
    rows: list[Json]
    """Those that `evaluate` returns: target by target, and the best model first."""
    unjudged: list[Unjudged]


class TargetNotes(TypedDict):
    candidates: list[Json]
    learning_curve: list[Json]
    linear_gain: list[float] | None


class ModelNotes(TypedDict):
    """What the report says of a stored model, besides its rows."""

    name: str
    title: str
    told: str
    source: str | None
    features: int
    is_control: bool
    rules: list[str]
    targets: dict[str, TargetNotes]


class Importance(TypedDict):
    """How much the mean miss grows when a feature is swapped between decks, and that figure's 95% margin."""

    feature: str
    growth: float
    error: float
    values: NotRequired[list[float]]
    means: NotRequired[list[float]]
    """For the strongest features, the mean prediction if every deck had each of the `values`."""


class Evaluation(Ranking):
    """All of a game's section of the report."""

    models: list[ModelNotes]
    shown: str
    """The model whose predictions the figures show."""
    low_values: dict[str, int]
    """For each of its targets, the value under which its chances are checked."""
    importances: list[Importance]
    share_of_moves: float | None
    clusters: dict[str, Json]
    sentences: list[str]
    """The game's rules."""
