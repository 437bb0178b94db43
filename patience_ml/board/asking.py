"""What the page asks about, read and checked."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from patience_ml._errors import DeckError, SettingError, one_of
from patience_ml._types import Deck, Json
from patience_ml.board.reading import one_deck
from patience_ml.board.searching import EFFORTS
from patience_ml.decks.check import Reading
from patience_ml.games.catalogue import game_named
from patience_ml.games.game import Game
from patience_ml.games.position import Move, Position

T = TypeVar("T", str, bool)
MOST_MOVES = 500

plain_game = cache(game_named)


@dataclass(frozen=True)
class Ask:
    """One request's fields. Each is checked when it is first wanted."""

    fields: Json

    def field(self, name: str, default: T) -> T:
        value = self.fields.get(name, default)
        if not isinstance(value, type(default)):
            raise SettingError(f"{name} must be {'text' if isinstance(default, str) else 'true or false'}")
        return value

    @property
    def game(self) -> Game:
        return plain_game(self.field("game", ""))

    @property
    def deck(self) -> Deck:
        return one_deck(self.field("deck", ""), Reading(self.game.pack))

    @property
    def moves(self) -> Sequence[Move]:
        moves = self.game.moves_of(self.field("moves", "").split(","))
        if len(moves) > MOST_MOVES:
            raise DeckError(f"the board takes at most {MOST_MOVES} moves, not {len(moves):,}")
        return moves

    @property
    def effort(self) -> str:
        return one_of("search", self.field("search", "short"), EFFORTS)

    @property
    def position(self) -> Position[Any]:
        return self.game.start(self.deck).play(self.moves)
