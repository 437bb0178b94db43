"""Going through a game's moves again, each one checked."""

from collections.abc import Iterator, Sequence

from patience_ml._errors import DeckError
from patience_ml.games.position import M, Position


def finished(start: Position[M], moves: Sequence[M]) -> Position[M]:
    """Return the end of a whole game."""
    end = start.copy().play(moves)
    if not end.may_stop:
        raise DeckError(f"the game is not over after its {len(moves)} moves")
    return end


def stages(start: Position[M], moves: Sequence[M]) -> Iterator[Position[M]]:
    """Yield the position at each row of a game's history."""
    position = start.copy()
    for move in moves:
        if move.opens_stage and position.snapshot() is not None:
            yield position.copy()
        position.play([move])
    if position.snapshot() is not None:
        yield position
