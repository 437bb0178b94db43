"""A game of No-Deal under way, one move at a time, and Chatham's three strategies as players."""

import copy
import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

from patience_ml._errors import DeckError
from patience_ml._types import Deck, Decks, Row
from patience_ml.games.no_deal import steps
from patience_ml.games.no_deal.graph import BACK, FORWARD, targets_of
from patience_ml.games.no_deal.steps import Rules
from patience_ml.games.players import Outcomes, Played, Player, Run
from patience_ml.games.position import Move, Position, View

_EVENTS = {
    "turn": "turn the {card}",
    "flip": "turn the {card}, then turn the whole deck over",
    "repeat": "land on the face-down {card} (a repeat)",
    "concede": "choose the face-down {card} and stop",
}


@dataclass(frozen=True)
class Go(Move):
    """Go forward or back by the value of the card."""

    way: int

    @property
    def text(self) -> str:
        return "F" if self.way == FORWARD else "B"


_BY_WAY = (Go(FORWARD), Go(BACK))


def moves_of(ways: Iterable[int]) -> list[Go]:
    """Return the moves that a kernel wrote."""
    return [_BY_WAY[way] for way in ways]


def read_moves(text: str) -> list[Go]:
    """Read F and B, or forward and back, with or without separators."""
    moves: list[Go] = []
    for word in re.findall(r"\w+", text.upper()):
        if not re.fullmatch("[FB]+|FORWARDS?|BACK(WARDS?)?", word):
            raise DeckError(f"move {len(moves) + 1}, {word[:20]!r}, is neither F (forward) nor B (back)")
        letters = word if re.fullmatch("[FB]+", word) else word[0]
        moves += moves_of(map("FB".index, letters))
    return moves


@dataclass(frozen=True)
class NoDealView(View):
    deck: tuple[int, ...]
    position: int
    face_down: frozenset[int]
    targets: tuple[int, ...]
    """The position that each of the moves leads to."""


class NoDealPosition(Position[Go]):
    """A deck and the engine's state. The top card is turned before any move."""

    def __init__(self, deck: Deck, rules: Rules) -> None:
        self.deck = deck
        self.rules = rules
        self.targets = targets_of(deck)
        self.state = steps.begin(deck, rules)
        self._before = self.state._replace(mirrored=0)
        self.moves = []

    def copy(self) -> Self:
        other = copy.copy(self)
        other.moves = self.moves[:]
        return other

    @property
    def outcome(self) -> int:
        return self.state.length

    @property
    def won(self) -> bool:
        return steps.has_won(self.state, len(self.deck), self.rules)

    def legal_moves(self) -> list[Go]:
        options = steps.options(self.state, self.targets, self.rules)
        return [move for move in _BY_WAY if options[move.way] != steps.CLOSED]

    def objection(self, move: Go) -> str:
        return "the game is over" if self.is_over else "that card is face down"

    def push(self, move: Go) -> None:
        self._before = self.state
        self.state = steps.advance(self.state, self.deck, self.targets, self.rules, move.way)
        self.moves.append(move)

    def view(self, choices: tuple[str, ...]) -> NoDealView:
        down = self.state.down_low % 2**64 | self.state.down_high << 64
        return NoDealView(
            moves=choices,
            deck=tuple(self.deck.tolist()),
            position=self.state.position,
            face_down=frozenset(card for card in range(len(self.deck)) if down >> card & 1),
            targets=tuple(steps.target_of(self.state, self.targets, move.way) for move in self.legal_moves()),
        )

    def _event(self) -> str:
        if self.state.repeats < self._before.repeats:
            return "repeat" if self._before.repeats else "concede"
        return "flip" if self.state.mirrored != self._before.mirrored else "turn"

    def snapshot(self) -> Row:
        return {
            "move": self.moves[-1].text if self.moves else "",
            "position": self.state.position,
            "card": int(self.deck[self.state.position]),
            "event": self._event(),
            "length": self.state.length,
        }

    def describe(self) -> str:
        where = "start at"
        if self.moves:
            way = "forward" if self.moves[-1].way == FORWARD else "back"
            where = f"{way} {self.deck[self._before.position]} to"
        event = _EVENTS[self._event()].format(card=self.deck[self.state.position])
        return f"{self.state.length:>3}  {where} position {self.state.position}: {event}"


@dataclass(frozen=True)
class Strategy(Player):
    rules: Rules
    number: int
    """Its place in `steps.POLICIES`."""
    batch = 100_000

    def _play(self, decks: Decks, run: Run, keep_ways: bool) -> list[Played]:
        lengths, won, ways, ends = steps.play_all(decks, self.rules, self.number, run.seed, run.first, keep_ways)
        moves = moves_of(ways.tolist())
        starts = [0, *ends.tolist()]
        lines = [moves[start:end] for start, end in pairwise(starts)]
        return list(map(Played, lengths.tolist(), won.tolist(), lines))

    def games(self, decks: Decks, run: Run) -> list[Played]:
        return self._play(decks, run, keep_ways=True)

    def results(self, decks: Decks, run: Run) -> list[Played]:
        return self._play(decks, run, keep_ways=False)

    def outcomes(self, decks: Decks, run: Run) -> Outcomes:
        lengths, won, _, _ = steps.play_all(decks, self.rules, self.number, run.seed, run.first, False)
        return Outcomes.exact(lengths, won)
