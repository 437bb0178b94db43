"""The answer to each question that the page may ask."""

import re
import secrets
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from patience_ml import saves
from patience_ml._errors import DeckError, SettingError, one_of
from patience_ml._files import checksum
from patience_ml._types import Deck, Json
from patience_ml.board.asking import Ask, one_deck, plain_game
from patience_ml.board.searching import EFFORTS
from patience_ml.decks.check import Reading
from patience_ml.decks.notation import ENCODINGS
from patience_ml.decks.pack import PILES, suited_pack
from patience_ml.decks.pysol import deal_numbers, pysol_deck
from patience_ml.games.catalogue import APPS_GAME, GAMES
from patience_ml.games.game import BEST, Game
from patience_ml.games.players import Run
from patience_ml.games.position import stages, texts
from patience_ml.games.subject import Subject
from patience_ml.learning.choice import Choice
from patience_ml.learning.kinds import kinds_of
from patience_ml.learning.model import Inputs
from patience_ml.learning.predictor import Predictor
from patience_ml.learning.reasons import definitions_in
from patience_ml.studies import grading, mistakes

if TYPE_CHECKING:
    from patience_ml.learning.clusters.clustering import Clustering

_FULL_PACK = suited_pack()
"""Shuffles and deals keep their suits, so that one deck serves every game."""
_ONE_DEAL = re.compile(r"(ms)?0*[1-9][0-9]{0,19}")
_FOLDERS = (Path("models"), Path("data"))


def _groupings(subject: Subject) -> list[str]:
    return ["features", "walk"] if subject.features.card_grid else ["features"]


def _of_models(game: Game) -> Json:
    subject = game.parts.subject
    if not isinstance(subject, Subject):
        return {"targets": [], "kinds": [], "card_meaning": None, "groupings": []}
    return {
        "targets": [{"name": one.name, "meaning": one.meaning, "is_chance": one.is_chance} for one in subject.targets],
        "kinds": [{"name": kind.name, "title": kind.title, "told": kind.told} for kind in kinds_of(game)],
        "card_meaning": subject.card_meaning,
        "policy_meaning": subject.policy_meaning,
        "groupings": _groupings(subject),
    }


def _facts(game: Game) -> Json:
    start = game.start(game.pack.array)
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
        "opening": texts(start.legal_moves()[:1]) if start.snapshot() is None else [],  # Before it, nothing is seen.
        "policies": list(game.players),
        **_of_models(game),
    }


def catalogue(ask: Ask) -> Json:
    return {
        "games": [_facts(game) for game in map(plain_game, GAMES) if len(game.pack) == len(_FULL_PACK)],
        "pack": _FULL_PACK.text(_FULL_PACK.cards).split(),
        "encodings": list(ENCODINGS),
        "efforts": list(EFFORTS),
        "most_save_bytes": saves.MOST_BYTES,
    }


def stamp(ask: Ask) -> str:
    """Return text that changes with any model or dataset, as its card or manifest is then written anew."""
    files = []
    for path in sorted(path for folder in _FOLDERS for path in folder.glob("[!.]*/*.json")):
        with suppress(OSError):  # It is being replaced, and the next stamp will differ from this one.
            status = path.stat()
            files.append((path, status.st_ino, status.st_mtime_ns))
    return checksum(repr(files).encode())


def shuffle(ask: Ask) -> Json:
    [deck] = _FULL_PACK.shuffles(secrets.randbits(62), 0, 1)
    return {"deck": _FULL_PACK.text(deck)}


def deal(ask: Ask) -> Json:
    number = ask.text("number").strip().lstrip("# ").lower()
    if not _ONE_DEAL.fullmatch(number):
        raise SettingError("give one deal's number, from 1 up and of at most 20 digits, such as 617 or ms617")
    [found] = deal_numbers(number, ask.text("app") or None)
    return {"deck": _FULL_PACK.text(pysol_deck(_FULL_PACK, found)), "deal": number}


