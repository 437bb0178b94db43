"""The verb that describes clusters, compares numbers of them, or places decks in them."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from patience_ml._errors import DatasetError, SettingError, one_or_more, path_of, whole_number
from patience_ml._progress import log
from patience_ml._types import Array, Json, Row, frame
from patience_ml._workers import fitting_workers
from patience_ml.datasets import Dataset, LabelledDecks, with_datasets
from patience_ml.games.catalogue import GAMES, describe, game_named, heading, variation
from patience_ml.games.game import Game
from patience_ml.games.subject import Feature
from patience_ml.inputs import Batch, each_deck, game_and_source
from patience_ml.learning.card import FEATURES, Clusters, ModelCard
from patience_ml.learning.choice import Choice
from patience_ml.learning.clusters import fitting, nearest_cluster
from patience_ml.learning.clusters.fitting import WALK, Space
from patience_ml.learning.clusters.views import CLOUD_DECKS, STORED_DECKS, USUAL_K, Clustering, labelled, measured
from patience_ml.learning.store import PACK_RULES
from patience_ml.learning.transformers import OWN_FAMILY, DeckFunction, feature_names, own_columns

_MOST_DECKS = 40_000
_FEWEST_CHECKED = 10
_BATCH = 2000
_FIELDS = ("cluster", "size", "share", "mean", "sd", "description", "typical_deck", "walk", "name", "standing")
_ATTRS = ("verdict", "direction", "about", "measures", "evidence")

On = str | DeckFunction | Mapping[str, DeckFunction] | Sequence[str | DeckFunction | Mapping[str, DeckFunction]]
"""What to cluster on: "walk", or any of the names of features and families, functions, and functions by name."""


def _sorted_out(on: On) -> tuple[list[str], dict[str, DeckFunction]]:
    """Return the names in `on`, and its functions by name."""
    names: list[str] = []
    functions: list[tuple[str, DeckFunction]] = []
    for part in [on] if callable(on) or isinstance(on, Mapping) else one_or_more("on", on):
        if isinstance(part, str):
            names += [name.strip() for name in part.split(",") if name.strip()]
        elif isinstance(part, Mapping):
            functions += part.items()
        elif callable(part):
            name = getattr(part, "__name__", "")
            functions.append((name if name.isidentifier() else f"function_{len(functions) + 1}", part))
        else:
            raise SettingError(f"on takes {WALK!r}, the names of features or functions of a deck, not {part!r:.40}")
    if len(dict(functions)) < len(functions):
        raise SettingError("two functions in on have one name: give each its own, as in on={'kings': count_kings}")
    if not names and not functions:
        raise SettingError(f"on names nothing: give {WALK}, or features from `patience-ml features`")
    if WALK in names and len(names) + len(functions) > 1:
        raise SettingError("the walk is clustered by itself, as it is known only after play: give it or features")
    return names, dict(functions)


def _space(game: Game, on: On) -> Space:
    wanted, functions = _sorted_out(on)
    if WALK in wanted:
        return fitting.walk_space(game)
    ours = fitting.features_space(game, feature_names(game, wanted))
    if not functions:
        return ours
    # Only a deck shows how many numbers each function gives.
    names = list(own_columns(game, functions, game.pack.shuffles(0, 0, 1), taken=game.subject.features.names))

    def values(decks: LabelledDecks) -> Array:
        columns = own_columns(game, functions, decks.decks(game.pack))
        if list(columns) != names:
            raise SettingError("a feature must return as many numbers for every deck")
        for name, column in columns.items():
            if (bad := ~np.isfinite(column)).any():
                deck = decks.texts[int(bad.argmax())]
                raise SettingError(f"clusters need finite numbers, and {name!r} gave {column[bad][0]} for {deck}")
        return np.column_stack([ours.values(decks), *columns.values()])

    return Space([*ours.columns, *(Feature(name, OWN_FAMILY, name, "", is_count=False) for name in names)], values)


def _fresh(game: Game, start: int, count: int, seed: int = 0) -> LabelledDecks:
    return labelled(game, game.pack.shuffles(seed, start, count))


def _fitting_and_checking(game: Game, data_dir: str | Path | None) -> tuple[LabelledDecks, LabelledDecks, str]:
    """Return both sets of decks, and words for the first."""
    folder = None if data_dir is None else path_of("data_dir", data_dir)
    if folder is None or not Dataset.exists(game, folder):
        checked = game.storage.shard_size // 2
        return _fresh(game, checked, min(5 * checked, fitting.MOST_DECKS)), _fresh(game, 0, checked), "fresh shuffles"
    dataset = Dataset.open(game, folder)
    checking = dataset.split("validation", _MOST_DECKS).head(fitting.MOST_DECKS)
    if len(checking) < _FEWEST_CHECKED:
        raise DatasetError(f"the dataset of {describe(game)} in {folder} is too small to cluster")
    return dataset.split("train", _MOST_DECKS), checking, f"of the training decks in {dataset.folder}"


def _lender(game: Game) -> Game:
    """Return the game whose clusters serve this one: itself, or one that its default policy plays alike."""
    if changed := variation(game).keys() - PACK_RULES:
        raise SettingError(f"clusters are of the plain rules, with any pack: leave out {min(changed)}")
    [lender] = with_datasets([game_named(GAMES[game.name].plays_like or game.name, **variation(game))])
    return lender


def _features_card(game: Game, models_dir: str | Path | None) -> ModelCard:
    return Choice(models_dir).find(game, FEATURES).card


def _stored(game: Game, card: ModelCard) -> tuple[Space, Clusters]:
    stored = card["clusters"]
    assert stored is not None
    return fitting.features_space(game, stored["features"], stored["normalisation"]), stored


def _on_unseen_decks(game: Game, models_dir: str | Path | None) -> Clustering:
    """Measure the stored clusters anew, since their baseline must be measured on the same decks."""
    card = _features_card(game, models_dir)
    space, stored = _stored(game, card)
    trained_on = card["training"]["seed"]
    decks = _fresh(game, 0, max(CLOUD_DECKS, game.storage.shard_size // 2), seed=1 if trained_on == 0 else 0)
    return Clustering(game, space, measured(game.subject, stored, decks), STORED_DECKS, decks)


def _anew(game: Game, space: Space, ks: Sequence[int], data_dir: str | Path | None) -> list[Clustering]:
    """Fit on the dataset in `data_dir` if there is one, and otherwise on fresh shuffles."""
    train, check, origin = _fitting_and_checking(game, data_dir)
    with fitting_workers(1) as worker:
        return [
            Clustering(game, space, worker.run(fitting.fit, game, space, train, check, k), origin, check) for k in ks
        ]


def _checked(k: object) -> int:
    return whole_number("k", k, 2, 50)


def clustering(
    game: Game,
    on: On | None = None,
    k: int | None = None,
    *,
    data_dir: str | Path | None = None,
    models_dir: str | Path | None = None,
) -> Clustering:
    """Return the features model's clusters, or fit new ones: `k` of them, `on` the walk or on features."""
    game = _lender(game)
    if on is None and k is None:
        return _on_unseen_decks(game, models_dir)
    ks = [USUAL_K if k is None else _checked(k)]
    space = _stored(game, _features_card(game, models_dir))[0] if on is None else _space(game, on)
    return _anew(game, space, ks, data_dir)[0]


