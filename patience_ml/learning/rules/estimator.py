"""The rule learner as a scikit-learn estimator."""

import logging
from collections.abc import Iterable
from typing import Any, Self

from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from patience_ml._errors import DeckError, SettingError
from patience_ml._types import Array, Deck
from patience_ml.decks.pack import Pack
from patience_ml.decks.piles import read_piles
from patience_ml.games.catalogue import game_named
from patience_ml.games.game import Game
from patience_ml.learning.rules.finding import GAMES_WATCHED, find_rules
from patience_ml.learning.rules.tables import Table, turns_of
from patience_ml.learning.transformers import decks_of_rows

log = logging.getLogger("patience_ml")


def _listed(given: Any, what: str) -> list[Any]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise DeckError(f"{what}, not {type(given).__name__}")
    return given.to_numpy().tolist() if hasattr(given, "to_numpy") else list(given)


def _check_turn(pack: Pack, table: Table, piles: int, in_play: set[int], stock: list[int]) -> None:
    if len(table) != piles:
        raise DeckError(f"the table has {len(table)} piles, and the first table had {piles}")
    cards = [card for pile in table for card in pile]
    for card in cards:
        if cards.count(card) > 1:
            raise DeckError(f"{pack.name(card)} is on the table twice")
        if card in stock:
            raise DeckError(f"{pack.name(card)} is on the table, and has not been dealt yet")
        if card not in in_play:
            raise DeckError(f"{pack.name(card)} is on the table, and had left it in an earlier turn")


def _read_game(pack: Pack, number: int, deck: Deck, given: Any, piles: int | None) -> list[Table]:
    """Read a game's tables, each of which may hold only cards of the table before and of its own deal."""
    stock = deck.tolist()
    in_play: set[int] = set()
    tables: list[Table] = []
    for turn, text in enumerate(_listed(given, f"deck {number}: its tables are a list, one for each turn"), 1):
        try:
            table = read_piles(pack, text)
            piles = piles or len(table)
            if not stock:
                raise DeckError(f"the deck is all dealt after {turn - 1} turns of {piles} piles")
            in_play.update(stock[:piles])
            del stock[:piles]
            _check_turn(pack, table, piles, in_play, stock)
        except DeckError as error:
            raise DeckError(f"deck {number}, turn {turn}: {error}") from None
        in_play = {card for pile in table for card in pile}
        tables.append(table)
    if stock:
        raise DeckError(f"deck {number}, turn {len(tables) + 1}: there is no table, with {len(stock)} cards to deal")
    return tables


class RuleLearner(RegressorMixin, BaseEstimator):
    """Find the rules of a game of piles by watching its tables, and predict a score by playing the deck out.

    It never sees a move. It is told that cards are dealt on piles from the left, that Aces are high, what it may
    count about a top card, and that one may be taken off or put on an empty pile. A score is the cards left, less
    one for each suit.

    Parameters
    ----------
    game : "patience" or "aces-up", whose standard policy it watches unless `fit` is given tables.
    encoding : the program whose integer card codes the decks use, if they are integers.
    ranks, suits : those of a short pack.

    Attributes
    ----------
    rules_ : the rules found, which print as sentences.
    explained_ : the share of the turns watched that they reproduce.
    """

    def __init__(
        self, game: str = "patience", encoding: str | None = None, ranks: int | None = None, suits: int | None = None
    ) -> None:
        self.game = game
        self.encoding = encoding
        self.ranks = ranks
        self.suits = suits

    def _game(self) -> Game:
        game = game_named(self.game, ranks=self.ranks, suits=self.suits)
        if game.subject.turns is None:
            raise SettingError(f"{self.game} has no standard policy's turns to watch: use patience or aces-up")
        return game

    def fit(self, X: Any, y: Any = None, tables: Any = None) -> Self:
        """Watch the first 300 decks being played, or all of your own `tables`. `y` is not used.

        `tables` has, for each deck, the table at the end of each turn, as in "AS 7H / 9C / - / KD 4S", with any
        number of piles, each from the bottom up.
        """
        game = self._game()
        decks = decks_of_rows(game, X, self.encoding)
        games: list[Any] = []
        if tables is None:
            assert game.subject.turns is not None
            decks = decks[:GAMES_WATCHED]
            games = game.subject.turns.tables(decks)
        else:
            given = _listed(tables, "tables are a list, with each deck's tables")
            if len(given) != len(decks):
                raise DeckError(f"there are {len(decks):,} decks, and tables for {len(given):,}")
            for number, (deck, texts) in enumerate(zip(decks, given, strict=True), 1):
                games.append(_read_game(game.pack, number, deck, texts, len(games[0][0]) if games else None))
        self.rules_ = find_rules(*turns_of(decks, games))
        self.explained_ = self.rules_.turns_explained / self.rules_.turns_watched
        if not self.rules_.explains_all:
            log.warning(self.rules_.sentences()[-1])
        return self

    def predict(self, X: Any) -> Array:
        check_is_fitted(self)
        return self.rules_.imagine(decks_of_rows(self._game(), X, self.encoding)).walks[:, -1]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.target_tags.required = False
        return tags
