"""The verb that exports a model."""

from pathlib import Path

from patience_ml._api.common import game_of, log
from patience_ml._api.predicting import Choice
from patience_ml._errors import ModelError, path_of
from patience_ml.learning.exporting.file import write_export
from patience_ml.learning.kinds import kind_named


def export(
    game: str = "patience",
    out: str | Path | None = None,
    *,
    model: str = "network",
    shipped: bool = False,
    models_dir: str | Path | None = None,
) -> Path:
    """Write a Patience game's network as one ONNX file that needs nothing of this package, and return its path.

    `out` is by default GAME.onnx. The graph takes `decks` and gives the predictions and intervals
    of `predict`. Your own network comes before the shipped one, as there. Only an earlier export is
    ever replaced.
    """
    chosen = game_of(game)
    path = path_of("out", f"{game}.onnx" if out is None else out)
    kind = kind_named(model)
    if kind.cannot_export:
        raise ModelError(f"a {kind.title} cannot stand alone, as {kind.cannot_export}: export the network")
    predictor = Choice(models_dir, model, shipped).predictor(chosen)
    write_export(predictor, path)
    log.info("Wrote %s, from the %s (%s).", path, kind.title, predictor.stored.source)
    return path
