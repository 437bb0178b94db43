"""The rule learner as a scikit-learn estimator, and the logs of games that it reads."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from patience_ml._errors import DeckError, SettingError
from patience_ml._progress import log
from patience_ml._types import Array, Deck
from patience_ml.decks.check import read_piles
from patience_ml.decks.pack import Pack
from patience_ml.decks.rows import columns_in, decks_of_rows, read_rows
from patience_ml.games.catalogue import game_named
from patience_ml.games.game import Game
from patience_ml.games.subject import Watch
from patience_ml.learning.rules.finding import GAMES_WATCHED, explained, find_choices, find_policy
from patience_ml.learning.rules.imagining import best_scores, width_for
from patience_ml.learning.rules.tables import Table, Tables, turns_of

_MOST_PILES = 52
_EVERY_PILE = "a game that deals on only some piles cannot be learned"


class Watched(NamedTuple):
    number: int
    """Its place among the decks given, from 1."""
    deck: Deck
    tables: Sequence[Table]


def _numbered(decks: Sequence[Deck | DeckError]) -> list[tuple[int, Deck]]:
    return [(number, deck) for number, deck in enumerate(decks, 1) if not isinstance(deck, DeckError)]


def _listed(given: Any, what: str) -> list[Any]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise DeckError(f"{what}, not {type(given).__name__}")
    return given.to_numpy().tolist() if hasattr(given, "to_numpy") else list(given)


def _check_turn(pack: Pack, deck: list[int], earlier: list[Table], table: Table, piles: int) -> None:
    """A table may hold only cards of the table before and of its own deal."""
    if len(table) != piles:
        raise DeckError(f"the table has {len(table)} piles, and the first table had {piles}")
    if piles > _MOST_PILES:
        raise DeckError(f"the table has {piles} piles, and the most is {_MOST_PILES}")
    dealt = piles * len(earlier)
    if dealt >= len(deck):
        raise DeckError(f"the deck is all dealt after {len(earlier)} turns of {piles} piles, and {_EVERY_PILE}")
    in_play = [*deck[dealt : dealt + piles], *(card for old in earlier[-1:] for pile in old for card in pile)]
    cards = [card for pile in table for card in pile]
    for card in cards:
        name = pack.name(card)
        if cards.count(card) > 1:
            raise DeckError(f"{name} is on the table twice")
        if card in in_play:
            continue
        if deck.index(card) >= dealt:
            raise DeckError(f"{name} is on the table, and has not been dealt yet")
        if any(card in pile for old in earlier for pile in old):
            raise DeckError(f"{name} is on the table, and had left it in an earlier turn")
        due = deck.index(card) // piles + 1
        raise DeckError(
            f"{name} first shows here, but a card on every pile would have dealt it in turn {due}: "
            f"either it is mistyped, or the deal skips piles, and {_EVERY_PILE}"
        )


def _read_game(pack: Pack, number: int, deck: Deck, given: Any, piles: int | None) -> Watched:
    tables: list[Table] = []
    for turn, text in enumerate(_listed(given, f"deck {number}: its tables are a list, one for each turn"), 1):
        try:
            table = read_piles(pack, text)
            piles = piles or len(table)
            _check_turn(pack, deck.tolist(), tables, table, piles)
        except DeckError as error:
            raise DeckError(f"deck {number}, turn {turn}: {error}") from None
        tables.append(table)
    if (left := len(deck) - (piles or 0) * len(tables)) > 0:
        raise DeckError(f"deck {number}, turn {len(tables) + 1}: there is no table, with {left} cards to deal")
    return Watched(number, deck, tables)


def refuse_or_skip(errors: list[DeckError], games: int, skip_invalid: bool) -> None:
    if not skip_invalid or len(errors) == games:
        raise errors[0]
    for error in errors:
        log.warning(f"Skipped {error}")


def read_games(pack: Pack, decks: Sequence[Deck | DeckError], tables: Any, skip_invalid: bool) -> list[Watched]:
    given = _listed(tables, "tables are a list, with each deck's tables")
    if len(given) != len(decks):
        raise DeckError(f"there are {len(decks):,} decks, and tables for {len(given):,}")
    games: list[Watched] = []
    errors = []
    for number, deck in _numbered(decks):
        try:
            piles = len(games[0].tables[0]) if games else None
            games.append(_read_game(pack, number, deck, given[number - 1], piles))
        except DeckError as error:
            errors.append(error)
    if errors:
        refuse_or_skip(errors, len(games) + len(errors), skip_invalid)
    return games


def watch_games(decks: Sequence[Deck | DeckError], watch: Watch) -> list[Watched]:
    return [Watched(number, deck, watch(deck[None])[0]) for number, deck in _numbered(decks)]


_FOLDS = 3
_FEWEST_GAMES = 30
"""With fewer, wrong rules often explain every turn, even of games that they were not learned from."""


def _turns(games: Sequence[Watched]) -> tuple[Tables, Tables]:
    return turns_of(np.array([game.deck for game in games]), [game.tables for game in games])


def _are_numbers(given: Any) -> bool:
    try:
        np.asarray(given, float)
    except (TypeError, ValueError):
        return False
    return True


def _held_out(games: Sequence[Watched]) -> float:
    """Learn from all but a third of the games, for each third, and return the share of its turns explained."""
    if len(games) == 1:
        return float("nan")
    before, after = _turns(games)
    folds = np.repeat(np.arange(len(games)) % _FOLDS, len(games[0].tables))
    count = 0
    for fold in np.unique(folds):
        seen = np.flatnonzero(folds != fold)
        unseen = np.flatnonzero(folds == fold)
        count += explained(find_policy(before[seen], after[seen]).rules, before[unseen], after[unseen]).sum()
    return float(count / len(before))


class RuleLearner(RegressorMixin, BaseEstimator):
    """Find the rules of a game of piles by watching its tables, and predict a score by playing the deck out.

    It never sees a move. It is told that each turn deals a card on every pile from the left, that Aces are high, what
    it may ask about a top card, and that one may be taken off or put on an empty pile. A score is the cards left,
    less one for each suit.

    Parameters
    ----------
    game : "patience" or "aces-up", which it watches unless `fit` is given tables.
    encoding : the program whose integer card codes the decks use, if they are integers.
    ranks, suits : those of a short pack.
    skip_invalid : name each game that cannot be read, and learn from the rest.

    Attributes
    ----------
    rules_ : the policy that the player follows, which prints as sentences.
    choices_ : what any player must and may do, likewise. A freedom that was never used is not among them.
    explained_ : the share of the turns watched that the policy reproduces.
    held_out_ : that share in games that were not learned from, by three-fold cross-validation.
    unexplained_ : each `(deck, turn)` that the policy does not reproduce, both counted from 1.
    """

    def __init__(
        self,
        game: str = "patience",
        encoding: str | None = None,
        ranks: int | None = None,
        suits: int | None = None,
        skip_invalid: bool = False,
    ) -> None:
        self.game = game
        self.encoding = encoding
        self.ranks = ranks
        self.suits = suits
        self.skip_invalid = skip_invalid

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
        if y is not None and not _are_numbers(y):
            raise SettingError("fit's second argument is y, the scores: give your tables as fit(decks, tables=...)")
        decks = read_rows(game.pack, X, self.encoding)
        if errors := [deck for deck in decks if isinstance(deck, DeckError)]:
            refuse_or_skip(errors, len(decks), self.skip_invalid)
        if tables is None:
            assert game.subject.turns is not None
            games = watch_games(decks[:GAMES_WATCHED], game.subject.turns.standard)
            free_games = watch_games(decks[:GAMES_WATCHED], game.subject.turns.free)
        else:
            games = free_games = read_games(game.pack, decks, tables, self.skip_invalid)
        self.n_features_in_ = columns_in(X)
        self._saw_own_tables = tables is not None
        before, after = _turns(games)
        self.rules_ = find_policy(before, after)
        self.choices_ = find_choices(*_turns(free_games))
        self.explained_ = self.rules_.turns_explained / self.rules_.turns_watched
        self.held_out_ = _held_out(games)
        turns = [(one.number, turn) for one in games for turn in range(1, len(one.tables) + 1)]
        self.unexplained_ = [turns[row] for row in np.flatnonzero(~explained(self.rules_.rules, before, after))]
        self._warn(len(games))
        return self

    def _warn(self, games: int) -> None:
        if not self.rules_.explains_all:
            log.warning(f"{self.rules_.sentences()[-1]} See choices_ for what is allowed, and unexplained_.")
        if games < _FEWEST_GAMES:
            log.warning(f"Too few games ({games}) to be sure of these rules: show it {_FEWEST_GAMES}, or better 100.")
        elif self.rules_.explains_all and self.held_out_ < 1:
            log.warning("Too few games to be sure of these rules: two thirds of them teach others (see held_out_).")

    def predict(self, X: Any) -> Array:
        """Return the score that the policy gets."""
        check_is_fitted(self)
        return self.rules_.imagine(decks_of_rows(self._game().pack, X, self.encoding)).walks[:, -1]

    def predict_best(self, X: Any) -> Array:
        """Return the lowest score that the choices allow. It warns if some decks have too many games to try."""
        check_is_fitted(self)
        game = self._game()
        decks = decks_of_rows(game.pack, X, self.encoding)
        found, is_whole = best_scores(self.choices_, decks, width_for(self.choices_, game.pack))
        if not is_whole.all():
            log.warning(f"{(~is_whole).sum():,} of the decks have too many games to try, and may allow a lower score.")
        return np.minimum(found, self.rules_.imagine(decks).walks[:, -1]) if self.rules_.explains_all else found

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.target_tags.required = False
        return tags
