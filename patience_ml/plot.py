"""Figures for notebooks. Each function draws on `ax`, or on a new figure, and returns the axes.

Text follows matplotlib's `font.size`. In a narrow panel, titles wrap, and notes and long keys are left out.
The report and the commands draw with the same code.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from patience_ml._errors import SettingError, one_of, path_of
from patience_ml.datasets import Dataset
from patience_ml.games.catalogue import game_named, game_of_record, run_of, title_of, variation
from patience_ml.games.game import Game, Policy
from patience_ml.games.subject import Target, target_words
from patience_ml.inputs import game_and_source
from patience_ml.learning.card import NETWORK
from patience_ml.learning.choice import Choice
from patience_ml.learning.clusters.clustering import On, clustering, comparison
from patience_ml.learning.entrants import extras_of, school_for_extras
from patience_ml.learning.model import Inputs
from patience_ml.learning.own import training
from patience_ml.learning.store import PACK_RULES
from patience_ml.report import cards, cluster_figures, model_figures, study_figures, style
from patience_ml.report.cards import draw_rules

__all__ = ["clusters", "deck", "distribution", "ladder", "learning_curve", "predicted", "rules", "walk"]

_WIDE = (7.6, 3.6)
_MOST_VALUES = 200


def __dir__() -> list[str]:
    return __all__


def _axes(ax: Axes | None, size: tuple[float, float] = style.USUAL) -> Axes:
    """Call this last, so that bad input leaves no empty figure in a notebook."""
    if ax is None:
        import matplotlib.pyplot as plt

        return plt.subplots(figsize=size, layout="constrained")[1]
    if not isinstance(ax, Axes):
        raise SettingError(f"ax must be one matplotlib Axes, not {type(ax).__name__}")
    return ax


def _result_of(verb: str, given: object, *columns: str) -> pd.DataFrame:
    if not isinstance(given, pd.DataFrame) or not set(columns) <= set(given.columns) or given.empty:
        raise SettingError(f"this figure takes rows that `{verb}` returns, with the columns {', '.join(columns)}")
    return given


def _one_game(result: pd.DataFrame, name: str | None = None) -> Game:
    names = result["game"].unique().tolist()
    rows = result[result["game"] == (names[0] if name is None else one_of("game", name, names))]
    if "variation" in rows and rows["variation"].nunique(dropna=False) > 1:
        raise SettingError("these rows are of several variations: draw one at a time")
    return game_of_record(rows.iloc[0].dropna().to_dict())


def _target(game: Game, name: str | None, present: Sequence[str]) -> Target:
    targets = {target.name: target for target in game.subject.targets if target.name in present}
    if not targets:
        raise SettingError(f"these rows hold no target of {game.name} with both its prediction and its true value")
    return targets[one_of("target", name or next(iter(targets)), targets)]


def rules(game: str = "patience", *, ax: Axes | None = None, **pack: Any) -> Axes:
    """Show how a game is played, by one of its positions. `pack` is `ranks` and `suits`, or `pack`."""
    chosen = game_named(game, **pack)
    if changed := variation(chosen).keys() - PACK_RULES:
        raise SettingError(f"this figure shows the plain rules, with any pack: leave out {min(changed)}")
    return draw_rules(lambda: _axes(ax, style.SQUARE), chosen)


def deck(
    deck: Any = None,
    game: str | None = None,
    *,
    shade: bool = False,
    shipped: bool = False,
    models_dir: str | Path | None = None,
    ax: Axes | None = None,
    **options: Any,
) -> Axes:
    """Draw one deck as cards. `deck` and `options`, such as `seed=`, are those of `read_decks`.

    `shade` colours each card by the network's chance that it is left at the end (in No-Deal, turned).
    """
    chosen, source = game_and_source(game, deck, **options)
    decks = source.only_deck(chosen, "this figure").decks
    chances = None
    if shade:
        network = Choice(models_dir, NETWORK, shipped).predictor(chosen)
        [chances] = np.asarray(network.predict(Inputs(chosen.subject, decks)).cards)
    return cards.draw_deck(_axes(ax, _WIDE), chosen, decks[0], chances)


def walk(
    decks: Any = None,
    game: str | None = None,
    *,
    policy: Policy | Sequence[Policy] | None = None,
    policy_seed: int = 0,
    ax: Axes | None = None,
    **options: Any,
) -> Axes:
    """Draw the score after each deal, under one or more policies. Several decks are drawn faintly, with their mean.

    `decks` and `options` are those of `read_decks`.
    """
    chosen, source = game_and_source(game, decks, **options)
    batches = list(source.batches(chosen, 1000))
    if chosen.start(batches[0].decks[0]).walk is None:
        raise SettingError(f"{chosen.name} has no deals, and so no walk: `paths(deck, figure=FILE)` draws its game")
    run = run_of(chosen, None, policy_seed)
    walks = []
    policies: list[Any] = list(policy) if isinstance(policy, list | tuple) else [policy]
    for one in policies or [None]:
        player = chosen.player(one)
        games = [played for batch in batches for played in player.results(batch.decks, run._replace(first=batch.first))]
        name = getattr(one, "__name__", "function") if callable(one) else chosen.policy_name(one)
        walks.append((name, np.array([played.walk for played in games])))
    return study_figures.draw_walks(_axes(ax), chosen.title, walks)


def distribution(results: pd.DataFrame | pd.Series | Sequence[int], *, ax: Axes | None = None) -> Axes:
    """Draw how often each result comes: from the rows of `simulate`, or a column such as `play(...)["score"]`."""
    if isinstance(results, pd.DataFrame):
        rows = _result_of("simulate", results, "game", "outcome", "policy", "games", "distribution")
        games = [game_named(name).title for name in rows["game"]]
        is_mixed = len(set(games)) > 1
        names = [f"{game}, {name}" if is_mixed else name for game, name in zip(games, rows["policy"], strict=True)]
        title = "Simulated games" if is_mixed else f"{games[0]}: {rows['games'].iloc[0]:,} games"
        outcome = " or ".join(rows["outcome"].unique())
        return study_figures.draw_distributions(
            _axes(ax), title, outcome, list(zip(names, rows["distribution"], strict=True))
        )
    try:
        column = pd.Series(results).dropna()
        values = column.to_numpy(float)
    except (TypeError, ValueError):
        raise SettingError("a distribution is of the rows of `simulate`, or of one column of numbers") from None
    if not len(values) or not np.isfinite(values).all() or np.ptp(values) > _MOST_VALUES:
        raise SettingError(f"a distribution needs some scores or lengths, all within {_MOST_VALUES} of each other")
    name = style.literal(target_words(str(column.name or "value")))
    outcome = name if (values == values.round()).all() else f"{name}, to the nearest whole number"
    counts = Counter(values.round().astype(int).tolist())
    return study_figures.draw_distributions(_axes(ax), f"{len(values):,} games", outcome, [(name, counts)])


def predicted(predictions: pd.DataFrame, target: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw the rows of `predict` against the truth, for a `target` or else the game's first."""
    rows = _result_of("predict", predictions, "game")
    if rows["game"].nunique() > 1:
        raise SettingError("these predictions are of several games: draw one at a time")
    chosen = _target(_one_game(rows), target, [name for name in rows.columns if f"{name}_predicted" in rows.columns])
    known = rows.dropna(subset=chosen.name)
    if known.empty:
        raise SettingError(f"the solver left {chosen.name} undecided on all these decks")
    true = known[chosen.name].to_numpy(float)
    guessed = known[f"{chosen.name}_predicted"].to_numpy(float)
    if chosen.is_chance:
        return model_figures.draw_reliability(_axes(ax), f"a {chosen.name} deck", true, guessed)
    return model_figures.draw_predicted(_axes(ax), chosen, true, guessed)


