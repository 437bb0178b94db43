"""A game under way, and the moves that change it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, Self, TypeVar

from patience_ml._errors import DeckError

STOP = "stop"
"""What a player says in place of a move, to end a game that could go on."""


class Move(ABC):
    """A value: equal moves are the same move."""

    opens_stage = True
    """Whether a history starts a new row at this move."""

    @property
    @abstractmethod
    def text(self) -> str:
        """Return the move as it is printed."""


M = TypeVar("M", bound=Move)


@dataclass(frozen=True)
class View:
    """What a user's policy sees. Each game adds the cards that are in sight."""

    moves: tuple[str, ...]
    """The policy returns one of these."""


class Position(ABC, Generic[M]):
    """One game, after the `moves` made so far."""

    moves: list[M]

    @abstractmethod
    def legal_moves(self) -> list[M]:
        """Return every move that the rules allow now."""

    @abstractmethod
    def push(self, move: M) -> None:
        """Make a move that is known to be legal, and add it to `moves`."""

    @abstractmethod
    def copy(self) -> Self:
        """Return a position that goes its own way from here."""

    @property
    @abstractmethod
    def outcome(self) -> int:
        """Return the score or length, if the game ended now."""

    @property
    @abstractmethod
    def won(self) -> bool:
        """Tell whether the game has been won."""

    @abstractmethod
    def view(self, choices: tuple[str, ...]) -> View:
        """Return what a player can see, with the moves to choose from."""

    @abstractmethod
    def snapshot(self) -> Mapping[str, object] | None:
        """Return the row of a history that ends here, or None if there is nothing to show yet."""

    @property
    def is_over(self) -> bool:
        return not self.legal_moves()

    @property
    def may_stop(self) -> bool:
        """Tell whether the game may end here."""
        return self.is_over

    @property
    def walk(self) -> list[int] | None:
        """Return the outcome after each deal, in a game that has deals."""
        return None

    def due_move(self) -> M | None:
        """Return a move that the rules demand, which no policy is asked about."""
        return None

    def objection(self, move: M) -> str:
        """Say why a move is not legal."""
        return "the game is over" if self.is_over else "the rules do not allow it here"

    def describe(self) -> str:
        """Put the snapshot into words that a person can follow with real cards."""
        return ", ".join(f"{name}: {value}" for name, value in (self.snapshot() or {}).items())

    def play(self, moves: Iterable[M]) -> Self:
        """Make some moves, or say why the rules forbid one."""
        for move in moves:
            if move not in self.legal_moves():
                raise DeckError(f"move {len(self.moves) + 1}, {move.text!r}, is not legal: {self.objection(move)}")
            self.push(move)
        return self


def texts(moves: Iterable[Move]) -> list[str]:
    return [move.text for move in moves]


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
