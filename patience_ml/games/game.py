"""A game: a pack, rules and a starting position, and whichever further parts it has."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from patience_ml._errors import SettingError, one_of
from patience_ml._types import Deck, Decks, Settings
from patience_ml.decks.pack import Pack
from patience_ml.games.players import FunctionPlayer, Player, Run, Solver, Start
from patience_ml.games.position import Move, Position
from patience_ml.games.subject import Storage, Subject

Policy = str | Callable[[Any], str]
BEST = "best"
_FEWEST_ORDERS = 10**9

T = TypeVar("T")


class Forecast(NamedTuple):
    """How games end after a move, over many orders of the unseen cards."""

    score: float
    win_chance: float
    worth: float
    """What the careful player goes by: mostly wins, with near misses to steady the estimate."""
    can_end_as: tuple[Move, ...] = ()
    """The moves whose best table this one can still reach in its turn, with the piles in any order."""


Forecasts = Mapping[Move, Forecast]
Forecaster = Callable[[Position[Any]], Forecasts]
"""Gives every legal move its forecast, without looking at the stock's order."""


class Question(NamedTuple):
    """A game under way, as a user describes it to ask for advice."""

    deck: Deck | None = None
    moves: Sequence[Any] | None = None
    piles: str | Sequence[Any] | None = None
    seen: Any = None


Adviser = Callable[[Question, Run], Mapping[str, object]]


class Grader(NamedTuple):
    """Whether a deal can be won, and two measures of how hard that is for players who cannot see the stock."""

    winnable: Callable[[Decks, int], list[bool | None]]
    """From decks and a budget. None is undecided."""
    win_rate: Callable[[Deck], float]
    """How often a casual player wins it."""
    resistance: Callable[[Deck], float]
    """The mean score of a persistent player, who keeps going back to try again."""


@dataclass(frozen=True)
class Parts:
    """What a game may offer besides its rules."""

    players: Mapping[str, Player] = field(default_factory=dict)
    """The policies by name, the default first."""
    solver: Solver | None = None
    adviser: Adviser | None = None
    forecaster: Forecaster | None = None
    """A game in which every card can be seen has none."""
    grader: Grader | None = None
    subject: Subject | str | None = None
    """Text says why this pack has none."""


@dataclass(frozen=True)
class Game:
    """One game under one choice of rules. Asking for a part that it lacks raises a `SettingError`."""

    name: str
    title: str
    pack: Pack
    start: Start
    read_moves: Callable[[str], Sequence[Move]]
    outcome_name: str
    lower_is_better: bool
    direction: str
    """Which way is good, in words."""
    settings: Settings = field(default_factory=dict)
    never_won: str | None = None
    """If no deck can be won under these rules, the reason."""
    parts: Parts = field(default_factory=Parts)

    def _part(self, part: T | None, name: str) -> T:
        if part is None:
            raise SettingError(f"{self.name} has no {name}")
        return part

    @property
    def solver(self) -> Solver:
        return self._part(self.parts.solver, "solver")

    @property
    def adviser(self) -> Adviser:
        return self._part(self.parts.adviser, "adviser")

    @property
    def grader(self) -> Grader:
        return self._part(self.parts.grader, "difficulty or rating, which need a hidden stock")

    @property
    def subject(self) -> Subject:
        if isinstance(self.parts.subject, str):
            raise SettingError(self.parts.subject)
        return self._part(self.parts.subject, "labels, features or models")

    @property
    def storage(self) -> Storage:
        if self.pack.orders < _FEWEST_ORDERS:
            raise SettingError(
                f"this pack has only {self.pack.orders:,} different decks, so a dataset would test on decks that it "
                "trained on: take a larger pack, or use `simulate` or `solve`"
            )
        return self._part(
            self.subject.storage, "datasets or models of features, because its solver cannot label every deck exactly"
        )

    @property
    def players(self) -> dict[str, Player]:
        best = {} if self.parts.solver is None else {BEST: self.parts.solver}
        return {**self.parts.players, **best}

    def policy_name(self, name: str | None) -> str:
        """Check a policy's name, or return the default one."""
        default = self._part(next(iter(self.players), None), "policy of its own: pass a function")
        return default if name is None else one_of(f"a policy of {self.name}", name, self.players)

    def player(self, policy: Policy | None) -> Player:
        return FunctionPlayer(self.start, policy) if callable(policy) else self.players[self.policy_name(policy)]

    def moves_of(self, written: str | Sequence[str]) -> Sequence[Move]:
        """Read moves as people write them, in one text or several."""
        if not isinstance(written, str | Sequence) and not hasattr(written, "tolist"):
            raise SettingError(f"moves are text, or a list of texts, not {type(written).__name__}")
        return self.read_moves(written if isinstance(written, str) else " ".join(map(str, written)))