def ladder(
    scores: pd.DataFrame,
    target: str | None = None,
    *,
    game: str | None = None,
    metric: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw what `evaluate` returns: the baseline, each kind of model and your `extra` ones, with 95% intervals.

    The `game` and its `target` are the first unless you say. `metric` is "r2", "mae", "rmse" or
    "exact", or for a chance "auc" or "brier".
    """
    result = _result_of("evaluate", scores, "game", "target", "predictor", "model", "decks", "method", "training_decks")
    chosen = _one_game(result, game)
    rows = [row for row in result.to_dict("records") if row["game"] == chosen.name]
    wanted = _target(chosen, target, [row["target"] for row in rows])
    rows = [row for row in rows if row["target"] == wanted.name]
    measured = [name for name in model_figures.SCALES if not pd.isna(rows[0].get(name))]
    metric = one_of(f"a metric of {wanted.name}", metric or next(iter(measured), None), measured)
    rungs = model_figures.rungs_of(rows, metric)
    axes = _axes(ax, (6.4, model_figures.height_of(rungs)))
    return model_figures.draw_ladder(axes, title_of(chosen), rows[0], metric, rungs)


def learning_curve(
    game: str = "patience",
    *,
    model: str | None = None,
    shipped: bool = False,
    models_dir: str | Path | None = None,
    target: str | None = None,
    extra: Mapping[str, Any] | None = None,
    extra_count: int | None = None,
    data_dir: str | Path = "data",
    ax: Axes | None = None,
    **pack: Any,
) -> Axes:
    """Draw accuracy against the games learned from, for each target of the model that `predict` would use.

    With a `target`, or with `extra` estimators as in `evaluate`, draw that target (or the first) for every kind of
    model, and for yours. Yours learn from up to `extra_count` of the dataset's training decks, or else of fresh
    ones. `pack` is `ranks` and `suits`, or `pack`.
    """
    chosen = game_named(game, **pack)
    choice = Choice(models_dir, model, shipped)
    extras = extras_of(extra, extra_count)
    ours = []
    targets = chosen.subject.targets
    if not (extras and choice.is_missing(chosen)):
        ours = choice.predictors(chosen)
        answering = ours[0]
        targets = tuple(answering.targets)
    if target is None and not extras:
        curves = {target_words(one.name): answering.learning_curve(one.name) for one in targets}
        return model_figures.draw_learning_curves(_axes(ax), f"How the {answering.title} learned", curves)
    wanted = _target(chosen, target, [one.name for one in targets])
    curves = {one.title: one.learning_curve(wanted.name) for one in ours if wanted in one.targets}
    if extras:
        folder = path_of("data_dir", data_dir)
        school = school_for_extras(chosen, folder, None if Dataset.exists(chosen, folder) else 0, extra_count, None)
        school.check()
        curves |= {f"{one.name} (yours)": training.learning_curve(one, chosen, wanted, school.splits) for one in extras}
    return model_figures.draw_games_seen(_axes(ax), chosen, wanted.name, curves)


def clusters(
    game: str = "patience",
    *,
    on: On | None = None,
    k: int | range | list[int] | None = None,
    show: str | None = None,
    data_dir: str | Path = "data",
    models_dir: str | Path | None = None,
    ax: Axes | None = None,
    **pack: Any,
) -> Axes:
    """Draw the clusters that `patience_ml.clusters` describes for the same arguments.

    `show` is "cluster" or "outcome", for a cloud of decks in those colours. With `on="walk"` it may
    also be "walks", the mean walk of each cluster, which is then the default. A range as `k` draws the elbow.
    """
    chosen = game_named(game, **pack)
    if isinstance(k, range | list | tuple):
        trials = comparison(chosen, on, k, data_dir, models_dir)
        return cluster_figures.draw_elbow(_axes(ax), game_of_record(trials[0]), trials)
    found = clustering(chosen, on, k, data_dir=data_dir, models_dir=models_dir)
    drawings = {"walks": cluster_figures.draw_mean_walks} if found.space.is_walk else {}
    drawings |= {"cluster": cluster_figures.draw_by_cluster, "outcome": cluster_figures.draw_by_outcome}
    draw = drawings[one_of("show", show or next(iter(drawings)), drawings)]
    return draw(_axes(ax), found.game, dict(found.view))
