"""The rule learner as a scikit-learn estimator."""

import logging
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from patience_ml._errors import DeckError, SettingError
from patience_ml._types import Array
from patience_ml.games.catalogue import game_named
from patience_ml.games.game import Game
from patience_ml.learning.deck_rows import columns_in, decks_of_rows, read_rows
from patience_ml.learning.rules.finding import GAMES_WATCHED, explained, find_choices, find_policy
from patience_ml.learning.rules.imagining import best_scores, width_for
from patience_ml.learning.rules.logs import Watched, read_games, refuse_or_skip, watch_games
from patience_ml.learning.rules.tables import Tables, turns_of

_FOLDS = 3
_FEWEST_GAMES = 30
"""With fewer, wrong rules often explain every turn, even of games that they were not learned from."""

log = logging.getLogger("patience_ml")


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
        decks = read_rows(game, X, self.encoding)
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
        return self.rules_.imagine(decks_of_rows(self._game(), X, self.encoding)).walks[:, -1]

    def predict_best(self, X: Any) -> Array:
        """Return the lowest score that the choices allow. It warns if some decks have too many games to try."""
        check_is_fitted(self)
        game = self._game()
        decks = decks_of_rows(game, X, self.encoding)
        found, is_whole = best_scores(self.choices_, decks, width_for(self.choices_, game.pack))
        if not is_whole.all():
            log.warning(f"{(~is_whole).sum():,} of the decks have too many games to try, and may allow a lower score.")
        return np.minimum(found, self.rules_.imagine(decks).walks[:, -1]) if self.rules_.explains_all else found

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.target_tags.required = False
        return tags
