"""Every choice that training a features model makes. The model's card keeps a copy."""

from dataclasses import dataclass

from patience_ml.learning.scaling import NORMALISATIONS

ESTIMATORS = ("mean", "ridge", "boosting")


@dataclass(frozen=True)
class FeatureSettings:
    count: int = 1_000_000
    """The most decks to take from the dataset."""
    estimators: tuple[str, ...] = ESTIMATORS
    normalisations: tuple[str, ...] = NORMALISATIONS
    shuffle_labels: bool = False
    pipelines: bool = True

    fewest_decks: int = 200
    most_rows: int = 300_000
    """Ridge and boosting have stopped improving long before this."""
    most_held_out: int = 100_000
    ridge_alpha: float = 0.1
    boosting_rounds: int = 200
    boosting_leaf: int = 50
    spread_rounds: int = 60
    spread_leaves: int = 8
    spread_leaf: int = 100
    family_decks: int = 50_000
    curve_shares: tuple[int, ...] = (64, 16, 4)
    """The learning curve trains again on one in so many of the decks."""
    cluster_counts: tuple[int, ...] = (3, 5, 8)
