"""The `clusters` command."""

import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import click

import patience_ml
from patience_ml.cli import options
from patience_ml.cli.printing import Record, cell, columns, emit, records, say

_MEASURES = {
    "silhouette": "Silhouette: from 0.7 to 1 if the clusters stand apart, and less if they are slices of one cloud.",
    "stability": "Stability: 1 if every random start finds the same clusters.",
    "variance_between": "Variance between: the share of the variance that the cluster explains. It favours a high k.",
    "baseline": "Baseline: the share that k equal bins of the best single feature explain, on the same decks.",
    "against_kept": "Against kept: how much more of the variance a choice explained than the one that was kept.",
    "inertia": "Inertia: a deck's mean squared distance from its cluster's centre, in normalised units.",
}


def _show_clusters(attrs: Record, records: Iterable[Record]) -> None:
    rows = list(records)
    columns(
        {
            "cluster": row["cluster"],
            "name": row["name"],
            "share": f"{row['share']:4.0%}",
            f"mean {row['outcome'].replace('_', ' ')}": f"{row['mean']:4.1f} {row['standing'] or ''}",
            "after each deal": [round(score) for score in row["walk"]] if "walk" in row else None,
        }
        for row in rows
    )
    say()
    for noun, meaning in attrs["measures"].items():
        say(f"{noun[0].upper()}{noun[1:]}: {meaning}", hanging=2)
    say()
    if "portrait" in rows[0]:
        for row in rows:
            say(f"Cluster {row['cluster']}: {row['portrait'] or 'It holds too few decks to describe.'}", hanging=2)
        say()
    say(f"{attrs['direction']} {attrs['about']}")
    say(attrs["verdict"])
    say("Give a deck to see its cluster. --format json adds each cluster's centre and a typical deck.")


def _show_decks(rows: Iterable[Record]) -> None:
    for number, row in enumerate(rows, 1):
        which = f"Deal {row['deal']}" if "deal" in row else f"Deck {cell(row.get('id') or number)}"
        say(f"{which} is in cluster {row['cluster']}: {row['name']}")
        for reason in row["reasons"]:
            say(reason, indent=2)


def _show_trials(heading: str, rows: Iterable[Record]) -> None:
    say(heading)
    shown = [{name: value for name, value in row.items() if name not in ("game", "variation")} for row in rows]
    for row in shown:
        row |= {name: f"{row[name]:.4f}" for name in _MEASURES if row.get(name) is not None}
    columns(row | {"stored": row.get("stored") or None} for row in shown)
    for name, line in _MEASURES.items():
        if name in shown[0]:
            say(line)


def _show_evidence(verdict: str, records: Iterable[Record]) -> None:
    """The verdict gives the clusters' share of the variance, so here the choices are only compared."""
    from patience_ml.learning.clusters.fitting import merit

    trials: list[Any] = [dict(trial) for trial in records]
    kept = max(trials, key=merit)["variance_between"]
    for trial in trials:
        trial["against_kept"] = trial.pop("variance_between") - kept
    _show_trials("The choices that were tried, on the validation decks:", trials)
    say(verdict)


def _read_k(context: click.Context, parameter: click.Parameter, text: str | None) -> int | range | None:
    if text is None:
        return None
    if not (match := re.fullmatch(r"\s*(\d{1,9})\s*(?:-\s*(\d{1,9})\s*)?", text)):
        raise click.BadParameter(f"{text!r} is not a number, or a range such as 2-10")
    return int(match[1]) if match[2] is None else range(int(match[1]), int(match[2]) + 1)


def _usual_figure(given: dict[str, Any]) -> Path | None:
    from patience_ml.games.catalogue import folder_name, game_named
    from patience_ml.report import MARK

    game = game_named(given["game"] or "patience", ranks=given["ranks"], suits=given["suits"], pack=given["pack"])
    k = given["k"]
    words = re.findall(r"\w+", given["on"] or "")
    words += [f"{k.start}-{k.stop - 1}"] if isinstance(k, range) else [str(k)] if k else []
    path = Path("reports", folder_name(game), f"clusters-{'-'.join(words)[:100] or 'stored'}.png")
    if path.is_symlink() or (path.exists() and MARK.encode() not in path.read_bytes()):
        click.echo(f"{path} is not marked as ours, so nothing is drawn: move it away, or give --figure.", err=True)
        return None
    return path


@click.command()
@options.group(options.game_of_decks, options.pack)
@click.option(
    "--on", metavar="NAMES", help="Cluster anew: on features, as NAME,NAME, or on `walk`, the score after each deal."
)
@click.option(
    "--k", callback=_read_k, metavar="K", help="Fit this many anew, or compare a range: 2-10.  [with --on: 4]"
)
@click.option("--evidence", is_flag=True, help="Show how the features and k were chosen.")
@click.option("--figure", metavar="FILE", help="[default: in reports/GAME, unless decks or --format are given]")
@options.group(options.decks, options.data_dir, options.models_dir, options.output)
def clusters(
    file: str | None, deck: tuple[str, ...], form: str, evidence: bool, figure: str | None, **rest: Any
) -> None:
    """Describe the clusters of decks, or of the games played on them.

    Given decks, say which cluster each is in, and why.
    """
    decks = options.decks_given(file, deck)
    has_decks = any(given is not None for given in (decks, rest["deal"], rest["seed"], rest["count"]))
    if evidence and has_decks:
        raise click.UsageError("give decks or --evidence, not both")
    is_drawn_unasked = figure is None and form == "table" and not has_decks
    found = patience_ml.clusters(decks=decks, figure=_usual_figure(rest) if is_drawn_unasked else figure, **rest)
    if isinstance(rest["k"], range):
        heading = "Each k is fitted anew on the same decks, and measured on the same other decks:"
        emit(records(found), form, partial(_show_trials, heading))
    elif evidence:
        changed = {name: found[name][0] for name in ("game", "variation") if "variation" in found}
        trials = [changed | trial for trial in found.attrs["evidence"]]
        emit(trials, form, partial(_show_evidence, found.attrs["verdict"]))
    else:
        emit(records(found), form, _show_decks if has_decks else partial(_show_clusters, found.attrs))
