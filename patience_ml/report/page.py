"""A reports folder: a section for each game and for the sources, and report.html, which shows them all offline."""

import base64
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from patience_ml._errors import SettingError
from patience_ml._files import json_bytes, listing, read_listed, read_record, replace_result, sole_writer, write_whole
from patience_ml._progress import log
from patience_ml._types import Json
from patience_ml._version import __version__
from patience_ml.decks.pack import SUIT_SYMBOLS
from patience_ml.games.catalogue import GAMES, folder_name, game_of_record, title_of
from patience_ml.games.game import Game
from patience_ml.games.subject import target_words
from patience_ml.learning.card import Reasons
from patience_ml.learning.words import candidates_shown
from patience_ml.report.cards import sentences
from patience_ml.report.style import MARK, picture

EVALUATION, SOURCES, CLAIMS = "evaluation.json", "sources", "claims.json"
_KEYS = {EVALUATION: ("figures", "game", "microseconds"), CLAIMS: ("figures", "claims", "count")}


def read(folder: Path, name: str) -> Json | None:
    return read_record(folder / name, *_KEYS[name])


def _listed(record: Json) -> dict[str, str]:
    """Earlier releases listed their figures without checksums."""
    return record.get("files") or {f"{title}.png": "" for title in record["figures"]}


def figure(folder: Path, record: Json, title: str) -> bytes | None:
    name = f"{title}.png"
    if "files" in record:
        return read_listed(folder, name, record["files"][name])
    return (folder / name).read_bytes() if (folder / name).is_file() else None


def save(folder: Path, name: str, record: Json, figures: Iterable[tuple[str, Figure | Axes]]) -> None:
    pictures = {title: picture(drawn) for title, drawn in figures}
    files = {f"{title}.png": content for title, content in pictures.items()}
    files[name] = json_bytes({**record, "figures": list(pictures), "files": listing(files)})
    with sole_writer(folder, SettingError):
        old = read(folder, name)
        replace_result(folder, name, files, old and _listed(old), SettingError)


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
        _Driver(game.subject.features[feature].title, weight * sd)
        for feature, weight, sd in zip(reasons["features"], reasons["weights"], reasons["sds"], strict=True)
    ]
    return sorted(drivers, key=lambda driver: -abs(driver.effect))


def _evaluations(folder: Path) -> list[tuple[Game, Json]]:
    """Return each game's and each pack's, in the catalogue's order."""
    found = []
    for name in GAMES:
        for place in [folder / name, *sorted(folder.glob(f"{name}.*"))]:
            result = read(place, EVALUATION)
            if result and "told" not in result:
                log.warning(f"{place} is from an earlier release, and is left out of the report: evaluate it again.")
            elif result and folder_name(game := game_of_record(result)) == place.name:
                found.append((game, result))
    return found


def place_in(folder: Path) -> Path:
    """Return where the page goes, unless a file of the user's is there."""
    path = folder / "report.html"
    if path.is_symlink() or (path.exists() and MARK.encode() not in path.read_bytes()):
        raise SettingError(f"{path} is not a report of ours: move it away, or give another --reports-dir")
    return path


def write_report(folder: Path) -> Path:
    """Gather the evaluations and the reproduction that a folder holds."""
    with FileLock(folder / ".report.lock"):  # Of two runs side by side, the later one then shows the results of both.
        path = place_in(folder)
        write_whole(path, _page(folder).encode())
    return path


def _page(folder: Path) -> str:
    def image(section: str, record: Json, name: str) -> str | None:
        content = figure(folder / section, record, name)
        return "data:image/png;base64," + base64.b64encode(content).decode() if content else None

    environment = Environment(
        loader=PackageLoader("patience_ml", "report"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters["cards"] = _cards
    environment.filters["words"] = target_words
    return environment.get_template("report.html.jinja").render(
        games=_evaluations(folder),
        sources=read(folder / SOURCES, CLAIMS),
        image=image,
        drivers=_drivers,
        candidates_shown=candidates_shown,
        folder_name=folder_name,
        title_of=title_of,
        sentences=sentences,
        mark=f"{MARK} {__version__}",
    )
