"""Players, which turn decks into finished games, and solvers, which play them best."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from patience_ml._errors import SettingError
from patience_ml._types import Array, Deck, Decks
from patience_ml.decks.pack import Pack
from patience_ml.games.position import STOP, Move, Position, texts

Start = Callable[[Deck], Position[Any]]
"""From a deck to the position before any move."""

_MOST_MOVES = 2000


class Run(NamedTuple):
    """What play may depend on, besides the cards."""

    seed: int = 0
    """The seed of a player's random choices."""
    first: int = 0
    """The place in the input of the first deck, which those choices also depend on."""
    budget: int = 1 << 62
    """The nodes that each search may use."""


class Outcomes(NamedTuple):
    """How some games ended. A search out of budget leaves `proven` false and may leave `may_win` true."""

    values: Array
    won: Array
    may_win: Array
    proven: Array

    @classmethod
    def exact(cls, values: Array, won: Array) -> "Outcomes":
        return cls(values, won, won, np.ones(len(values), bool))


class Played(NamedTuple):
    """One whole game."""

    outcome: int
    won: bool
    moves: Sequence[Move]
    walk: list[int] | None = None
    proven: bool | None = None
    """After a search, whether no game is better."""

    @classmethod
    def of(cls, end: Position[Any], proven: bool | None = None) -> "Played":
        return cls(end.outcome, end.won, end.moves, end.walk, proven)


class Player(ABC):
    """A policy at work."""

    @property
    @abstractmethod
    def batch(self) -> int:
        """Return about as many decks as `outcomes` takes in a tenth of a second."""

    @abstractmethod
    def games(self, decks: Decks, run: Run) -> list[Played]:
        """Play each deck, move by move."""

    def results(self, decks: Decks, run: Run) -> list[Played]:
        """Return the same games. A player that is faster without their moves may leave those out."""
        return self.games(decks, run)

    def outcomes(self, decks: Decks, run: Run) -> Outcomes:
        """Return only how the same games end."""
        games = self.results(decks, run)
        return Outcomes.exact(np.array([game.outcome for game in games]), np.array([game.won for game in games]))


@dataclass(frozen=True)
class FunctionPlayer(Player):
    """A function from a view of the game to a move's text. It is asked whenever there is a choice."""

    start: Start
    choose: Callable[[Any], str]
    batch = 200

    def games(self, decks: Decks, run: Run) -> list[Played]:
        return [Played.of(self._play(self.start(deck))) for deck in decks]

    def _play(self, position: Position[Any]) -> Position[Any]:
        while len(position.moves) < _MOST_MOVES:
            move = position.due_move() or self._ask(position)
            if move is None:
                return position
            position.push(move)
        raise SettingError(f"the policy made {_MOST_MOVES} moves in one game: it is moving cards to and fro")

    def _ask(self, position: Position[Any]) -> Move | None:
        moves = position.legal_moves()
        choices = texts(moves)
        if position.may_stop:
            choices.append(STOP)
        chosen = self.choose(position.view(tuple(choices))) if len(choices) > 1 else choices[0]
        if chosen not in choices:
            raise SettingError(f"the policy chose {chosen!r}, which is none of: {', '.join(choices)}")
        return None if chosen == STOP else moves[choices.index(chosen)]


class Line(NamedTuple):
    """The best continuation that a search found, and the bound that no line can pass."""

    value: int
    bound: int
    moves: list[Any]


class Solution(NamedTuple):
    """What solving a deck says of it, and a best game."""

    answers: Mapping[str, object]
    moves: Sequence[Move]


class Wanted(NamedTuple):
    """A condition on a deck's best outcome."""

    low: int = 0
    high: int = 1 << 14
    winnable: bool | None = None

    def met_by(self, best: Outcomes) -> Array:
        in_range = best.proven & (best.values >= self.low) & (best.values <= self.high)
        return in_range if self.winnable is None else in_range & (best.won == self.winnable)


class WinTally(NamedTuple):
    """Sums over some decks. A plain win has a weight of 1."""

    weights: float
    squares: float
    undecided: int = 0


class WinCounter(NamedTuple):
    """A way to estimate how often a game can be won."""

    tally: Callable[..., WinTally]
    """From a seed, start, count and `budget`."""
    batch: int
    default_count: int
    weighted: bool = False


class Solver(Player):
    """The player who knows the deck, and plays it as well as it can be played."""

    pack: Pack

    @property
    @abstractmethod
    def best_name(self) -> str:
        """Return the field that holds the best outcome."""

    @property
    @abstractmethod
    def budget(self) -> int:
        """Return the nodes that a search gets by default."""

    @abstractmethod
    def best_line(self, position: Position[Any], budget: int) -> Line:
        """Search on from a position."""

    @abstractmethod
    def solve(self, decks: Decks, policy: str, budget: int, with_moves: bool) -> list[Solution]:
        """Return the fields of `patience-ml solve`."""

    @abstractmethod
    def win_counters(self) -> dict[str, WinCounter]:
        """Return the ways to estimate winnability."""

    def meets(self, decks: Decks, wanted: Wanted, budget: int) -> Array:
        """Flag the decks whose best outcome is proven to meet a condition."""
        return wanted.met_by(self.outcomes(decks, Run(budget=budget)))

    def matches(self, seed: int, start: int, count: int, wanted: Wanted, budget: int) -> Array:
        """Return the indices of the shuffles that meet a condition."""
        return start + np.flatnonzero(self.meets(self.pack.shuffles(seed, start, count), wanted, budget))

    def match_batch(self, wanted: Wanted) -> int:
        """Return about as many shuffles as `matches` takes in a tenth of a second."""
        return self.batch

    def rules_out(self, wanted: Wanted) -> str | None:
        """Say why no deck can meet a condition, if that is plain without a search."""
        return None
