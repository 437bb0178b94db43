"""What the page must know before it can draw anything."""

from typing import TypedDict

from patience_ml.board.asking import Ask, plain_game
from patience_ml.board.reading import FULL_PACK
from patience_ml.decks.notation import ENCODINGS
from patience_ml.games.catalogue import GAMES
from patience_ml.games.game import Game


class TargetFacts(TypedDict):
    name: str
    meaning: str
    is_chance: bool


class GameFacts(TypedDict):
    name: str
    title: str
    direction: str
    outcome: str
    lower_is_better: bool
    suited: bool
    hides_cards: bool
    policies: list[str]
    targets: list[TargetFacts]
    card_meaning: str


class Catalogue(TypedDict):
    games: list[GameFacts]
    pack: list[str]
    encodings: list[str]


def _facts(game: Game) -> GameFacts:
    return GameFacts(
        name=game.name,
        title=game.title,
        direction=game.direction,
        outcome=game.outcome_name,
        lower_is_better=game.lower_is_better,
        suited=game.pack.suited,
        hides_cards=game.parts.forecaster is not None,
        policies=list(game.players),
        targets=[
            TargetFacts(name=target.name, meaning=target.meaning, is_chance=target.is_chance)
            for target in game.subject.targets
        ],
        card_meaning=game.subject.card_meaning,
    )


def catalogue(ask: Ask) -> Catalogue:
    return Catalogue(
        games=[_facts(plain_game(name)) for name in GAMES],
        pack=FULL_PACK.text(FULL_PACK.cards).split(),
        encodings=list(ENCODINGS),
    )