def read(ask: Ask) -> Json:
    """A deck keeps its suits even where the game ignores them, so that it serves the other games too."""
    pack = ask.game.pack
    order = ask.text("order")
    reading = Reading(pack, encoding=ask.text("encoding") or None, from_end=order == "end", from_start=order == "start")
    deck = pack.text(one_deck(ask.text("text"), reading))
    with suppress(DeckError):
        suited = _FULL_PACK.text(one_deck(ask.text("text"), replace(reading, pack=_FULL_PACK)))
        if pack.text(one_deck(suited, Reading(pack))) == deck:
            deck = suited
    return {"deck": deck}


def saved_game(name: str, content: bytes) -> Json:
    """The file's name is only shown, and never opened."""
    deck, moves, number = saves.read_save(name, content)
    app = "kpatience" if saves.app_of(name, content) == "KPatience" else "pysol"
    if number and app == "kpatience":
        number = number.removeprefix("ms")
    return {"game": APPS_GAME, "deck": deck, "moves": moves, "deal": number, "app": app}


@lru_cache(len(GAMES))
def _predictors(name: str, stamp: str) -> list[Predictor]:
    return Choice().predictors(plain_game(name))


def _predictions(ask: Ask) -> Json:
    inputs = Inputs(ask.game.subject, ask.deck[None])
    answer: Json = {"models": {}, "chances": {}, "reasons": {}, "cards": [], "unusual": False}
    for predictor in _predictors(ask.game.name, stamp(ask)):
        predicted = predictor.predict(inputs, with_chances=True)
        estimates, chances, cards, _ = predicted
        [answer["reasons"][predictor.kind.name]] = predictor.reasons(inputs, predictor.targets[0], predicted)
        answer["models"][predictor.kind.name] = {
            name: {part: values.item() for part, values in estimate._asdict().items() if values is not None}
            for name, estimate in estimates.items()
        }
        answer["chances"][predictor.kind.name] = {name: values[0].tolist() for name, values in chances.items()}
        answer["unusual"] |= bool(predictor.unusual(inputs)[0])
        if cards is not None and not answer["cards"]:
            answer["cards"] = cards[0].astype(float).tolist()
    answer["definitions"] = definitions_in(inputs.subject.features, chain(*answer["reasons"].values()))
    return answer


def predictions(ask: Ask) -> Json:
    return ask.waiter.result("models", (ask.key, stamp(ask)), partial(_predictions, ask))


def _truth(ask: Ask) -> Json:
    game = ask.game
    [played] = game.player(None).results(ask.deck[None], Run())
    [solution] = game.solver.solve(ask.deck[None], game.policy_name(None), ask.budget, with_moves=False)
    known = {game.outcome_name: played.outcome, **solution.answers}
    if not known["proven"]:
        known[game.solver.best_name] = None
    return {
        "values": {target.name: known[target.name] for target in game.subject.targets},
        "grade": grading.grade_of(game, ask.deck, True) if game.parts.grader and known["winnable"] else None,
    }


def truth(ask: Ask) -> Json:
    return ask.waiter.result(ask.effort, (ask.key, ask.budget), partial(_truth, ask))


def _lender(game: Game) -> str:
    """Return the game whose clusters stand for this one's."""
    return GAMES[game.name].plays_like or game.name


def _clustering(ask: Ask) -> "Clustering":
    from patience_ml.learning.clusters.clustering import clustering

    lender = _lender(ask.game)
    on = one_of("on", ask.text("on", "features"), _groupings(ask.game.subject))
    fit = partial(clustering, plain_game(lender), None if on == "features" else on, data_dir=Path("data"))
    return ask.waiter.result("clusters", (lender, on, stamp(ask)), fit)


def clusters(ask: Ask) -> Json:
    return {"game": _lender(ask.game), "view": _clustering(ask).view}


