"""A reports folder: a section for each game and for the sources, and report.html, which shows them all offline."""

import base64
import math
from collections.abc import Iterable, Iterator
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

EVALUATION, SOURCES, CLAIMS = "evaluation.json", "sources", "claims.json"
_FIGURES = (
    "rules learning_curve predicted misses coverage chances wins importance dependence "
    "clusters clusters_outcome elbow kinds_of_game"
)
_REFERENCES = {
    "rules": "found the rules by watching, and plays each deck out",
    "network": "is told every card, and learned what becomes of each",
}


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


def save(folder: Path, name: str, record: Json, figures: Iterable[tuple[str, Any]], also_as: str | None = None) -> None:
    """Replace a section: its record, and the figures that the record then lists, as PNG and `also_as` SVG or PDF."""
    from patience_ml.report.style import picture  # A process that only gathers sections needs no matplotlib.

    titles = []
    files: dict[str, bytes] = {}
    for title, drawn in figures:
        titles.append(title)
        files |= {f"{title}.{form}": picture(drawn, form) for form in _forms(also_as)}
    files[name] = sealed({**record, "figures": titles, "files": listing(files)})
    with sole_writer(folder, SettingError):
        old = read(folder, name)
        replace_result(folder, name, files, old and old["files"], SettingError)


def _evaluations(folder: Path) -> list[tuple[Game, Json]]:
    """Return each game's and each pack's, in the catalogue's order. A copy under another name is no section."""
    found = []
    for name in GAMES:
        for place in [folder / name, *sorted(folder.glob(f"{name}.*-*"))]:
            if (record := read(place, EVALUATION)) and folder_name(game := game_of_record(record)) == place.name:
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
    _evaluations(folder)
    read(folder / SOURCES, CLAIMS)
    for game in games:
        titles = [*_FIGURES.split(), *(f"{target.name}_ladder" for target in game.subject.targets)]
        check_section(folder / folder_name(game), EVALUATION, titles, also_as)


def _is_known(figure: float | None) -> bool:
    return figure is not None and not math.isnan(figure)


def _accuracy(row: Json) -> str:
    miss = f"misses by {row['mae']:.2f} cards on average"
    if not _is_known(row["r2"]):
        return miss
    r2 = min(round(row["r2"], 3) + 0, 0.999) if row["mae"] else 1  # Rounding must not turn a near miss into 1.
    return f"{miss} (R² {r2:.3f})"


def _against_features(row: Json) -> str:
    if not _is_known(row["mae_difference"]):
        return ""
    low = row["mae_difference_low"]
    high = row["mae_difference_high"]
    verdict = "better" if high < 0 else "worse" if low > 0 else "too close to call"
    return (
        f" Against the features model on the same decks, that is {row['mae_difference']:+.3f} cards "
        f"(95% interval {low:+.3f} to {high:+.3f}): {verdict}."
    )


def _sentences(game: Game, record: Json) -> Iterator[tuple[str, str]]:
    target = game.subject.targets[0].name
    rows = [row for row in record["rows"] if row["target"] == target]
    [baseline] = [row for row in rows if row["predictor"] == "baseline"]
    ours = {row["model"]: row for row in rows if row["predictor"] in ("model", "beside")}
    guessing = f"where guessing the mean misses by {baseline['mae']:.2f}"
    for model in record["models"]:
        if model["name"] == "features":
            row = ours["features"]
            whose = "The shipped" if model["source"] == "shipped" else "Your"
            method = f"{row['method']} on {model['features']} features"
            yield "features", f"{whose} features model, {method}, {_accuracy(row)}, {guessing}."
            if share := record.get("share_of_moves"):
                yield (
                    "moves",
                    f"Moves to empty piles, which no feature follows, account for {share:.0%} of the variance.",
                )
    for name, row in ours.items():
        if name not in ("features", *_REFERENCES):
            when = "" if row["origin"] == record["origin"] else f" on {row['decks']:,} {row['origin']}"
            yield name, f"{name} ({row['method']}) {_accuracy(row)}{when}, {guessing}.{_against_features(row)}"
    if view := record["clusters"].get("decks"):
        ends = sorted((one for one in view["clusters"] if one["standing"]), key=lambda one: one["standing"])
        said = [f' The {one["standing"]}, "{one["name"]}", averages {one["mean"]:.1f}.' for one in ends]
        yield "clusters", f"K-means sorts the decks into {len(view['clusters'])} clusters.{''.join(said)}"
    for name, reason in _REFERENCES.items():
        if name in ours:
            title = "rules model" if name == "rules" else name
            fewer = "" if ours[name]["decks"] == record["decks"] else f" on {ours[name]['decks']:,} of the decks"
            yield name, f"For reference, the {title} {_accuracy(ours[name])}{fewer}: it {reason}."


def summary(game: Game, record: Json) -> Json:
    """Say a game's first target's results in a few sentences, by the model that each is of, the pipeline's first."""
    target = game.subject.targets[0]
    has_rows = record["models"] and any(row["target"] == target.name for row in record["rows"])
    tested = f"the {target_words(target.name)}, on {record['decks']:,} {record['origin']}"
    return {
        "heading": f"{title_of(game)}: {tested}. It is the {target.meaning}. {game.direction}",
        "sentences": dict(_sentences(game, record)) if has_rows else {},
    }


def _counted(game: Game, deck: str, names: list[str]) -> dict[str, list[str]]:
    """Return the cards of a deck that each feature counts, if it counts cards."""
    return game.subject.features.counted_cards(game.pack.decks_of([deck])[0], names)


def _definitions(game: Game, record: Json) -> dict[str, str]:
    """Define every feature that a game's section names, so that the page says each sentence once."""
    names = [one["feature"] for one in record["importances"][:MOST_FEATURES]]
    names += [target.bound for target in game.subject.targets if target.bound]
    if view := record["clusters"].get("decks"):
        names += view["on"]
        names += [name for trial in view["evidence"] for name in trial["view"].split(", ")]
        names += [view["baseline"]["feature"]] if view.get("baseline") else []  # An earlier release's has none.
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
    environment.globals.update(image=image, folder_name=folder_name, title_of=title_of, summary=summary)
    environment.globals.update(counted=_counted, definitions=_definitions)
    with FileLock(folder / ".report.lock"):  # Of two runs side by side, the later one then shows the results of both.
        check(folder)
        evaluations = _evaluations(folder)
        html = environment.get_template("report.html.jinja").render(
            games=[(game, record) for game, record in evaluations if "rows" in record],
            outdated=[game for game, record in evaluations if "rows" not in record],
            sources=read(folder / SOURCES, CLAIMS),
            mark=f"{MARK} {__version__}",
        )
        write_page(folder / "report.html", html.encode())
    return folder / "report.html"
