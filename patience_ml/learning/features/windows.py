"""What the walk's network sees of a deal: how its cards, and those of the four deals before it, compare in pairs."""

from collections.abc import Callable, Sequence

import numpy as np

from patience_ml._types import Array, FeatureMatrix
from patience_ml.decks.pack import ACE, PILES

_WINDOW = 5
_CHUNK = 256

_DEAL_OF = np.arange(_WINDOW * PILES) // PILES
_EARLIER, _LATER = np.nonzero(_DEAL_OF[:, None] < _DEAL_OF)
"""Every pair of places in a window that belong to different deals."""
_DEAL_WEIGHTS = PILES * 2.0 ** np.arange(_WINDOW)

CardColumns = Sequence[Sequence[int]]
"""The columns of the cards' ranks, of their suits and of their beaten flags."""


def windows(features: FeatureMatrix, card_columns: CardColumns) -> Array:
    """Return a row for each deal of each deck."""
    ranks, suits, beaten = (features[:, columns].astype(np.int16) for columns in card_columns)
    count = len(features)
    deals = ranks.shape[1] // PILES
    codes = (32 * (suits + 1) + ranks) * (1 - beaten)  # Suits lie 32 apart, and a beaten card is a blank.
    padded = np.pad(codes, ((0, 0), ((_WINDOW - 1) * PILES, 0))).reshape(count, -1, PILES)
    cards = padded[:, np.arange(deals)[:, None] + np.arange(_WINDOW)]  # [deck, deal, deal of its window, pile]
    # The piles are nearly interchangeable, so sorting them spares the network 24 copies of each pattern.
    keys = ((cards == 0) * _DEAL_WEIGHTS[:, None]).sum(axis=2) - np.arange(PILES)
    cards = np.take_along_axis(cards, np.argsort(-keys)[:, :, None], axis=3).reshape(count * deals, -1)
    rises = cards.take(_LATER, axis=1) - cards.take(_EARLIER, axis=1)
    same_suit = np.abs(rises) < 13
    rank = cards % 32
    which_deal = np.tile(np.eye(deals, dtype=bool), (count, 1))
    parts = [same_suit & (rises > 0), same_suit & (rises < 0), cards == 0, rank == ACE, rank / np.float32(16)]
    return np.concatenate([*parts, which_deal], axis=1, dtype=np.float32)


def walk_columns(features: FeatureMatrix, card_columns: CardColumns, step_of: Callable[[Array], Array]) -> Array:
    """Replace the single cards' columns by each deal's predicted step, and their sum."""
    chunks = (features[start : start + _CHUNK] for start in range(0, len(features), _CHUNK))
    steps = np.concatenate([step_of(windows(chunk, card_columns)) for chunk in chunks]).reshape(len(features), -1)
    others = np.delete(features, np.ravel(card_columns), axis=1)
    return np.concatenate([others, steps, steps.sum(axis=1, keepdims=True)], axis=1, dtype=np.float32)
