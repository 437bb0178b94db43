"""A game in progress, one checked move at a time: for showing, replaying and advising."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from patience_ml._errors import DeckError, SettingError
from patience_ml._types import Array, Record
from patience_ml.games.no_deal import engine
from patience_ml.games.no_deal.graph import targets_of
from patience_ml.games.no_deal.rules import Rules

WAYS = "FB"


def read_moves(moves: str | Iterable[str]) -> list[str]:
    """Read F and B, or forward and back, with or without separators."""
    text = moves if isinstance(moves, str) else " ".join(map(str, moves))
    read: list[str] = []
    for word in re.findall(r"\w+", text.upper()):
        if not re.fullmatch("[FB]+|FORWARDS?|BACK(WARDS?)?", word):
            raise DeckError(f"move {len(read) + 1}, {word[:20]!r}, is neither F (forward) nor B (back)")
        read += word if re.fullmatch("[FB]+", word) else word[0]
    return read


@dataclass(frozen=True)
class View:
    """What a user's policy sees. It returns one of `moves`."""

    deck: tuple[int, ...]
    position: int
    face_down: frozenset[int]
    moves: tuple[str, ...]
    targets: tuple[int, ...]
    """The position that each of the moves leads to."""


class Circle:
    """A deck, the state of its game, and a row for each card landed on so far."""

    def __init__(self, deck: Array, rules: Rules, moves: Iterable[str] = ()) -> None:
        self.deck, self.rules, self.targets = deck, rules, targets_of(deck)
        self.state = engine.begin(deck, rules)
        self.moves: list[str] = []
        self.rows = [self._row("", "flip" if self.state.mirrored else "turn")]
        for move in moves:
            self.apply(move)

    def _row(self, move: str, event: str) -> Record:
        position, length = self.state[:2]
        return {"move": move, "position": position, "card": int(self.deck[position]), "event": event, "length": length}

    @property
    def won(self) -> bool:
        return engine.has_won(self.state, len(self.deck), self.rules)

    def open_ways(self) -> list[str]:
        options = engine.options(self.state, self.targets, self.rules)
        return [way for way, option in zip(WAYS, options, strict=True) if option != engine.CLOSED]

    def after(self, move: str) -> engine.State:
        return engine.advance(self.state, self.deck, self.targets, self.rules, WAYS.index(move))

    def apply(self, move: str) -> None:
        if move not in (ways := self.open_ways()):
            problem = "that card is face down" if ways else "the game is over"
            raise DeckError(f"move {len(self.moves) + 1}, {move!r}, is not legal: {problem}")
        before, self.state = self.state, self.after(move)
        event = "flip" if self.state.mirrored != before.mirrored else "turn"
        if self.state.repeats < before.repeats:
            event = "repeat" if before.repeats else "concede"
        self.moves.append(move)
        self.rows.append(self._row(move, event))

    def play(self, policy: Callable[[View], str]) -> None:
        """Ask a user's function whenever there is a choice."""
        while ways := self.open_ways():
            move = ways[0]
            if len(ways) > 1:
                down = self.state.down_low % 2**64 | self.state.down_high << 64
                face_down = frozenset(card for card in range(len(self.deck)) if down >> card & 1)
                targets = tuple(self.after(way).position for way in ways)
                move = policy(View(tuple(self.deck.tolist()), self.state.position, face_down, tuple(ways), targets))
            if move not in ways:
                raise SettingError(f"the policy chose {move!r}, which is none of: {', '.join(ways)}")
            self.apply(move)
