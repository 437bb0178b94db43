"""The command that exports a model."""

from typing import Any

import click

import patience_ml
from patience_ml.cli import options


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
