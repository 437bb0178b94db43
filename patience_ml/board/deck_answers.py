"""The answers behind the Deck view."""

import secrets
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from patience_ml._api.predicting import Choice
from patience_ml._errors import DeckError
from patience_ml._types import Json
from patience_ml.board import own_files
from patience_ml.board.asking import Ask, plain_game
from patience_ml.board.reading import FULL_PACK, noting, one_deal, one_deck
from patience_ml.board.searching import budget_of
from patience_ml.decks.check import Reading
from patience_ml.games.catalogue import GAMES
from patience_ml.games.players import Run
from patience_ml.learning.model import Inputs
from patience_ml.learning.predictor import Predictor
from patience_ml.studies import grading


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
    for predictor in _predictors(game.name, own_files.stamp()):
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
        "grade": grading.grade(game, deck, True) if game.parts.grader and known["winnable"] else None,
    }
