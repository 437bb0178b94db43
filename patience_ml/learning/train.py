"""The verb that trains. `_train_model` is the whole line, from decks to the store, for every kind of model."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from patience_ml._errors import ModelError, SettingError, count_of, one_of, one_or_more, path_of, whole_number
from patience_ml._files import check_writable, sole_writer
from patience_ml._progress import log
from patience_ml._types import Json, Progress, Row, frame
from patience_ml._version import __version__
from patience_ml._workers import Workers, each_game, fitting_workers
from patience_ml.games.catalogue import games_of, heading
from patience_ml.games.game import Game
from patience_ml.learning import store
from patience_ml.learning.calibration import calibrate
from patience_ml.learning.card import CONTROL, FEATURES, OURS, OWN, RULES, ModelCard
from patience_ml.learning.job import MOST_DECKS, Job, Options, School
from patience_ml.learning.kinds import KINDS, Kind, kinds_of
from patience_ml.learning.model import Model, Trained
from patience_ml.learning.own import source
from patience_ml.learning.unusual import fit_usual
from patience_ml.report.record import BASELINE
from patience_ml.scaling import NORMALISATIONS

if TYPE_CHECKING:
    import pandas as pd

    from patience_ml.learning.own.estimator import Own


def _train_model(kind: Kind, job: Job, folder: Path, on: Workers, progress: Progress) -> tuple[Model, ModelCard]:
    with sole_writer(folder, ModelError):
        trained = kind.fit(job, on, progress)  # decks -> features -> normalise -> regressor, or a reference's own way.
        card = on.run(calibrated, job.game, kind, trained)
        store.save(folder, card, trained.files)
        if trained.checkpoint:
            trained.checkpoint.unlink(missing_ok=True)
    return trained.model, card


def calibrated(game: Game, kind: Kind, trained: Trained) -> ModelCard:
    """Calibrate a fitted model of any kind, and return its card."""
    card: Json = {
        "kind": kind.name,
        "game": game.name,
        "rules": game.settings,
        "features": [],
        "graphs": [],
        "pipelines": {},
        "clusters": None,
        "calibrations": calibrate(trained.model, trained.held_out),
        "usual": fit_usual(trained.usual),
        **trained.card,
    }
    versions = {"patience-ml": __version__} | {name: version(name) for name in kind.libraries}
    return cast(ModelCard, card | {"versions": versions | trained.card.get("versions", {})})


class _Wanted(NamedTuple):
    """A model that is asked for."""

    name: str
    kind: Kind
    own: Own | None = None


def _ours(name: str) -> _Wanted:
    return _Wanted(name, KINDS[name])


def _trials(job: Job, kind: Kind, card: ModelCard) -> Iterator[Row]:
    for target, selection in card["selections"].items():
        kept = selection["model"], selection["normalisation"]
        for trial in selection["candidates"]:
            yield {
                **heading(job.game),
                "target": target,
                **trial,
                "chosen": (trial["model"], trial["normalisation"]) == kept,
                "method": kind.method(card, trial["model"]),
                "kind": job.name,
            }


def _summary(job: Job, model: Model, card: ModelCard) -> Json:
    return {
        **heading(job.game),
        "model": job.name,
        "folder": str(job.folder),
        "features": len(card["features"]),
        "clusters": card["clusters"] and card["clusters"]["k"],
        "decks": next(iter(card["selections"].values())).get("decks", card["training"]["train"]),
        "rules": model.rules(),
    }


def _jobs(school: School, models: list[_Wanted], models_dir: Path) -> Iterator[tuple[Kind, Job, Path]]:
    for name, kind, own in models:
        folder = store.folder_of(models_dir, school.game, name)
        yield kind, Job(name, school, folder, own), folder


def _train_game(
    game: Game, models: list[_Wanted], options: Options, models_dir: Path, jobs: int | None, progress: Progress
) -> list[tuple[list[Row], Json]]:
    """Return how each model's candidates did, and a summary of it."""
    results = []
    with fitting_workers(jobs) as on:
        for done, (kind, job, folder) in enumerate(_jobs(School(game, options), models, models_dir)):
            progress(f"Training {game.name}", done, len(models))
            model, card = _train_model(kind, job, folder, on, progress)
            if job.own:  # The user's code may stop the run before its summary.
                log.info(f"Stored {folder}.")
            results.append((list(_trials(job, kind, card)), _summary(job, model, card)))
    return results


def _own_model(name: object, estimator: Any, sources: dict[str, str]) -> _Wanted:
    from patience_ml.learning.own.estimator import Own
    from patience_ml.learning.regression import REGRESSORS

    name = store.checked_name(name)
    if name in (*OURS, *REGRESSORS, CONTROL, BASELINE):
        raise SettingError(f"{name!r} is the name of one of our models: give yours another, such as my_{name}")
    return _Wanted(name, KINDS[OWN], Own(name, estimator, sources))


def _from_file(path: Path) -> _Wanted:
    code = source.run_file(path)
    if not hasattr(code.module, "model"):
        raise SettingError(f"{path} defines no `model`: give that name to a scikit-learn estimator in it")
    return _own_model(path.stem, code.module.model, code.checksums)


