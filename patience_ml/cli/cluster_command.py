"""The `clusters` command."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

import patience_ml
from patience_ml.cli import options, printing
from patience_ml.cli.printing import Record, columns, say


@click.command()
@options.dataset_game
@click.option("--on", metavar="NAMES", help="Cluster anew: on `walk`, or on features, as NAME,NAME.")
@click.option("--k", type=int, help="Fit this many clusters anew. The stored ones stay as they are.  [with --on: 4]")
@click.option("--evidence", is_flag=True, help="Show how the features and k were chosen.")
@click.option("--figure", metavar="FILE", help="[default: in reports/GAME]")
@options.group(options.data_dir, options.models_dir, options.output)
def clusters(form: str, evidence: bool, figure: str | None, **rest: Any) -> None:
    """Describe the clusters of decks, or of the games played on them."""
    if rest["on"] is None:
        name = f"clusters-{rest['k'] or 'stored'}"
    else:
        name = "-".join(["clusters", *re.findall(r"\w+", rest["on"]), str(rest["k"] or "")])[:100].rstrip("-")
    default = Path("reports", rest["game"], f"{name}.png")
    found = patience_ml.clusters(figure=figure or default, **rest)

    def show(rows: Iterable[Record]) -> None:
        say(found.attrs["verdict"])
        for row in rows:
            say()
            say(
                f"Cluster {row['cluster']}: {row['size']:,} decks ({row['share']:.0%}), "
                f"mean {row['outcome']} {row['mean']:.1f} (SD {row['sd']:.1f})"
            )
            if "walk" in row:
                say("mean score after each deal: " + " ".join(str(round(score)) for score in row["walk"]), indent=2)
            for line in (*row["description"], f"typical: {row['typical_deck']}"):
                say(line, indent=2)

    printing.emit(found.attrs["evidence"] if evidence else printing.records(found), form, columns if evidence else show)
