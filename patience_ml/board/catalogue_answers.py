"""What the page must know before it can draw anything."""

from typing import TypedDict

from patience_ml.board.asking import Ask, plain_game
from patience_ml.board.cluster_answers import groupings
from patience_ml.board.reading import FULL_PACK
from patience_ml.board.searching import EFFORTS
from patience_ml.decks.notation import ENCODINGS
from patience_ml.games.catalogue import GAMES
from patience_ml.games.game import Game
from patience_ml.games.position import texts
from patience_ml.games.subject import Subject
from patience_ml.learning.kinds import kinds_of
from patience_ml.saves import reading as saves


class TargetFacts(TypedDict):
    name: str
    meaning: str
    is_chance: bool


class KindFacts(TypedDict):
    name: str
    title: str
    told: str


class GameFacts(TypedDict):
    name: str
    title: str
    direction: str
    outcome: str
    lower_is_better: bool
    suited: bool
    hides_cards: bool
    has_solver: bool
    opening: list[str]
    """The moves that a game must start with before there is anything to see."""
    policies: list[str]
    targets: list[TargetFacts]
    kinds: list[KindFacts]
    card_meaning: str | None
    groupings: list[str]
    """What its decks can be clustered on."""


class Catalogue(TypedDict):
    games: list[GameFacts]
    pack: list[str]
    encodings: list[str]
    efforts: list[str]
    most_save_bytes: int


def _opening(game: Game) -> list[str]:
    start = game.start(game.pack.array)
    return texts(start.legal_moves()[:1]) if start.snapshot() is None else []


def _facts(game: Game) -> GameFacts:
    subject = game.parts.subject if isinstance(game.parts.subject, Subject) else None
    return GameFacts(
        name=game.name,
        title=game.title,
        direction=game.direction,
        outcome=game.outcome_name,
        lower_is_better=game.lower_is_better,
        suited=game.pack.suited,
        hides_cards=game.parts.forecaster is not None,
        has_solver=game.parts.solver is not None,
        opening=_opening(game),
        policies=list(game.players),
        targets=[
            TargetFacts(name=target.name, meaning=target.meaning, is_chance=target.is_chance)
            for target in (subject.targets if subject else ())
        ],
        kinds=[
            KindFacts(name=kind.name, title=kind.title, told=kind.told) for kind in (kinds_of(game) if subject else ())
        ],
        card_meaning=subject.card_meaning if subject else None,
        groupings=groupings(subject) if subject else [],
    )


def catalogue(ask: Ask) -> Catalogue:
    return Catalogue(
        games=[_facts(game) for game in map(plain_game, GAMES) if len(game.pack) == len(FULL_PACK)],
        pack=FULL_PACK.text(FULL_PACK.cards).split(),
        encodings=list(ENCODINGS),
        efforts=list(EFFORTS),
        most_save_bytes=saves.MOST_BYTES,
    )
