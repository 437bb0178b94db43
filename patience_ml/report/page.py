"""A reports folder: a section for each game and for the sources, and report.html, which shows them all offline."""

import base64
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from filelock import FileLock

from patience_ml._errors import SettingError, one_of
from patience_ml._files import (
    check_writable,
    listing,
    read_listed,
    read_record,
    replace_result,
    sealed,
    sole_writer,
    write_page,
)
from patience_ml._types import Json
from patience_ml._version import __version__
from patience_ml.decks.pack import SUIT_SYMBOLS
from patience_ml.games.catalogue import GAMES, folder_name, game_of_record, title_of
from patience_ml.games.game import Game
from patience_ml.games.subject import target_words
from patience_ml.report import FORMS, MARK, MOST_FEATURES
from patience_ml.report.ranking import tables
from patience_ml.report.record import Evaluation, Ranking
from patience_ml.report.summary import findings

EVALUATION, RANKING, SOURCES, CLAIMS = "evaluation.json", "ranking.json", "sources", "claims.json"
_RANKING_FOLDER = "ranking"
_FIGURES = (
    "rules learning_curve predicted misses coverage chances wins importance dependence "
    "clusters clusters_outcome elbow kinds_of_game"
)


def read(folder: Path, name: str) -> Json | None:
    """Return a section's record, if there is one. The report cannot do without one that is damaged."""
    record = read_record(folder / name, "figures", "files")
    if record is None and (folder / name).exists():
        raise SettingError(
            f"{folder / name} is damaged or is not ours, and the report would lose its results: "
            f"move {folder} away, and run its command again"
        )
    return record


def _forms(also_as: str | None) -> list[str]:
    return ["png"] if also_as is None else ["png", one_of("figures", also_as, FORMS)]


def save(
    folder: Path, name: str, record: Mapping[str, Any], figures: Iterable[tuple[str, Any]], also_as: str | None = None
) -> None:
    """Replace a section: its record, and the figures that the record then lists, as PNG and `also_as` SVG or PDF."""
    titles = []
    files: dict[str, bytes] = {}
    for title, drawn in figures:
        from patience_ml.report.style import picture  # A record with no figures should not wait for matplotlib.

        titles.append(title)
        files |= {f"{title}.{form}": picture(drawn, form) for form in _forms(also_as)}
    files[name] = sealed({**record, "figures": titles, "files": listing(files)})
    with sole_writer(folder, SettingError):
        old = read(folder, name)
        replace_result(folder, name, files, old and old["files"], SettingError)


def save_evaluation(
    reports: Path, game: Game, record: Evaluation, figures: Iterable[tuple[str, Any]], also_as: str | None
) -> None:
    save(reports / folder_name(game), EVALUATION, record, figures, also_as)


def save_ranking(reports: Path, game: Game, ranking: Ranking) -> None:
    """It has a folder of its own, since it is made again more often than the rest of a game's section."""
    save(reports / folder_name(game) / _RANKING_FOLDER, RANKING, ranking, [])


def _records(folder: Path, name: str, within: str = "") -> list[tuple[Game, Any]]:
    """Return each game's and each pack's, in the catalogue's order. A copy under another name is no section."""
    found = []
    for game_name in GAMES:
        for place in [folder / game_name, *sorted(folder.glob(f"{game_name}.*-*"))]:
            if (record := read(place / within, name)) and folder_name(game := game_of_record(record)) == place.name:
                found.append((game, record))
    return found


def check_section(folder: Path, name: str, titles: Iterable[str], also_as: str | None) -> None:
    """Raise now if `save` could not write a record and figures of these titles later."""
    check_writable(folder, name, SettingError, [f"{title}.{form}" for title in titles for form in _forms(also_as)])


def check(folder: Path, games: Iterable[Game] = (), also_as: str | None = None) -> None:
    """Raise now if the page, or the sections of some games, could not be written later."""
    path = folder / "report.html"
    if path.is_symlink() or (path.exists() and MARK.encode() not in path.read_bytes()):
        raise SettingError(f"{path} is not a report of ours: move it away, or give another --reports-dir")
    _records(folder, EVALUATION)
    _records(folder, RANKING, _RANKING_FOLDER)
    read(folder / SOURCES, CLAIMS)
    for game in games:
        titles = [*_FIGURES.split(), *(f"{target.name}_ladder" for target in game.subject.targets)]
        check_section(folder / folder_name(game), EVALUATION, titles, also_as)
        check_section(folder / folder_name(game) / _RANKING_FOLDER, RANKING, [], None)


def _counted(game: Game, deck: str, names: list[str]) -> dict[str, list[str]]:
    """Return the cards of a deck that each feature counts, if it counts cards."""
    return game.subject.features.counted_cards(game.pack.decks_of([deck])[0], names)


def _definitions(game: Game, record: Evaluation) -> dict[str, str]:
    """Define every feature that a game's section names, so that the page says each sentence once."""
    names = [one["feature"] for one in record["importances"][:MOST_FEATURES]]
    names += [target.bound for target in game.subject.targets if target.bound]
    if view := record["clusters"].get("decks"):
        names += view["on"]
        names += [name for trial in view["evidence"] for name in trial["view"].split(", ")]
        names += [view["baseline"]["feature"]] if view["baseline"] else []
    features = game.subject.features
    return features.definitions(name for name in names if name in features.names)


def _cards(deck: str) -> list[Json]:
    return [
        {"face": card[:-1].replace("T", "10") + SUIT_SYMBOLS[card[-1]] + "\ufe0e", "is_red": card[-1] in "DH"}
        if card[-1] in SUIT_SYMBOLS
        else {"face": card, "is_red": False}
        for card in deck.split()
    ]


def write_report(folder: Path) -> Path:
    """Gather the evaluations and the reproduction that a folder holds."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    def image(section: str, record: Json, title: str) -> str | None:
        name = f"{title}.png"
        content = read_listed(folder / section, name, record["files"][name]) if name in record["files"] else None
        return "data:image/png;base64," + base64.b64encode(content).decode() if content else None

    environment = Environment(
        loader=PackageLoader("patience_ml", "report"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters.update(cards=_cards, words=target_words)
    environment.globals.update(image=image, folder_name=folder_name, title_of=title_of, findings=findings)
    environment.globals.update(counted=_counted, definitions=_definitions, tables=tables)
    with FileLock(folder / ".report.lock"):  # Of two runs side by side, the later one then shows the results of both.
        check(folder)
        evaluations = _records(folder, EVALUATION)
        html = environment.get_template("report.html.jinja").render(
            games=[(game, record) for game, record in evaluations if "target" in record],
            outdated=[game for game, record in evaluations if "target" not in record],
            rankings=_records(folder, RANKING, _RANKING_FOLDER),
            sources=read(folder / SOURCES, CLAIMS),
            mark=f"{MARK} {__version__}",
        )
        write_page(folder / "report.html", html.encode())
    return folder / "report.html"
