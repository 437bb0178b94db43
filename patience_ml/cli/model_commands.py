"""The commands of the main job."""

from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from typing import Any

import click

import patience_ml
from patience_ml._types import Record
from patience_ml.cli import options, printing
from patience_ml.cli.printing import between, say, table


@click.command()
@options.trained_games
@click.option("--count", type=options.COUNT, help="Decks.  [default: 300,000, or 40,000 for no-deal]")
@options.group(options.seed, options.jobs, options.scheduler, options.data_dir)
@click.option("--overwrite", is_flag=True, help="Replace a dataset of other settings.")
@click.option("--set-aside", is_flag=True, help="Move a dataset of another seed to GAME.seed-N.")
@options.output
def dataset(game: tuple[str, ...], form: str, **rest: Any) -> None:
    """Shuffle and label decks, as Parquet shards.

    A rerun keeps what is finished, mends what is damaged and adds what is missing.
    """
    from patience_ml._api import common, data

    rows = []
    for chosen in common.games_of(game):
        manifest = data.build_dataset(chosen, progress=True, **rest)
        folder = str(Path(rest["data_dir"]) / chosen.name)
        rows.append({"game": chosen.name, "seed": manifest.seed, "decks": manifest.count, "folder": folder})
    printing.emit(rows, form, table)


@click.command()
@options.group(options.trained_game, options.output)
def features(game: str, form: str) -> None:
    """List the features and their meanings."""
    printing.emit(printing.records(patience_ml.features(game)), form, table)


def _show_candidates(rows: Iterable[Record]) -> None:
    say("Candidates, on the validation decks:")
    table(
        row | {"r2": f"{row['r2']:6.3f}", "rmse": f"{row['rmse']:.3f}", "chosen": row["chosen"] or None} for row in rows
    )


@click.command()
@options.trained_games
@click.option("--count", type=options.COUNT, help="Use the dataset's first decks.  [default: up to 1,000,000]")
@click.option("--model", multiple=True, help="mean, ridge or boosting.  [default: compare all]")
@click.option("--normalisation", multiple=True, help="linear or log-uniform.  [default: compare both]")
@click.option("--shuffle-labels", is_flag=True, help="A control: these models should learn nothing.")
@click.option(
    "--pipelines/--no-pipelines", default=True, help="Also save the scikit-learn objects.  [default: pipelines]"
)
@options.data_dir
@click.option("--models-dir", default="models", show_default=True, metavar="FOLDER")
@options.output
def train(form: str, **rest: Any) -> None:
    """Train models and clusters on a dataset."""
    printing.emit(printing.records(patience_ml.train(progress=True, **rest)), form, _show_candidates)


def _show_metrics(rows: Iterable[Record]) -> None:
    for (game, models, decks), some in groupby(rows, lambda row: (row["game"], row["models"], row["decks"])):
        group = list(some)
        say(f"{game}: models {models}, on {decks:,} unseen decks, with 95% intervals")
        table(
            {
                "target": row["target"] if row["predictor"] != "baseline" else "  baseline",
                "R²": between(row, "r2"),
                "MAE": between(row, "mae", 2),
                "RMSE": between(row, "rmse", 2),
                "80% holds": row["coverage"] and f"{row['coverage']:.1%}",
            }
            for row in group
            if row["r2"] is not None
        )
        for row in group:
            if row["auc"] is not None:
                scores = f"AUC {between(row, 'auc')}, Brier score {between(row, 'brier')}"
                say(f"{row['target']}, {row['predictor']}: {scores}")
            if row["ceiling"] is not None:
                say(
                    f"{row['target']} is the {row['predictor']} against single random games. "
                    f"Only luck takes a model past an R² of {row['ceiling']} there, as the rest is the player's coin."
                )
        say()


@click.command()
@options.trained_games
@click.option("--seed", type=int, help="Test on fresh decks of this seed, and not on the dataset.")
@click.option("--count", type=options.COUNT, help="How many fresh decks (20,000), or of the dataset's first decks.")
@options.group(options.data_dir, options.models_dir, options.reports_dir, options.output)
def evaluate(form: str, **rest: Any) -> None:
    """Judge the models, and write report.html."""
    printing.emit(printing.records(patience_ml.evaluate(progress=True, **rest)), form, _show_metrics)


@click.command()
@options.trained_game
@click.option("--k", type=int, help="Fit this many clusters anew. The stored ones stay as they are.")
@click.option("--evidence", is_flag=True, help="Show how the features and k were chosen.")
@click.option("--figure", metavar="FILE", help="[default: reports/GAME/clusters-K.png]")
@options.group(options.data_dir, options.models_dir, options.output)
def clusters(form: str, evidence: bool, figure: str | None, **rest: Any) -> None:
    """Describe the clusters of decks."""
    default = Path("reports", rest["game"], f"clusters-{rest['k'] or 'stored'}.png")
    found = patience_ml.clusters(figure=figure or default, **rest)

    def show(rows: Iterable[Record]) -> None:
        say(found.attrs["verdict"])
        for row in rows:
            say()
            say(
                f"Cluster {row['cluster']}: {row['size']:,} decks ({row['share']:.0%}), "
                f"mean {row['outcome']} {row['mean']:.1f} (SD {row['sd']:.1f})"
            )
            for line in (*row["description"], f"typical: {row['typical_deck']}"):
                say(line, indent=2)

    printing.emit(found.attrs["evidence"] if evidence else printing.records(found), form, table if evidence else show)


COMMANDS = [dataset, features, train, evaluate, clusters]
