"""Training a game's rules model. It watches only training decks, and the test decks are never read here."""

from dataclasses import asdict
from pathlib import Path

import numpy as np

from patience_ml._types import Array, Decks, Progress
from patience_ml._workers import Workers, spans
from patience_ml.datasets.loading import LabelledDecks
from patience_ml.games.game import Game
from patience_ml.games.subject import Target
from patience_ml.learning.evaluation.metrics import r2, rmse
from patience_ml.learning.features import training as features_training
from patience_ml.learning.features.fitting import Fitter, Sample
from patience_ml.learning.features.settings import FeatureSettings
from patience_ml.learning.features.splits import load_splits
from patience_ml.learning.features.training import calibrated_card, fit_targets
from patience_ml.learning.kinds import RULES, Request
from patience_ml.learning.rules.finding import GAMES_WATCHED, find_rules
from patience_ml.learning.rules.model import RULES_FILE, columns_of
from patience_ml.learning.rules.rulebook import Rulebook
from patience_ml.learning.rules.tables import Tables, turns_of
from patience_ml.learning.store import folders
from patience_ml.learning.store.card import Candidate, CurvePoint, Interval, Selection

_CURVE_GAMES = (1, 3, 10, 30, 100)
_CURVE_DECKS = 2000
_DECKS_AT_A_TIME = 10_000

check = features_training.check


def _watch(game: Game, decks: Decks, shuffle_labels: bool) -> Rulebook:
    assert game.subject.turns is not None
    before, after = turns_of(decks, game.subject.turns.tables(decks))
    if shuffle_labels:
        order = np.random.default_rng(0).permutation(len(after))
        after = Tables(after.cards[..., order], after.heights[..., order])
    return find_rules(before, after)


def _selection(game: Game, played: Target, books: dict[int, Rulebook], validation: LabelledDecks) -> Selection:
    """Measure the rules that were found in each number of games."""
    validation = validation.head(_CURVE_DECKS)
    decks = validation.decks(game.pack)
    true = validation.truth(played.name)
    scores = {games: book.imagine(decks).walks[:, -1] for games, book in books.items()}
    last = scores[max(scores)]
    return Selection(
        model=RULES.name,
        normalisation=None,
        candidates=[Candidate(model=RULES.name, normalisation=None, rmse=rmse(true, last), r2=r2(true, last))],
        families_alone={},
        learning_curve=[CurvePoint(decks=games, r2=r2(true, found)) for games, found in scores.items()],
        decks=max(scores),
    )


def _admit_doubt(interval: Interval, book: Rulebook, misses: bool) -> None:
    """Rules that are wrong once in a while still hold 80% of the truths with no width, which would claim too much."""
    if misses or not book.explains_all:
        interval["below"] = [min(end, -1.0) for end in interval["below"]]
        interval["above"] = [max(end, 1.0) for end in interval["above"]]


def train(game: Game, folder: Path, request: Request, on: Workers, progress: Progress) -> None:
    played, *others = game.subject.targets
    settings = FeatureSettings(
        count=request.count or FeatureSettings.count,
        estimators=("boosting",),
        normalisations=request.normalisations[:1] or ("linear",),  # Trees cannot tell the two apart.
        shuffle_labels=request.shuffle_labels,
        pipelines=False,
        curve_shares=(),
    )
    splits, training = load_splits(request.dataset(game), settings)
    progress(f"Watching {game.name}", 0, 1)
    watched = splits.train.head(GAMES_WATCHED).decks(game.pack)
    counts = [len(watched), *(games for games in _CURVE_GAMES if games < len(watched))]
    found = on.map(_watch, ((game, watched[:games], request.shuffle_labels) for games in counts))
    books = dict(sorted(zip(counts, found, strict=True)))
    book = books[len(watched)]
    progress(f"Watching {game.name}", 1, 1)
    fitter = Fitter(game.subject.features, settings)

    def sample(labelled: LabelledDecks) -> Sample:
        features, labels = fitter.sample(labelled)
        decks = labelled.decks(game.pack)

        def columns(start: int, count: int) -> Array:
            some = decks[start : start + count]
            return columns_of(book, some, book.imagine(some).walks, features[start : start + count])

        return Sample(np.vstack(list(on.map(columns, spans(0, len(decks), _DECKS_AT_A_TIME))), dtype=float), labels)

    fitted = fit_targets(game, fitter, others, sample(splits.train), sample(splits.validation), on, progress)
    fitted.files[RULES_FILE] = book.to_json()
    fitted.selections = {played.name: _selection(game, played, books, splits.validation), **fitted.selections}
    card = calibrated_card(RULES, game, fitter, fitted, splits, training)
    card["settings"] = asdict(settings) | {"games_watched": len(watched)}
    scores = book.imagine(splits.calibration.decks(game.pack)).walks[:, -1]
    interval = card["calibrations"][played.name]["interval"]
    assert interval is not None
    _admit_doubt(interval, book, misses=bool((scores != splits.calibration.truth(played.name)).any()))
    folders.save(folder, card, fitted.files)
