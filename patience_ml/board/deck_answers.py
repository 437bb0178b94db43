"""The answers behind the Deck and Clusters views, and what the page must know before it can draw them."""

import secrets
import threading
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from patience_ml import saves
from patience_ml._errors import DeckError, one_of
from patience_ml._files import checksum
from patience_ml._types import Json
from patience_ml.board.asking import FULL_PACK, Ask, noting, one_deal, one_deck, plain_game
from patience_ml.board.searching import EFFORTS, budget_of
from patience_ml.decks.check import Reading
from patience_ml.decks.notation import ENCODINGS
from patience_ml.games.catalogue import GAMES
from patience_ml.games.game import Game
from patience_ml.games.players import Run
from patience_ml.games.position import texts
from patience_ml.games.subject import Subject
from patience_ml.learning.kinds import kinds_of
from patience_ml.learning.model import Inputs
from patience_ml.learning.predict import Choice, Predictor
from patience_ml.studies import grading

if TYPE_CHECKING:
    from patience_ml.learning.clusters.clustering import Clustering


DATA = Path("data")
_MODELS = Path("models")


def stamp() -> str:
    """Return text that changes with any model or dataset, as its card or manifest is then written anew."""
    files = []
    for folder in (_MODELS, DATA):
        for path in sorted(folder.glob("[!.]*/*.json")):
            with suppress(OSError):  # It is being replaced, and the next stamp will differ from this one.
                status = path.stat()
                files.append((path, status.st_ino, status.st_mtime_ns))
    return checksum(repr(files).encode())


_FEATURES = "features"
_WALK = "walk"
_FITTING = threading.Lock()


def groupings(subject: Subject) -> list[str]:
    return [_FEATURES, _WALK] if subject.features.card_grid else [_FEATURES]


def _lender(name: str) -> str:
    return GAMES[name].plays_like or name


@lru_cache(2 * len(GAMES))
def _fitted(name: str, on: str, stamp: str) -> "Clustering":
    from patience_ml.learning.clusters.clustering import clustering

    return clustering(plain_game(name), None if on == _FEATURES else on, data_dir=DATA)


def _clustering(ask: Ask) -> "Clustering":
    on = one_of("on", ask.field("on", _FEATURES), groupings(ask.game.subject))
    with _FITTING:
        return _fitted(_lender(ask.game.name), on, stamp())


def clusters(ask: Ask) -> Json:
    return {"game": _lender(ask.game.name), "view": _clustering(ask).view}


def placement(ask: Ask) -> Json:
    game = ask.game
    decks = ask.deck[None]
    found = _clustering(ask)
    [placed] = found.place(decks)
    # Borrowed clusters are of an outcome that is none of the game's own targets, so the page has yet to show it.
    is_borrowed = _lender(game.name) != game.name
    return {
        "cluster": placed.cluster,
        "reasons": placed.reasons,
        "outcome": found.view["outcome"],
        "drawn_with": game.player(None).results(decks, Run())[0].outcome if is_borrowed else None,
    }


def _opening(game: Game) -> list[str]:
    """Return the moves that a game must start with before there is anything to see."""
    start = game.start(game.pack.array)
    return texts(start.legal_moves()[:1]) if start.snapshot() is None else []


def _of_models(game: Game) -> Json:
    subject = game.parts.subject
    if not isinstance(subject, Subject):
        return {"targets": [], "kinds": [], "card_meaning": None, "groupings": []}
    return {
        "targets": [{"name": one.name, "meaning": one.meaning, "is_chance": one.is_chance} for one in subject.targets],
        "kinds": [{"name": kind.name, "title": kind.title, "told": kind.told} for kind in kinds_of(game)],
        "card_meaning": subject.card_meaning,
        "groupings": groupings(subject),
    }


def _facts(game: Game) -> Json:
    return {
        "name": game.name,
        "title": game.title,
        "direction": game.direction,
        "outcome": game.outcome_name,
        "lower_is_better": game.lower_is_better,
        "settings": dict(game.settings),
        "suited": game.pack.suited,
        "hides_cards": game.parts.forecaster is not None,
        "has_solver": game.parts.solver is not None,
        "opening": _opening(game),
        "policies": list(game.players),
        **_of_models(game),
    }


def catalogue(ask: Ask) -> Json:
    return {
        "games": [_facts(game) for game in map(plain_game, GAMES) if len(game.pack) == len(FULL_PACK)],
        "pack": FULL_PACK.text(FULL_PACK.cards).split(),
        "encodings": list(ENCODINGS),
        "efforts": list(EFFORTS),
        "most_save_bytes": saves.MOST_BYTES,
    }


def shuffle(ask: Ask) -> Json:
    [deck] = FULL_PACK.shuffles(secrets.randbits(62), 0, 1)
    return {"deck": FULL_PACK.text(deck), "notes": []}


def deal(ask: Ask) -> Json:
    return {"deck": FULL_PACK.text(one_deal(ask.field("number", ""), ask.field("app", "pysol"))), "notes": []}


def read(ask: Ask) -> Json:
    """A deck keeps its suits even where the game ignores them, so that it serves the other games too."""
    text = ask.field("text", "")
    reading = Reading(ask.game.pack, ask.field("encoding", "") or None, ask.field("from_end", False))
    with noting() as notes:
        deck = reading.pack.text(one_deck(text, reading))
    with noting(), suppress(DeckError):
        suited = FULL_PACK.text(one_deck(text, replace(reading, pack=FULL_PACK)))
        if reading.pack.text(one_deck(suited, Reading(reading.pack))) == deck:
            deck = suited
    return {"deck": deck, "notes": notes}


@lru_cache(len(GAMES))
def _predictors(name: str, stamp: str) -> list[Predictor]:
    choice = Choice()
    first = choice.predictor(plain_game(name))
    return [first, *choice.others(first)]


def predictions(ask: Ask) -> Json:
    game = ask.game
    inputs = Inputs.of(game.subject, ask.deck[None])
    answer: Json = {"models": {}, "cards": [], "unusual": False}
    for predictor in _predictors(game.name, stamp()):
        estimates, cards, _ = predictor.predict(inputs)
        answer["models"][predictor.kind.name] = {
            name: {part: values.item() for part, values in estimate._asdict().items() if values is not None}
            for name, estimate in estimates.items()
        }
        answer["unusual"] |= bool(predictor.unusual(inputs)[0])
        if cards is not None and not answer["cards"]:
            answer["cards"] = cards[0].astype(float).round(3).tolist()
    return answer


def truth(ask: Ask) -> Json:
    game = ask.game
    deck = ask.deck
    budget = budget_of(game, ask.effort)
    [played] = game.player(None).results(deck[None], Run())
    [solution] = game.solver.solve(deck[None], game.policy_name(None), budget, with_moves=False)
    known = {game.outcome_name: played.outcome, **solution.answers}
    if not known["proven"]:
        known[game.solver.best_name] = None
    return {
        "values": {target.name: known[target.name] for target in game.subject.targets},
        "grade": grading.grade_of(game, deck, True) if game.parts.grader and known["winnable"] else None,
    }
