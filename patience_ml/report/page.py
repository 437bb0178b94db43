"""report.html: everything in a reports folder, as one page that works offline."""

import base64
import json
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from patience_ml._files import write_whole
from patience_ml._types import Json
from patience_ml._version import __version__
from patience_ml.decks.pack import SUIT_SYMBOLS
from patience_ml.games.catalogue import GAMES, game_named
from patience_ml.games.game import Game
from patience_ml.learning.clusters.fitting import verdict
from patience_ml.learning.store.card import Reasons
from patience_ml.learning.words import feature_words, target_words
from patience_ml.report.rules import SENTENCES

EVALUATION, SOURCES, CLAIMS = "evaluation.json", "sources", "claims.json"


class _Card(NamedTuple):
    face: str
    suit: str = ""
    red: bool = False


class _Driver(NamedTuple):
    phrase: str | None
    effect: float


def _cards(deck: str) -> list[_Card]:
    return [
        _Card(card.replace("T", "10")[:-1], SUIT_SYMBOLS[card[-1]] + "\ufe0e", card[-1] in "DH")
        if card[-1] in SUIT_SYMBOLS
        else _Card(card)
        for card in deck.split()
    ]


def _drivers(game: Game, reasons: Reasons) -> list[_Driver]:
    """Return what a rise of one standard deviation in each reason does to the prediction."""
    drivers = [
        _Driver(game.subject.features[feature].phrase, weight * sd)
        for feature, weight, sd in zip(reasons["features"], reasons["weights"], reasons["sds"], strict=True)
    ]
    return sorted(drivers, key=lambda driver: -abs(driver.effect))


def _read(path: Path) -> Json | None:
    try:
        record: Json = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    return record


def write_report(folder: Path) -> Path:
    """Gather the evaluations and the reproduction that a folder holds."""

    def image(*parts: str) -> str | None:
        path = folder.joinpath(*parts).with_suffix(".png")
        return "data:image/png;base64," + base64.b64encode(path.read_bytes()).decode() if path.is_file() else None

    results = [result for name in GAMES if (result := _read(folder / name / EVALUATION))]
    environment = Environment(
        loader=PackageLoader("patience_ml", "report"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters["cards"] = _cards
    environment.filters["words"] = target_words
    html = environment.get_template("report.html.jinja").render(
        games=[(game_named(result["game"]), result) for result in results],
        sources=_read(folder / SOURCES / CLAIMS),
        image=image,
        drivers=_drivers,
        verdict=verdict,
        feature_words=feature_words,
        rules=SENTENCES,
        version=__version__,
    )
    path = folder / "report.html"
    write_whole(path, html.encode())
    return path
