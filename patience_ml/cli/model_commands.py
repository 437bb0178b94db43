"""The commands of the main job."""

from collections.abc import Iterable
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import click

import patience_ml
from patience_ml.cli import options
from patience_ml.cli.cluster_command import clusters
from patience_ml.cli.deck_commands import answers_of
from patience_ml.cli.printing import Record, between, columns, emit, game_in, records, say
from patience_ml.cli.side_by_side import Results, for_each_game


@click.command()
@options.group(options.decks, options.game, options.which_model)
@click.option("--explain", is_flag=True, help="Mark the cards expected to stay, and give reasons.")
@click.option("--target", help="Work out this target alone, such as score.")
@click.option("--truth/--no-truth", default=True, help="Also give the exact answers.  [default: truth]")
@click.option("--policy", hidden=True)
@options.group(options.output, options.jobs, options.pack, options.other_rules(hidden=True))
def predict(form: str, **rest: Any) -> None:
    """Predict a deck's result, beside the truth.

    FILE holds decks in any usual notation; - is standard input.
    """
    from patience_ml.cli import model_views
    from patience_ml.learning.predict import predicted_decks

    game, _, rows = answers_of(predicted_decks, form, _beside=form == "table", **rest)
    emit(rows, form, partial(model_views.show, game, explain=rest["explain"], only=rest["target"]))


def _make_datasets(game: tuple[str, ...], **rest: Any) -> Results:
    from patience_ml.datasets import Dataset, with_datasets
    from patience_ml.games.catalogue import games_of, heading

    pack = {name: rest.pop(name) for name in ("ranks", "suits", "pack")}
    rows: list[Record] = []
    for chosen in with_datasets(games_of(game, **pack)):
        patience_ml.dataset(chosen.name, load=False, **rest, **pack)
        made = Dataset.open(chosen, Path(rest["data_dir"]))
        rows.append({**heading(chosen), "seed": rest["seed"], "decks": made.manifest.count, "folder": str(made.folder)})
    return rows, []


def _train(**rest: Any) -> Results:
    found = patience_ml.train(**rest)
    return records(found), found.attrs["rules"]


def _evaluate(**rest: Any) -> Results:
    found = patience_ml.evaluate(**rest)
    return records(found), found.attrs["beside"]


@click.command()
@options.games
@click.option("--count", type=options.COUNT, help="Decks.  [default: 60,000, or 20,000 for no-deal]")
@options.group(options.seed, options.jobs, options.scheduler, options.data_dir)
@click.option("--overwrite", is_flag=True, help="Replace a dataset of other settings.")
@click.option("--set-aside", is_flag=True, help="Move a dataset of another seed to GAME.seed-N.")
@options.group(options.output, options.pack)
def dataset(form: str, **rest: Any) -> None:
    """Shuffle and label decks, as Parquet shards.

    A rerun keeps what is finished, mends what is damaged and adds what is missing.
    """
    rows, _ = for_each_game(_make_datasets, rest, apart=rest["scheduler"] is None)
    emit(rows, form, columns)


@click.command()
@options.group(options.dataset_game, options.output, options.pack)
def features(form: str, **rest: Any) -> None:
    """List the features and their meanings."""
    emit(records(patience_ml.features(**rest)), form, columns)


def _show_candidates(rows: Iterable[Record]) -> None:
    from patience_ml.learning.words import candidates_shown

    say("Candidates, on the validation decks:")
    columns(
        {
            "game": row["game"],
            "kind": row["kind"],
            "target": row["target"],
            "model": row["method"],
            "normalisation": row["normalisation"],
            "rmse": f"{row['rmse']:.3f}",
            "r2": None if row["r2"] is None else f"{row['r2']:6.3f}",
            "chosen": row["chosen"] or None,
        }
        for row in candidates_shown(rows)
    )