def _named(model: object) -> tuple[list[_Wanted], list[str]]:
    """Return the models that `model` asks for, and the regressors that it narrows the features model to."""
    wanted = []
    regressors = []
    is_one = isinstance(model, Mapping | Path) or hasattr(model, "fit")
    for one in [model] if is_one else one_or_more("model", model):
        if hasattr(one, "fit"):
            raise SettingError("an estimator needs a name to be stored under, as in model={'forest': estimator}")
        if isinstance(one, Mapping):
            wanted += [_own_model(name, estimator, {}) for name, estimator in one.items()]
        elif source.is_file(one):
            wanted.append(_from_file(Path(str(one))))
        elif one in OURS:
            wanted.append(_ours(str(one)))
        else:
            from patience_ml.learning.regression import REGRESSORS

            regressors.append(one_of("model", one, [*OURS, *REGRESSORS, "FILE.py"]))
    if _ours(FEATURES) in wanted:
        regressors = []
    elif regressors:
        wanted.append(_ours(FEATURES))
    names = [one.name for one in wanted if one.own]
    if len(set(names)) < len(names):
        raise SettingError(f"two models have the name {max(names, key=names.count)!r}")
    return list({one.name: one for one in wanted}.values()), regressors


def _models_of(game: Game, named: list[_Wanted], options: Options) -> list[_Wanted]:
    """Return the models to train for a game. A user's is passed over if the game lacks the target that is wanted."""
    has_rules = KINDS[RULES] in kinds_of(game) and not options.shuffle_labels
    models = named or [_ours(name) for name in ([FEATURES, RULES] if has_rules else [FEATURES])]
    for wanted in models:
        kinds_of(game, wanted.kind.name)
    if options.shuffle_labels:
        if len(models) > 1:
            raise SettingError(f"--shuffle-labels stores one model, named {CONTROL}: give only one --model")
        models = [models[0]._replace(name=CONTROL)]
    has_target = options.target in (None, *(target.name for target in game.subject.targets))
    return [wanted for wanted in models if has_target or not wanted.own]


def _refuse_unused(kinds: set[Kind], **options: object) -> None:
    for option, value in options.items():
        if value is not None and not any(option in kind.options for kind in kinds):
            takers = " or ".join(name for name in OURS if option in KINDS[name].options) or "FILE.py"
            raise SettingError(f"--{option.replace('_', '-')} is for --model {takers}")


def train(
    game: str | Sequence[str] | None = None,
    *,
    count: int | None = None,
    model: str | Path | Mapping[str, Any] | Sequence[Any] | None = None,
    target: str | None = None,
    normalisation: str | Sequence[str] | None = None,
    k: int | None = None,
    shuffle_labels: bool = False,
    pipelines: bool = True,
    decks_seen: int | None = None,
    start_from: str | Path | None = None,
    device: str | None = None,
    data_dir: str | Path = "data",
    models_dir: str | Path = "models",
    jobs: int | None = None,
    side_by_side: bool = False,
    progress: bool = False,
    ranks: int | None = None,
    suits: int | None = None,
    pack: str | None = None,
) -> pd.DataFrame:
    """Train and store models, by default for patience and no-deal. Return every candidate's validation score.

    Unless `model` says otherwise, it trains a features model with `k` clusters and, where the game has one, a rules
    model, whose sentences are in `attrs["rules"]`. They take the dataset's first `count` decks. `model` ("mean",
    "ridge" or "boosting") and `normalisation` narrow the features model's candidates.

    `model={"forest": estimator}`, or the path of a file that defines `model`, trains a scikit-learn estimator of
    your own, for every target or for one `target`. If it holds a `DeckFeatures`, that names the game unless you do.

    `model="network"` labels `decks_seen` decks of its own, and resumes if it was stopped. It begins
    from nothing, or `start_from` a folder or "shipped", on a PyTorch `device`.

    `shuffle_labels` stores a model named "control", which should learn nothing. `side_by_side` gives each game
    a process of its own.
    """
    named, regressors = _named(model)
    readers = [reader for wanted in named if wanted.own for reader in wanted.own.readers]
    if readers and not (game or ranks or suits or pack):
        games = [readers[0].chosen_game()]
    else:
        games = games_of(game, ranks=ranks, suits=suits, pack=pack)
    if target is not None:
        one_of("target", target, dict.fromkeys(one.name for chosen in games for one in chosen.subject.targets))
    normalisations = [
        one_of("normalisation", one, NORMALISATIONS) for one in one_or_more("normalisation", normalisation)
    ]
    options = Options(
        data_dir=path_of("data_dir", data_dir),
        count=count_of(count, MOST_DECKS),
        regressors=regressors,
        normalisations=list(dict.fromkeys(normalisations)),
        k=None if k is None else whole_number("k", k, 2, 50),
        target=target,
        shuffle_labels=bool(shuffle_labels),
        pipelines=bool(pipelines),
        decks_seen=None if decks_seen is None else whole_number("decks_seen", decks_seen, 1, 10**12),
        start_from=start_from,
        device=device,
    )
    parent = path_of("models_dir", models_dir)
    plans = [(chosen, models) for chosen in games if (models := _models_of(chosen, named, options))]
    kinds = {wanted.kind for _, models in plans for wanted in models}
    _refuse_unused(kinds, count=count, target=target, normalisation=normalisations or None, k=k)
    _refuse_unused(kinds, decks_seen=decks_seen, start_from=start_from, device=device)
    for chosen, models in plans:
        for kind, job, folder in _jobs(School(chosen, options), models, parent):
            check_writable(folder, store.CARD, ModelError, kind.check(job))
    is_apart = side_by_side and all(kind.can_train_apart for kind in kinds)
    tasks = [(chosen, models, options, parent) for chosen, models in plans]
    trained = [one for some in each_game(_train_game, tasks, jobs, progress, is_apart) for one in some]
    result = frame(row for rows, _ in trained for row in rows)
    summaries = [summary for _, summary in trained]
    result.attrs = {"models": summaries, "rules": [summary for summary in summaries if summary["rules"]]}
    return result
