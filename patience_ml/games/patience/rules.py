"""The three switches that tell the Patience games apart."""

from typing import NamedTuple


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