def comparison(
    game: Game, on: On | None, ks: Sequence[int], data_dir: str | Path, models_dir: str | Path | None
) -> list[Json]:
    """Fit each number of clusters on the same decks, and measure them all on the same others."""
    game = _lender(game)
    ks = sorted({_checked(k) for k in ks})
    if not ks:
        raise SettingError("k is an empty range: give the smaller number first, as in 2-10")
    space, stored = _stored(game, _features_card(game, models_dir)) if on is None else (_space(game, on), None)
    rows = []
    for found in _anew(game, space, ks, data_dir):
        [trial] = found.fitted["evidence"]
        inertia = float(nearest_cluster(space.values(found.shown), found.fitted)[1].mean())
        is_stored = stored is not None and stored["k"] == trial["k"]
        baseline = {"best_feature": found.baseline["feature"], "baseline": found.baseline["variance_between"]}
        rows.append({**heading(game), **trial, **baseline, "inertia": inertia, "stored": is_stored})
    return rows


def _records(found: Clustering) -> Iterator[Row]:
    for cluster in found.view["clusters"]:
        known: Row = cluster
        record = {**heading(found.game), "outcome": found.view["outcome"], **{name: known[name] for name in _FIELDS}}
        if found.game.subject.features.portrait:
            record["portrait"] = cluster["portrait"]
        if not found.space.is_walk:
            del record["walk"]
            record |= {
                f"centre_{name}": value for name, value in zip(found.space.names, cluster["centre"], strict=True)
            }
        yield record


