"""Cards as the Patience kernels hold them: 32 * (suit + 1) + rank, Aces high, and 0 for no card."""

from typing import Any

import numpy as np

from patience_ml._kernels.marks import step
from patience_ml.decks.pack import ACE, NAMES

NO_GAME = 99
"""More cards left than any game leaves: the best result before one is found."""

# An action is a move as a kernel writes it: DEALT, or 256 * card + DISCARDED or the pile that it moves to.
DEALT = -1
DISCARDED = 4

CODES = np.array([32 * (card % 4 + 1) + (card // 4 + 1 if card >= 4 else ACE) for card in range(52)], np.uint8)
"""The code of each card of a deck."""
CARD_OF = {code: card for card, code in enumerate(CODES.tolist())}
NAME_OF = dict(zip(CODES.tolist(), NAMES, strict=True))


@step
def beats(high: int, low: int) -> bool:
    """Tell whether `high` is a higher card of the suit of `low`."""
    return bool(np.uint64(np.int64(high) - np.int64(low) - 1) < np.uint64(12))


@step
def action_of(card: int, destination: int) -> int:
    """`destination` is a pile, from 0, or DISCARDED."""
    return card << 8 | destination


@step
def rank_of(code: int) -> int:
    """Return 2 to 14."""
    return code & 15


@step
def may_move(card: Any, any_card_moves: bool) -> Any:
    """Tell whether a card's rank lets it move to a gap. It has no branch, so it serves lanes and arrays too."""
    return any_card_moves | (card & 15 == ACE)
