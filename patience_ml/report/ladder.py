"""The ladder: the baseline, our models and a user's own on one chart, the best at the top."""

from collections.abc import Mapping, Sequence
from textwrap import shorten, wrap
from typing import Any, NamedTuple

from matplotlib.axes import Axes

from patience_ml.learning.evaluation.metrics import Measure
from patience_ml.learning.words import target_words
from patience_ml.report.style import BLUE, GREY, INK, ORANGE, QUIET, count_words, dress, literal
from patience_ml.report.summary import BASELINE, BESIDE, EXTRA, MODEL


class Scale(NamedTuple):
    words: str
    higher_is_better: bool
    digits: int = 3


SCALES = {
    "r2": Scale("R²: the share of the variance that is predicted", True),
    "mae": Scale("mean miss, in cards", False, 2),
    "rmse": Scale("root mean squared miss, in cards", False, 2),
    "exact": Scale("share of decks that round to the truth", True),
    "auc": Scale("AUC: 0.5 is guessing, 1 is perfect", True),
    "brier": Scale("Brier score: 0 is perfect", False),
}
_COLOURS = {BASELINE: GREY, MODEL: BLUE, BESIDE: BLUE, EXTRA: ORANGE}


class Rung(NamedTuple):
    name: str
    note: str
    colour: str
    measure: Measure


def rungs_of(rows: Sequence[Mapping[str, Any]], metric: str) -> list[Rung]:
    """Return the rungs, the worst first, among the summary rows of one game and target."""
    rungs = []
    for row in (row for row in rows if row["predictor"] in _COLOURS):
        is_baseline = row["predictor"] == BASELINE
        note = shorten(row["method"], 60, placeholder=" ...")
        if not is_baseline:
            note += f"\nlearned from {count_words(row['training_decks'])} decks"
        if row["decks"] != rows[0]["decks"]:
            note += f", tested on {row['decks']:,}"
        measure = Measure(row[metric], row[f"{metric}_low"], row[f"{metric}_high"])
        rungs.append(Rung(BASELINE if is_baseline else row["model"], note, _COLOURS[row["predictor"]], measure))
    return sorted(rungs, key=lambda rung: rung.measure.value, reverse=not SCALES[metric].higher_is_better)


def height_of(rungs: Sequence[Rung]) -> float:
    """Return the inches that a ladder needs."""
    return 1.1 + 0.72 * len(rungs)


def draw_ladder(axes: Axes, game: str, target: str, metric: str, decks: int, rungs: Sequence[Rung]) -> Axes:
    scale = SCALES[metric]
    dress(axes, f"{game}: {target_words(target)} on {decks:,} unseen decks", f"{scale.words}\n(lines: 95% intervals)")
    left = min(0, *(rung.measure.low for rung in rungs))
    right = max(0.01, *(rung.measure.high for rung in rungs))
    beside = {"textcoords": "offset points", "annotation_clip": False}
    for step, rung in enumerate(rungs):
        value, low, high = rung.measure
        axes.barh(step, value, 0.26, color=rung.colour, alpha=0.75)
        axes.plot([low, high], [step, step], "|-", color=INK, linewidth=1.2, markersize=6)
        shown = f"{round(value, scale.digits) + 0:.{scale.digits}f}"  # Adding 0 turns -0 into 0.
        axes.annotate(shown, (max(high, 0), step), (5, 0), va="center", fontsize=9, color=INK, **beside)  # type: ignore[arg-type]
        axes.annotate(literal(rung.note), (left, step + 0.13), (4, 2), va="bottom", fontsize=8, color=QUIET, **beside)  # type: ignore[arg-type]
    names = ["\n".join(wrap(rung.name, 14, max_lines=3, placeholder="...")) for rung in rungs]
    axes.set_yticks(range(len(rungs)), [literal(name) for name in names], fontsize=10)
    axes.tick_params(axis="y", length=0)
    axes.set(xlim=(left, right + 0.14 * (right - left)), ylim=(-0.35, len(rungs) - 0.3))
    return axes
