"""Every choice that training a network makes. The model's card keeps a copy."""

from dataclasses import dataclass

from patience_ml.learning.store.card import Shape

SEED = 3000
"""The networks' own shuffles: first the validation decks, then the calibration decks, then those to train on."""

RATE_FROM_NOTHING = 5e-3
RATE_FROM_ANOTHER_GAME = 1.5e-3
RATE_TO_GO_ON = 2e-4
LARGE_FROM = 1_000_000
"""A run of this many decks repays the larger shape, and larger batches."""
SMALL_BATCH = 32
BATCH = 64
LARGE_BATCH = 256


@dataclass(frozen=True)
class NetworkSettings:
    decks_seen: int
    shape: Shape
    batch: int
    rate: float
    validation: int
    calibration: int
    first_training_deck: int
    label_budget: int | None
    """The nodes of each search for a label, where labels are dear."""
    shuffle_labels: bool = False
    seed: int = SEED

    warm_up_steps: int = 50
    falling_share: float = 0.8
    """The last part of the run, in which the rate falls to 0. Much of the gain comes then."""
    momentum: float = 0.93
    weight_decay: float = 0.02
    most_gradient: float = 1.0
    checks: int = 5
    """How often the validation decks are tried."""
    usual_decks: int = 40_000
