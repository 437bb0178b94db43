"""A ranking as a table of words, which the terminal and the page both show."""

import math
from typing import NamedTuple

from patience_ml._types import Json
from patience_ml.games.catalogue import title_of
from patience_ml.games.game import Game
from patience_ml.games.subject import Target, target_words
from patience_ml.report.record import BASELINE, EXTRA, Ranking


class Table(NamedTuple):
    heading: str
    rows: list[dict[str, str | None]]


def is_known(figure: float | None) -> bool:
    return figure is not None and not math.isnan(figure)


def r2_words(row: Json) -> str | None:
    """Rounding must not turn a near miss into 1."""
    if not is_known(row["r2"]):
        return None
    return f"{min(round(row['r2'], 3) + 0, 0.999) if row['mae'] else 1:.3f}"


def _name(row: Json) -> str:
    notes = {BASELINE: f" ({row['baseline']})".replace("always ", ""), EXTRA: " (extra)"}
    return f"{row['model']}{notes.get(row['predictor'], '')}"


def _cells(target: Target, row: Json) -> dict[str, str | None]:
    figures: dict[str, str | None]
    if target.is_chance:
        figures = {"Brier score": f"{row['brier']:.3f}", "AUC": f"{row['auc']:.3f}"}
    else:
        figures = {"mean miss": f"{row['mae']:.3f}", "R²": r2_words(row)}
    name = "brier_difference" if target.is_chance else "mae_difference"
    difference = None
    if row["verdict"]:
        difference = f"{row[name]:+.3f} ({row[f'{name}_low']:+.3f} to {row[f'{name}_high']:+.3f})"
    against = {"minus features' miss (95%)": difference, "verdict": row["verdict"]}
    return {"rank": str(row["rank"]), "model": _name(row), **figures, **against}


def tables(game: Game, ranking: Ranking) -> list[Table]:
    """Return the table of the ranking's target, and then those of any models that were trained for others alone."""
    found = []
    listed: set[str] = set()
    for target in sorted(game.subject.targets, key=lambda target: target.name != ranking["target"]):
        rows = [row for row in ranking["rows"] if row["target"] == target.name]
        if unlisted := {row["model"] for row in rows} - listed:
            listed |= unlisted
            tested = f"{target_words(target.name)} ({target.meaning}), on {ranking['decks']:,} {ranking['origin']}"
            found.append(Table(f"{title_of(game)}: {tested}", [_cells(target, row) for row in rows]))
    return found
