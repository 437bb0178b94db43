"""The rule learner as a scikit-learn estimator, and the logs of games that it reads."""

import io
import json
import os
import re
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple, Self
from zipfile import BadZipFile

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from patience_ml._errors import DeckError, SettingError
from patience_ml._progress import log
from patience_ml._types import Array, Deck
from patience_ml.decks.check import read_piles
from patience_ml.decks.pack import Pack
from patience_ml.decks.reader import columns_in, decks_of_rows, read_rows
from patience_ml.games.catalogue import game_named
from patience_ml.games.game import Game
from patience_ml.learning.rules.finding import GAMES_WATCHED, explained, find_policy, find_rules
from patience_ml.learning.rules.imagining import best_scores, width_for
from patience_ml.learning.rules.tables import Table, Tables, turns_of

_MOST_PILES = 52
_EVERY_PILE = "a game that deals on only some piles cannot be learned"
_FOLDS = 3
_FEWEST_GAMES = 30
"""With fewer, wrong rules often explain every turn, even of games that they were not learned from."""
_HEADER = re.compile(r"^(.*[,;\t|])?[ \"']*tables?[ \"'\r]*([,;\t|].*)?$", re.IGNORECASE | re.MULTILINE)
"""A line of a CSV file that has a cell `table`."""


class Watched(NamedTuple):
    number: int
    """Its place among the decks given, from 1."""
    row: int
    """The row of X, from 0, that has its final score."""
    deck: Deck
    tables: Any


def _cells_of(content: bytes) -> pd.DataFrame | None:
    """Read a file as rows and columns, if it may be a log."""
    if content.startswith(b"PK"):
        sheets = pd.read_excel(io.BytesIO(content), sheet_name=None, header=None)
        content = "".join(sheet.to_csv(index=False, header=False) for sheet in sheets.values()).encode()
    text = content.decode(json.detect_encoding(content), "replace").lstrip()
    if text.startswith(("[", "{")):
        return pd.read_json(io.StringIO(text), lines=text.startswith("{")) if '"table' in text.lower() else None
    if not (header := _HEADER.search(text)):
        return None
    return pd.read_csv(io.StringIO(text[header.start() :]), sep=max(",;\t|", key=header[0].count), index_col=False)


def _parted(given: Any) -> tuple[Any, list[Any] | None]:
    """Return a log's columns `deck` and `table`. Anything else is left whole, for the reader of decks."""
    cells = given = given.read() if hasattr(given, "read") else given
    try:
        if isinstance(given, str | os.PathLike) and os.path.isfile(given):  # noqa: PTH113 - long text is no error.
            cells = _cells_of(Path(given).read_bytes())
        elif isinstance(given, str | bytes):
            cells = _cells_of(given.encode() if isinstance(given, str) else given)
        elif isinstance(given, list) and all(isinstance(row, dict) for row in given):
            cells = pd.DataFrame(given)
    except (OSError, ValueError, BadZipFile) as error:
        raise DeckError(f"cannot read the log: {error}") from None
    columns = {str(name).strip().lower().removesuffix("s"): name for name in getattr(cells, "columns", ())}
    if "table" not in columns:
        return given, None
    if "deck" not in columns:
        raise DeckError("a log with a `table` column needs a `deck` column too, with a whole deck in each cell")
    cells = cells.dropna(how="all")
    return cells[columns["deck"]].ffill().tolist(), cells[columns["table"]].fillna("").tolist()


def _logged_games(rows: Iterable[Watched]) -> list[Watched]:
    """Gather the rows of each deck. Other games' rows may come between them."""
    games: dict[bytes, list[Watched]] = {}
    for row in rows:
        games.setdefault(row.deck.tobytes(), []).append(row)
    return [
        turns[-1]._replace(number=number, tables=[turn.tables for turn in turns])
        for number, turns in enumerate(games.values(), 1)
    ]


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


def _read_game(pack: Pack, game: Watched, piles: int | None) -> Watched:
    number, _, deck, given = game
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
    return game._replace(tables=tables)


def _refuse_or_skip(errors: list[DeckError], games: int, skip_invalid: bool) -> None:
    if errors and (not skip_invalid or len(errors) == games):
        raise errors[0]
    for error in errors:
        log.warning(f"Skipped {error}")


def _read_games(pack: Pack, written: list[Watched], skip_invalid: bool) -> list[Watched]:
    games: list[Watched] = []
    errors = []
    for game in written:
        try:
            games.append(_read_game(pack, game, len(games[0].tables[0]) if games else None))
        except DeckError as error:
            errors.append(error)
    _refuse_or_skip(errors, len(written), skip_invalid)
    return games


def _check_scores(y: Any, rows: int, finals: dict[int, int]) -> None:
    """Nothing is learned from scores, so scores of some other game must not pass for what was learned."""
    try:
        scores = np.asarray(y, float).reshape(rows)
    except (TypeError, ValueError):
        raise SettingError(
            f"y is a score for each of the {rows:,} rows: give tables as fit(decks, tables=...)"
        ) from None
    if wrong := [row for row, final in finals.items() if abs(scores[row] - final) > 0]:
        raise SettingError(
            f"{len(wrong):,} of {len(finals):,} scores contradict the games that it learns from: row {wrong[0] + 1} "
            f"has {scores[wrong[0]]:g}, and its game ends on {finals[wrong[0]]}, the cards left less one for each "
            "suit. It cannot learn from scores. For a game of your own, give it a log of the tables"
        )


