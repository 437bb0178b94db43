"""The verb that trains. The libraries that it needs are slow to import, so they wait until they are wanted."""

from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pandas as pd

from patience_ml._errors import ModelError, SettingError, count_of, one_of, one_or_more, path_of, whole_number
from patience_ml._files import sole_writer
from patience_ml._libraries import working_together
from patience_ml._progress import shown
from patience_ml._types import Row, frame
from patience_ml._workers import fitting_workers
from patience_ml.games.catalogue import games_of, heading
from patience_ml.games.game import Game
from patience_ml.learning import store
from patience_ml.learning.kinds import FEATURES, KINDS, Kind, Request, kinds_of
from patience_ml.learning.predict import Predictor
from patience_ml.learning.regression import ESTIMATORS
from patience_ml.scaling import NORMALISATIONS


def _some_of(name: str, values: object, choices: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(one_of(name, value, choices) for value in one_or_more(name, values)))


def _refuse_estimators(model: object) -> None:
    given = (
        list(model.values()) if isinstance(model, Mapping) else model if isinstance(model, list | tuple) else [model]
    )
    if any(hasattr(one, "fit") for one in given):
        raise SettingError(
            "train takes the name of one of our models: to fit and score an estimator of your own, "
            "use evaluate(game, extra={'its name': estimator})"
        )


def _kinds_to_train(game: Game, named: list[Kind]) -> list[Kind]:
    if named:
        return [serving for kind in named for serving in kinds_of(game, kind)]
    usual = [kind for kind in reversed(kinds_of(game)) if not kind.extra]
    return usual or kinds_of(game, FEATURES)


def _refuse_unused(kinds: list[Kind], **options: object) -> None:
    for option, value in options.items():
        if value is not None and not any(option in kind.options for kind in kinds):
            takers = " or ".join(kind.name for kind in KINDS.values() if option in kind.options)
            raise SettingError(f"--{option.replace('_', '-')} is for --model {takers}")


def _trainer(kind: Kind) -> Any:
    if not all(map(find_spec, kind.extra)):
        raise ModelError(
            f"training a {kind.title} needs {' and '.join(kind.extra)}, which are the {kind.name} extra: "
            f"in a clone, run `make {kind.name}`, or `pip install '.[{kind.name}]'`"
        )
    with working_together(*kind.libraries):
        return import_module(kind.trainer)


def _candidates(trained: Predictor) -> Iterator[Row]:
    for target, selection in trained.card["selections"].items():
        kept = selection["model"], selection["normalisation"]
        for candidate in selection["candidates"]:
            yield {
                **heading(trained.game),
                "target": target,
                **candidate,
                "chosen": (candidate["model"], candidate["normalisation"]) == kept,
                "method": trained.kind.method(trained.card, candidate["model"]),
                "kind": trained.kind.name,
            }


def train(
    game: str | Sequence[str] | None = None,
    *,
    count: int | None = None,
    model: str | Sequence[str] | None = None,
    normalisation: str | Sequence[str] | None = None,
    shuffle_labels: bool = False,
    pipelines: bool = True,
    decks_seen: int | None = None,
    start_from: str | Path | None = None,
    device: str | None = None,
    data_dir: str | Path = "data",
    models_dir: str | Path = "models",
    jobs: int | None = None,
    progress: bool = False,
    ranks: int | None = None,
    suits: int | None = None,
    pack: str | None = None,
) -> pd.DataFrame:
    """Train and store models, by default for patience and no-deal. Return every candidate's validation score.

    Unless `model` names a kind, it trains a features model and, where the game has one, a rules model,
    whose sentences are in `attrs["rules"]`. They take the dataset's first `count` decks. `model` ("mean",
    "ridge" or "boosting") and `normalisation` narrow a features model's candidates. For an estimator of
    your own, see `extra` in `evaluate`.

    `model="network"` labels `decks_seen` decks of its own, and resumes if it was stopped. It begins
    from nothing, or `start_from` a folder or "shipped", on a PyTorch `device`.

    `shuffle_labels` is a control that should learn nothing.
    """
    _refuse_estimators(model)
    games = games_of(game, ranks=ranks, suits=suits, pack=pack)
    models = _some_of("model", model, (*KINDS, *ESTIMATORS))
    named = list(dict.fromkeys(KINDS.get(name, FEATURES) for name in models))
    request = Request(
        data_dir=path_of("data_dir", data_dir),
        shuffle_labels=bool(shuffle_labels),
        pipelines=bool(pipelines),
        count=None if count is None else count_of(count, 0),
        estimators=() if FEATURES.name in models else tuple(name for name in models if name in ESTIMATORS),
        normalisations=_some_of("normalisation", normalisation, NORMALISATIONS),
        decks_seen=None if decks_seen is None else whole_number("decks_seen", decks_seen, 1, 10**12),
        start_from=start_from,
        device=device,
    )
    wanted = [(chosen, kind) for chosen in games for kind in _kinds_to_train(chosen, named)]
    _refuse_unused(
        [kind for _, kind in wanted],
        count=count,
        normalisation=request.normalisations or None,
        decks_seen=decks_seen,
        start_from=start_from,
        device=device,
    )
    for chosen, kind in wanted:
        _trainer(kind).check(chosen, request)
    rows: list[Row] = []
    rules = []
    for chosen, kind in wanted:
        folder = store.folder_of(path_of("models_dir", models_dir), chosen, kind)
        with sole_writer(folder, ModelError), fitting_workers(jobs) as on, shown(progress) as update:
            _trainer(kind).train(chosen, folder, request, on, update)
            trained = Predictor(chosen, store.open_folder(chosen, folder, kind))
        rows += _candidates(trained)
        if sentences := trained.model.rules():
            rules.append({**heading(chosen), "rules": sentences})
    result = frame(rows)
    result.attrs = {"rules": rules}
    return result
