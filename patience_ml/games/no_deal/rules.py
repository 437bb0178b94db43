"""No-Deal's rules, with the variations of Chatham's talk."""

from typing import NamedTuple

NO_FLIP = -1
BEYOND = 1 << 20
"""More cards than any game can turn."""


class Rules(NamedTuple):
    """The rules that a deck is played under. The pack is a separate matter."""

    win_at: int
    """The game is won when this many cards have been turned, or when all are face down."""
    repeats: int = 0
    """How often a player may land on a face-down card and go on from it."""
    concede: bool = False
    """Whether a player without repeats may end the game by choosing a face-down card."""
    flip_rank: int = NO_FLIP
    """Each card of this rank turns the whole deck over, the first time that it is turned."""
