"""report.html: everything in a reports folder, as one page that works offline."""

import base64
import json
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from patience_ml._files import write_whole
from patience_ml._types import Record
from patience_ml._version import __version__
from patience_ml.games.catalogue import GAMES, game_named
from patience_ml.learning.clusters import verdict

EVALUATION, SOURCES, CLAIMS = "evaluation.json", "sources", "claims.json"
_SUITS = {"C": "♣", "D": "♦", "H": "♥", "S": "♠"}


def _cards(deck: str) -> list[Record]:
    return [
        {"face": card.replace("T", "10")[:-1], "suit": _SUITS[card[-1]] + "\ufe0e", "red": card[-1] in "DH"}
        if card[-1] in _SUITS
        else {"face": card, "suit": "", "red": False}
        for card in deck.split()
    ]


def _drivers(name: str, target: Record) -> list[Record]:
    """Return what a rise of one standard deviation in each reason does to the prediction."""
    reasons, features = target["reasons"], game_named(name).facts.features
    effects = [
        {"phrase": features[feature].phrase, "effect": weight * sd}
        for feature, weight, sd in zip(reasons["features"], reasons["weights"], reasons["sds"], strict=True)
    ]
    return sorted(effects, key=lambda driver: -abs(driver["effect"]))


def _read(path: Path) -> Record | None:
    try:
        record: Record = json.loads(path.read_bytes())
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
    html = environment.get_template("report.html.jinja").render(
        games=[(game_named(result["game"]).facts, result) for result in results],
        sources=_read(folder / SOURCES / CLAIMS),
        image=image,
        drivers=_drivers,
        verdict=verdict,
        version=__version__,
    )
    path = folder / "report.html"
    write_whole(path, html.encode())
    return path