def _counted(game: Game, deck: Deck, names: Sequence[str]) -> Json:
    """Of some features, take those that count cards or deals. Return each one's count and cards, and its terms."""
    features = game.subject.features
    cards = features.counted_cards(deck, [name for name in names if name in features.names])
    if "dead_deals" in names:
        deals = [game.pack.text(deal).split() for deal in deck.reshape(-1, PILES)]
        of_four_suits = [deal for deal in deals if len({card[-1] for card in deal}) == PILES]
        cards["dead_deals"] = [card for deal in of_four_suits for card in deal]
    [counts] = features.compute(deck[None], list(cards)).tolist()
    counted = [
        {"title": features[name].title, "count": count, "cards": cards[name]}
        for name, count in zip(cards, counts, strict=True)
    ]
    return {"counted": counted, "definitions": features.definitions(cards)}


def placement(ask: Ask) -> Json:
    decks = ask.deck[None]
    found = _clustering(ask)
    [placed] = found.place(decks)
    # Borrowed clusters are of an outcome that is none of the game's own targets, so the page has yet to show it.
    is_borrowed = _lender(ask.game) != ask.game.name
    return {
        "cluster": placed.cluster,
        "reasons": placed.reasons,
        **_counted(found.game, ask.deck, found.view["on"]),
        "outcome": found.view["outcome"],
        "drawn_with": ask.game.player(None).results(decks, Run())[0].outcome if is_borrowed else None,
    }


def line(ask: Ask) -> Json:
    """The solver goes on from the moves that it is given. Other policies play from the start."""
    policy = ask.game.policy_name(ask.text("policy"))
    if policy == BEST:
        found = ask.best_line(ask.position)
        return {"moves": texts([*ask.moves, *found.moves]), "proven": found.value == found.bound}
    [played] = ask.game.player(policy).games(ask.deck[None], Run())
    return {"moves": texts(played.moves), "proven": None}


def table(ask: Ask) -> Json:
    position = ask.position
    is_over = position.is_over
    if not is_over and position.may_stop and ask.game.parts.solver:
        # Cards can go from gap to gap for ever, so the game is over once the solver would stop.
        # With the stock dealt that search is quick, and the table must not queue behind others.
        is_over = not ask.game.solver.best_line(position, ask.budget).moves
    view = asdict(position.view(() if is_over else tuple(texts(position.legal_moves()))))
    return {
        "view": {name: sorted(value) if isinstance(value, frozenset) else value for name, value in view.items()},
        "stages": [dict(stage.snapshot() or {}) for stage in stages(ask.start, position.moves)],
        "outcome": position.outcome,
        "won": position.won and is_over,
        "over": is_over,
    }


def objection(ask: Ask) -> str:
    """Say why the last of the moves is not legal."""
    if not ask.moves:
        raise SettingError("give the moves, with the refused one last")
    *played, refused = ask.moves
    return ask.start.play(played).objection(refused)


def forecasts(ask: Ask) -> Json:
    found = ask.forecasts(ask.position)
    return {
        move.text: {"score": forecast.score, "win_chance": forecast.win_chance, "poor": mistakes.is_poor(move, found)}
        for move, forecast in found.items()
    }


def bests(ask: Ask) -> Json:
    """The best outcome after each move lies between two ends, which are equal unless the search ran out."""
    position = ask.position
    ask.best_line(position)  # It answers for one of the moves, and for the review.
    lines = {move.text: ask.best_line(position.copy().play([move])) for move in position.legal_moves()}
    return {text: {"found": line.value, "bound": line.bound} for text, line in lines.items()}


def review(ask: Ask) -> Json:
    game = ask.game
    if game.parts.forecaster:  # After each move, the review wants the forecasts of all the moves before.
        game = replace(game, parts=replace(game.parts, forecaster=ask.forecasts))
    found = mistakes.review(game, ask.deck, ask.position.moves, ask.best_line)
    best = ask.best_line(ask.start)
    allowed = best.value if best.value == best.bound else None
    return {**found, "summary": mistakes.summary(game, found, allowed, ask.text("whose", "your"))}


_OF_DECKS = (catalogue, stamp, shuffle, deal, read, predictions, truth, clusters, placement)
_OF_GAMES = (line, table, objection, forecasts, bests, review)
ANSWERS: dict[str, Callable[[Ask], object]] = {answer.__name__: answer for answer in (*_OF_DECKS, *_OF_GAMES)}
