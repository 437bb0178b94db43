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

_MEASURES = (
    "Silhouette: near 1 if the clusters stand apart, and below 0.5 if they are slices of one cloud.",
    "Stability: 1 if every random start finds the same clusters.",
    "Variance between: the share of the result's variance that knowing the cluster explains.",
)


def _show_clusters(attrs: Record, rows: Iterable[Record]) -> None:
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
    say(f"{attrs['direction']} {attrs['about']}")
    say(attrs["verdict"])
    say("--format json adds each cluster's figures and a typical deck.")


def _show_decks(rows: Iterable[Record]) -> None:
    for number, row in enumerate(rows, 1):
        which = f"Deal {row['deal']}" if "deal" in row else f"Deck {cell(row.get('id') or number)}"
        say(f"{which} is in cluster {row['cluster']}: {row['name']}")
        for reason in row["reasons"]:
            say(reason, indent=2)


def _show_evidence(rows: Iterable[Record]) -> None:
    say("The choices that were tried, on the validation decks:")
    columns(rows)
    for line in _MEASURES:
        say(line)


def _usual_figure(given: dict[str, Any]) -> Path | None:
    from patience_ml.games.catalogue import folder_name, game_named
    from patience_ml.report.style import MARK

    game = game_named(given["game"], ranks=given["ranks"], suits=given["suits"], pack=given["pack"])
    if given["on"] is None:
        name = f"clusters-{given['k'] or 'stored'}"
    else:
        name = "-".join(["clusters", *re.findall(r"\w+", given["on"]), str(given["k"] or "")])[:100].rstrip("-")
    path = Path("reports", folder_name(game), f"{name}.png")
    if path.is_symlink() or (path.exists() and MARK.encode() not in path.read_bytes()):
        click.echo(f"{path} is not marked as ours, so nothing is drawn: move it away, or give --figure.", err=True)
        return None
    return path


@click.command()
@options.group(options.dataset_game, options.pack)
@click.option(
    "--on", metavar="NAMES", help="Cluster anew: on features, as NAME,NAME, or on `walk`, the score after each deal."
)
@click.option("--k", type=int, help="Fit this many clusters anew. The stored ones stay as they are.  [with --on: 4]")
@click.option("--evidence", is_flag=True, help="Show how the features and k were chosen.")
@click.option("--figure", metavar="FILE", help="[default: in reports/GAME, unless decks are given]")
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
    usual = None if has_decks else _usual_figure(rest)
    found = patience_ml.clusters(decks=decks, figure=figure or usual, **rest)
    if evidence:
        changed = {name: found[name][0] for name in ("game", "variation") if "variation" in found}
        emit([changed | trial for trial in found.attrs["evidence"]], form, _show_evidence)
    else:
        view = _show_decks if has_decks else partial(_show_clusters, found.attrs)
        emit(records(found), form, view)
