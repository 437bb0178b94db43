"""Cards as the Patience kernels hold them, and the three switches that tell the Patience games apart.

A card is 32 * (suit + 1) + rank, Aces high, and 0 is no card.
"""

from typing import Any, NamedTuple

import numpy as np

from patience_ml._kernels import step
from patience_ml.decks.pack import ACE, NAMES


class Rules(NamedTuple):
    """The rules of a game of the Patience family. The defaults are those of `patience`."""

    any_card_moves: bool = False
    """Whether any top card may move to an empty pile, or only an Ace."""
    lone_moves: bool = True
    """Whether a pile's only card may move."""
    compulsory_discards: bool = True
    """Whether every possible discard must be made."""

    @property
    def has_spares(self) -> bool:
        """Tell whether a card can be held back for as long as it may help, which `spares` relies on."""
        return self.lone_moves and not self.compulsory_discards


PATIENCE = Rules()
ACES_UP = Rules(any_card_moves=True, lone_moves=False)
ACES_UP_APP = Rules(any_card_moves=True, compulsory_discards=False)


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
