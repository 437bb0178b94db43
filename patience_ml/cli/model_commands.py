"""The commands of the main job."""

from functools import partial
from pathlib import Path
from typing import Any

import click

import patience_ml
from patience_ml.cli import options
from patience_ml.cli.cluster_command import clusters
from patience_ml.cli.deck_commands import answers_of
from patience_ml.cli.printing import Record, columns, emit, records

_verbose = click.option("--verbose", is_flag=True, help="Print the full tables.")


@click.command()
@options.group(options.decks, options.game_of_decks, options.which_model)
@click.option("--explain", is_flag=True, help="Mark the cards expected to stay, and give reasons.")
@click.option("--chances", is_flag=True, help="Give the chance of every score or length.")
@click.option("--target", help="Work out this target alone, such as score.")
@click.option("--truth/--no-truth", default=True, help="Also give the exact answers.  [default: truth]")
@options.group(options.output, options.jobs, options.pack)
def predict(form: str, **rest: Any) -> None:
    """Predict a deck's result, beside the truth.

    FILE holds decks in any usual notation; - is standard input.
    """
    from patience_ml.cli import prediction_view
    from patience_ml.learning.predict import predicted_decks

    game, _, rows = answers_of(predicted_decks, form, _beside=form == "table", **rest)
    view = partial(prediction_view.predictions, game, rest["model"], rest["explain"], rest["chances"], rest["target"])
    emit(rows, form, view)


def _make_dataset(game: Any, rest: dict[str, Any], jobs: int | None, progress: Any) -> Record:
    from patience_ml.datasets import Dataset
    from patience_ml.games.catalogue import heading

    patience_ml.dataset(game.name, load=False, jobs=jobs, progress=progress, **rest)
    made = Dataset.open(game, Path(rest["data_dir"]))
    return {**heading(game), "seed": rest["seed"], "decks": made.manifest.count, "folder": str(made.folder)}


@click.command()
@options.games
@click.option("--count", type=options.COUNT, help="Decks.  [default: 60,000, or 20,000 for no-deal]")
@options.group(options.seed, options.jobs, options.scheduler, options.data_dir)
@click.option("--overwrite", is_flag=True, help="Replace a dataset of other settings.")
@click.option("--set-aside", is_flag=True, help="Move a dataset of another seed to GAME.seed-N.")
@options.group(options.output, options.pack)
def dataset(form: str, game: tuple[str, ...], jobs: int | None, **rest: Any) -> None:
    """Shuffle and label decks, as Parquet shards.

    A rerun keeps what is finished, mends what is damaged and adds what is missing.
    """
    from patience_ml._workers import each_game
    from patience_ml.games.catalogue import games_of

    games = games_of(tuple(dict.fromkeys(game)), ranks=rest["ranks"], suits=rest["suits"], pack=rest["pack"])
    tasks = [(chosen, rest) for chosen in games if chosen.storage]
    emit(each_game(_make_dataset, tasks, jobs, progress=True, is_apart=rest["scheduler"] is None), form, columns)


@click.command()
@options.dataset_game
@click.option("--all", "everything", is_flag=True, help="List even those that our pipeline does not use.")
@click.option("--family", help="List one family's features, with their meanings.")
@options.group(options.output, options.pack)
def features(form: str, everything: bool, family: str | None, **rest: Any) -> None:
    """List the families of features, and the features in use."""
    from patience_ml._errors import one_of
    from patience_ml.cli import model_views
    from patience_ml.games.catalogue import game_named

    found = patience_ml.features(**rest)
    known = game_named(rest.pop("game"), **rest).subject.features
    if family is not None:
        found = found[found["family"] == one_of("family", family, found["family"].unique())]
    emit(records(found), form, partial(model_views.features, known, in_full=everything or family is not None))


@click.command()
@options.games
@click.option("--count", type=options.COUNT, help="Use the dataset's first decks.  [default: up to 1,000,000]")
@click.option(
    "--model",
    multiple=True,
    help="features, rules or network; a FILE.py that defines `model`; or, to narrow features, mean, ridge or "
    "boosting.  [default: features and rules]",
)
@click.option("--target", help="Fit a model of your own for this target alone, such as score.")
@click.option("--normalisation", multiple=True, help="linear or log-uniform.  [default: compare both]")
@click.option("--k", type=int, help="The number of clusters.  [default: the best of 3, 5 and 8]")
@click.option("--shuffle-labels", is_flag=True, help="Store a model named control, which should learn nothing.")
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
@options.group(_verbose, options.output, options.pack)
def train(form: str, verbose: bool, **rest: Any) -> None:
    """Train pipelines, clusters and rules models on a dataset, or a network.

    A network labels its own decks, and the same command resumes it after a stop.
    """
    from patience_ml.cli import model_views

    found = patience_ml.train(side_by_side=True, progress=True, **rest)
    with_rules = verbose or "rules" in rest["model"]
    emit(records(found), form, partial(model_views.training, found.attrs["models"], verbose, with_rules))


@click.command()
@options.games
@click.option("--seed", type=int, help="Test on fresh decks of this seed, and not on the dataset.")
@click.option("--count", type=options.COUNT, help="How many fresh decks, or of the dataset's first.")
@click.option("--target", help="Rank by this target, and print its full table.")
@options.group(options.which_model, options.data_dir, options.reports_dir, options.figures, _verbose, options.output)
@options.group(options.jobs, options.pack)
def evaluate(form: str, verbose: bool, **rest: Any) -> None:
    """Rank the models on unseen decks, and write report.html.

    It ranks every stored model, or those that --model names beside the features model and the baseline.
    """
    from patience_ml.cli import evaluation_view

    found = patience_ml.evaluate(side_by_side=True, progress=True, **rest)
    in_full = verbose or rest["target"] is not None
    emit(records(found), form, partial(evaluation_view.evaluation, found.attrs, in_full))


@click.command()
@click.argument("folder")
def trust(folder: str) -> None:
    """Let a model that was trained elsewhere open.

    FOLDER is one model's, such as models/patience.forest. Opening it runs its code, which can do whatever you can.
    """
    patience_ml.trust(folder)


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


COMMANDS = [predict, dataset, features, train, evaluate, clusters, trust, export]