@click.command()
@options.games
@click.option("--count", type=options.COUNT, help="Use the dataset's first decks.  [default: up to 1,000,000]")
@click.option(
    "--model",
    multiple=True,
    help="features, rules or network; or, to narrow features, mean, ridge or boosting.  [default: features and rules]",
)
@click.option("--normalisation", multiple=True, help="linear or log-uniform.  [default: compare both]")
@click.option("--shuffle-labels", is_flag=True, help="A control: these models should learn nothing.")
@click.option(
    "--pipelines/--no-pipelines", default=True, help="Also save the scikit-learn objects.  [default: pipelines]"
)
@click.option(
    "--decks-seen", type=options.COUNT, help="Network: decks to learn from.  [default: some 10 minutes' worth]"
)
@click.option("--start-from", metavar="FOLDER", help="Network: go on from the one in this folder, or from `shipped`.")
@click.option("--device", help="Network: cpu, cuda or another PyTorch device.  [default: a GPU if there is one]")
@options.group(options.jobs, options.data_dir)
@click.option("--models-dir", default="models", show_default=True, metavar="FOLDER")
@options.group(options.output, options.pack)
def train(form: str, **rest: Any) -> None:
    """Train features models, clusters and rules models on a dataset, or a network.

    A network labels its own decks, and the same command resumes it after a stop.
    """
    records, rules = for_each_game(_train, rest, apart="network" not in rest["model"])  # One network fills every core.

    def show(rows: Iterable[Record]) -> None:
        _show_candidates(rows)
        for learned in rules:
            say()
            say(f"The rules learned by watching {game_in(learned)}:")
            for sentence in learned["rules"]:
                say(sentence, indent=2, hanging=2)

    emit(records, form, show)


def _percent(share: float | None) -> str | None:
    return None if share is None else f"{share:.1%}"


def _show_model(rows: list[Record]) -> None:
    kind, models, decks = (rows[0][name] for name in ("model", "models", "decks"))
    say(f"{game_in(rows[0])}, {kind} ({models}), on {decks:,} unseen decks, with 95% intervals")
    for method, some in groupby((row for row in rows if row["predictor"] == "model"), lambda row: row["method"]):
        say(f"{', '.join(row['target'] for row in some)}: {method}", indent=2)
    columns(
        {
            "target": f"  baseline: {row['baseline']}" if row["baseline"] else row["target"],
            "R²": between(row, "r2"),
            "MAE": between(row, "mae", 2),
            "exact": _percent(row["exact"]),
            "80% holds": _percent(row["coverage"]),
        }
        for row in rows
        if row["mae"] is not None
    )
    for text, some in groupby((row for row in rows if row["proof"]), lambda row: row["proof_text"]):
        say(f"{', '.join(row['target'] for row in some)}: {text}")
    for row in rows:
        if row["decks"] < decks and row["predictor"] == "model":
            say(f"{row['target']} takes a search, and was judged on the first {row['decks']:,} (--count sets this).")
        if row["auc"] is not None:
            say(f"{row['target']}, {row['predictor']}: AUC {between(row, 'auc')}, Brier score {between(row, 'brier')}")
        if row["undecided"] and row["predictor"] == "model":
            say(
                f"The solver left {row['target']} undecided on {row['undecided']:.1%} of the decks, which are left out."
            )
        if row["ceiling"] is not None:
            say(
                f"{row['target']} is the {row['predictor']} against single random games. Only luck takes a model past "
                f"an R² of {between(row, 'ceiling')} there, as the rest is the player's random choices."
            )
    say()


@click.command()
@options.games
@click.option("--seed", type=int, help="Test on fresh decks of this seed, and not on the dataset.")
@click.option(
    "--count", type=options.COUNT, help="How many fresh decks (20,000; aces-up-app: 500), or of the dataset's first."
)
@click.option("--target", help="Print this target alone.")
@options.group(options.which_model, options.data_dir, options.reports_dir, options.output, options.jobs, options.pack)
def evaluate(form: str, **rest: Any) -> None:
    """Judge the models, and write report.html."""
    records, beside = for_each_game(_evaluate, rest, apart=rest["target"] is None)  # A target chooses among the games.

    def show(rows: Iterable[Record]) -> None:
        games = [row["game"] for row in records]
        answering = [row for row in rows if row["predictor"] != "beside"]
        everyone = sorted([*answering, *beside], key=lambda row: games.index(row["game"]))
        for _, some in groupby(everyone, lambda row: (row["game"], row["model"])):
            _show_model(list(some))

    emit(records, form, show)


@click.command()
@click.option("--game", default="patience", show_default=True, help="patience, aces-up or aces-up-app.")
@click.option("--out", metavar="FILE", help="[default: GAME.onnx]")
@click.option("--model", default="network", show_default=True, help="The kind of model.")
@options.group(options.shipped, options.models_dir)
def export(**arguments: Any) -> None:
    """Write a network as one ONNX file, for your own app.

    The file needs nothing of this package. Only an earlier export is ever replaced.
    """
    patience_ml.export(**arguments)


COMMANDS = [predict, dataset, features, train, evaluate, clusters, export]