def _placed(found: Clustering, batch: Batch) -> Iterator[Row]:
    for cluster, reasons in found.place(batch.decks):
        yield {"cluster": cluster["cluster"], "name": cluster["name"], "reasons": reasons}


def clusters(
    game: str | None = None,
    *,
    on: On | None = None,
    k: int | range | list[int] | None = None,
    decks: Any = None,
    figure: str | Path | None = None,
    data_dir: str | Path = "data",
    models_dir: str | Path | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Describe the models' clusters, or fit `k` new ones for this call alone, and draw them to `figure`.

    `on` is what to cluster by: the names of features or families, your own functions of a deck (alone,
    in the list or in a dict by name), or "walk" for kinds of game, by the score after each deal.
    Either way `k` is 4 unless you say. Given a range as `k`, each row instead compares one number of clusters.

    Each row is a cluster, with its `name` and its centre; `standing` marks the best and the worst. In No-Deal,
    `portrait` is a sentence about its cards. Given `decks`, each row is instead one of them, with its `cluster`,
    that cluster's `name`, and the `reasons`.
    `game`, `decks` and `options`, such as `ranks`, `suits` and `pack`, are those of `read_decks`.

    `attrs["verdict"]` says what the clusters are worth beside a baseline, `attrs["direction"]` which way is good,
    `attrs["about"]` whose results and which decks they show, `attrs["measures"]` what the names' words
    mean, and `attrs["evidence"]` how they were chosen.
    """
    chosen, source = game_and_source(game, decks, **options)
    lender = _lender(chosen)
    if lender.name != chosen.name:
        log.info(f"These are the clusters of {lender.name}: the {lender.policy_name(None)} policy plays both alike.")
    if figure is not None:
        from patience_ml.report import cluster_figures, style  # Only drawing should wait for matplotlib.

    if isinstance(k, range | list | tuple):
        if source.is_given:
            raise SettingError("give decks or a range of k, not both")
        rows = comparison(chosen, on, k, data_dir, models_dir)
        if figure is not None:
            log.info(
                "Wrote %s.", style.save(cluster_figures.comparison_figure(lender, rows), path_of("figure", figure))
            )
        return frame(rows)

    batches = list(source.batches(chosen, _BATCH)) if source.is_given else []  # A bad deck fails before the fit.
    found = clustering(chosen, on, k, data_dir=data_dir, models_dir=models_dir)
    view: Json = dict(found.view)
    if figure is not None:
        marked = found.points(labelled(lender, batches[0].decks)) if batches else []
        drawn = cluster_figures.clusters_figure(lender, view, marked)
        log.info("Wrote %s.", style.save(drawn, path_of("figure", figure)))
    if batches:
        result = source.frame(each_deck(chosen, lambda batch: _placed(found, batch), batches, jobs=1))
    else:
        result = frame(_records(found))
    result.attrs = {name: view[name] for name in _ATTRS}
    return result
