"""The solver's next move, for an app that knows its own stock."""

from collections.abc import Sequence
from typing import TypedDict

from patience_ml._types import Deck
from patience_ml.games.game import Game
from patience_ml.games.position import STOP, Move


class Hint(TypedDict):
    best_move: str
    best_from_here: int
    proven_from_here: bool


def _last_progress(game: Game, deck: Deck, moves: Sequence[Move]) -> int:
    """Count the moves up to the last that cannot be played back. Those after it only rearranged the table."""
    position = game.start(deck)
    count = 0
    for number, move in enumerate(moves, 1):
        before = position.outcome
        if position.play([move]).outcome != before:
            count = number
    return count


def hint(game: Game, deck: Deck, moves: Sequence[Move], budget: int) -> Hint:
    """Return a move that keeps the best result.

    Two searches could send a card back and forth between gaps for ever. So a search starts where the game last made
    progress, and its line stands for as long as the player follows it.
    """
    settled = _last_progress(game, deck, moves)
    position = game.start(deck).play(moves[:settled])
    line = game.solver.best_line(position, budget)
    for move in moves[settled:]:
        position.push(move)
        is_followed = line.moves[:1] == [move]
        line = line._replace(moves=line.moves[1:]) if is_followed else game.solver.best_line(position, budget)
    return Hint(
        best_move=line.moves[0].text if line.moves else STOP,
        best_from_here=position.play(line.moves).outcome,
        proven_from_here=line.value == line.bound,
    )