def _held_out(before: Tables, after: Tables, games: int) -> float:
    """Learn from all but a third of the games, for each third, and return the share of its turns explained."""
    if games == 1:
        return float("nan")
    folds = np.repeat(np.arange(games) % _FOLDS, len(before) // games)
    count = 0
    for fold in np.unique(folds):
        seen = np.flatnonzero(folds != fold)
        unseen = np.flatnonzero(folds == fold)
        count += explained(find_policy(before[seen], after[seen]).rules, before[unseen], after[unseen]).sum()
    return float(count / len(before))


class RuleLearner(RegressorMixin, BaseEstimator):
    """Find the rules of a game of piles by watching its tables, and predict a score by playing the deck out.

    It never sees a move. It is told that each turn deals a card on every pile from the left, that Aces are high, what
    it may ask about a top card, that one may be taken off or put on an empty pile, and that discards are
    compulsory. A score is the cards left, less one for each suit.

    Parameters
    ----------
    game : "patience" or "aces-up", which it watches unless `fit` is given a log or tables.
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

    def chosen_game(self) -> Game:
        game = game_named(self.game, ranks=self.ranks, suits=self.suits)
        if game.subject.turns is None:
            raise SettingError(f"{self.game} has no standard policy's turns to watch: use patience or aces-up")
        return game

    def _rows(self, pack: Pack, X: Any, tables: Any) -> tuple[int, list[Watched]]:
        """Return how many rows there are, and those whose deck can be read, each with its item of `tables`."""
        decks = read_rows(pack, X, self.encoding)
        _refuse_or_skip([deck for deck in decks if isinstance(deck, DeckError)], len(decks), self.skip_invalid)
        given = [None] * len(decks) if tables is None else _listed(tables, "tables are a list, with each deck's tables")
        if len(given) != len(decks):
            raise DeckError(f"there are {len(decks):,} decks, and tables for {len(given):,}")
        valid = [(row, deck) for row, deck in enumerate(decks) if not isinstance(deck, DeckError)]
        return len(decks), [Watched(row + 1, row, deck, given[row]) for row, deck in valid]

    def fit(self, X: Any, y: Any = None, tables: Any = None) -> Self:
        """Learn from a log, or from decks and their `tables`, or else by watching the first 300 decks being played.

        A log is a file or DataFrame with the columns `deck` and `table`, and a row for each turn. `tables` has a list
        of them for each deck. A table is that at the end of a turn, as in "AS 7H / 9C / - / KD 4S", with any number of
        piles, each from the bottom up. Scores in `y` are only checked against the games.
        """
        game = self.chosen_game()
        written, logged = _parted(X)
        if logged is not None and tables is not None:
            raise SettingError("give a log with a `table` column, or `tables`, not both")
        count, rows = self._rows(game.pack, written, tables if logged is None else logged)
        is_own = logged is not None or tables is not None
        if is_own:
            games = _read_games(game.pack, rows if logged is None else _logged_games(rows), self.skip_invalid)
        elif all(len(list(run)) > 1 for _, run in groupby(row.deck.tobytes() for row in rows)):
            raise DeckError("each deck has several rows, as in a log: head the column of its piles `table`")
        else:
            games = rows[:GAMES_WATCHED]
        decks = np.array([one.deck for one in games])
        assert game.subject.turns is not None
        seen = [one.tables for one in games] if is_own else game.subject.turns.standard(decks)
        rules, choices = find_rules(decks, seen, seen if is_own else game.subject.turns.free(decks))
        if y is not None:
            finals = {one.row: sum(map(len, ends[-1])) - game.pack.suits for one, ends in zip(games, seen, strict=True)}
            if not is_own and (others := rows[GAMES_WATCHED:]):
                imagined = rules.imagine(np.array([one.deck for one in others])).walks[:, -1]
                finals |= {one.row: final for one, final in zip(others, imagined.tolist(), strict=True)}
            _check_scores(y, count, finals)
        before, after = turns_of(decks, seen)
        turns = [(one.number, turn) for one in games for turn in range(1, len(seen[0]) + 1)]
        self.n_features_in_ = columns_in(X)
        self._saw_own_tables = is_own
        self.rules_ = rules
        self.choices_ = choices
        self.explained_ = rules.turns_explained / rules.turns_watched
        self.held_out_ = _held_out(before, after, len(games))
        self.unexplained_ = [turns[row] for row in np.flatnonzero(~explained(rules.rules, before, after))]
        self._warn(len(games))
        return self

    def _warn(self, games: int) -> None:
        if not self.rules_.explains_all:
            log.warning(f"{self.rules_.sentences()[-1]} See unexplained_ for those turns, and choices_.")
        if games < _FEWEST_GAMES:
            log.warning(f"Too few games ({games}) to be sure of these rules: show it {_FEWEST_GAMES}, or better 100.")
        elif self.rules_.explains_all and self.held_out_ < 1:
            log.warning("Too few games to be sure of these rules: two thirds of them teach others (see held_out_).")

    def predict(self, X: Any) -> Array:
        """Return the score that the policy gets."""
        check_is_fitted(self)
        return self.rules_.imagine(decks_of_rows(self.chosen_game().pack, X, self.encoding)).walks[:, -1]

    def predict_best(self, X: Any) -> Array:
        """Return the lowest score that the choices allow. It warns if some decks have too many games to try."""
        check_is_fitted(self)
        game = self.chosen_game()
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
