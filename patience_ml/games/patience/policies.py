"""The policies, played move by move on a `Table`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from patience_ml._errors import SettingError
from patience_ml._types import Array
from patience_ml.games.patience.rollouts import careful_turn
from patience_ml.games.patience.table import Table, name_of
from patience_ml.games.patience.turn import new_tables

_MOST_MOVES = 2000
_EFFORT = 8
_MOST_CHOICES = 2048


@dataclass(frozen=True)
class View:
    """What a user's policy sees. It returns one of `moves`."""

    piles: tuple[tuple[str, ...], ...]
    """Each pile, from the bottom up."""
    unseen: frozenset[str]
    deals: int
    moves: tuple[str, ...]


def _play(table: Table, turn: Callable[[], object]) -> None:
    turn()
    while table.stock:
        table.deal()
        turn()


def play_standard(table: Table) -> None:
    """Make every discard, move the highest card that covers another to the leftmost gap, and repeat."""

    def turn() -> None:
        table.discard_all()
        while (gaps := table.gaps()) and (cards := table.movable(lone=False)):
            table.move(max(cards, key=lambda card: card & 15), gaps[0])
            table.discard_all()

    _play(table, turn)


def play_careful_turn(table: Table, coin: tuple[int, int], effort: int) -> Array:
    """Play one turn carefully. Return how many rollouts then left each number of cards."""
    visible = table.copy()
    visible.stock = []
    grid, _, start = visible.layout()
    # Holding a discard back pays only a player who knows what is coming.
    rules = table.rules._replace(compulsory_discards=True)
    tables, unseen = new_tables(_MOST_CHOICES), np.array(sorted(table.stock), np.uint8)
    actions, counts = careful_turn(grid, tables, start, unseen, rules, coin, effort)
    table.follow(actions, discard_all=True)
    return counts


def play_careful(table: Table, coin: tuple[int, int]) -> None:
    """Look ahead within each turn, and judge its tables by rollouts on shuffles of the unseen cards."""

    def turn() -> None:
        table.discard_all()
        if table.gaps() and table.movable(lone=True):
            play_careful_turn(table, coin, effort=_EFFORT)

    _play(table, turn)


def play_function(table: Table, policy: Callable[[View], str]) -> None:
    """Ask a user's function whenever there is a choice."""
    while len(table.moves) < _MOST_MOVES:
        if table.rules.compulsory_discards:
            table.discard_all()
        moves = [f"discard {name_of(card)}" for card in table.discardable()]
        moves += [f"move {name_of(card)} {gap + 1}" for card in table.movable(lone=True) for gap in table.gaps()]
        moves.append("deal" if table.stock else "stop")
        move = moves[0]
        if len(moves) > 1:
            piles = tuple(tuple(map(name_of, pile)) for pile in table.piles)
            move = policy(View(piles, frozenset(map(name_of, table.stock)), table.deals, tuple(moves)))
        if move not in moves:
            raise SettingError(f"the policy chose {move!r}, which is none of: {', '.join(moves)}")
        if move == "stop":
            return
        table.apply(move)
    raise SettingError(f"the policy made {_MOST_MOVES} moves in one game: it is moving lone cards to and fro")
