"""The verb that grades deals."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from patience_ml._api import common
from patience_ml._api.common import Row
from patience_ml._api.deck_inputs import Batch, Source, each_deck, game_and_source
from patience_ml.games.catalogue import describe
from patience_ml.games.game import Game
from patience_ml.studies import grading

if TYPE_CHECKING:
    import pandas as pd

_BATCH = 100


def grade_records(game: Game, source: Source, max_nodes: int | None, jobs: int | None) -> Iterator[Row]:
    grader = game.grader
    run = common.run_of(game, max_nodes)
    if not grading.is_rated(game):
        common.log.warning(f"Ratings are measured only for the plain games, so {describe(game)} has none.")

    def answers(batch: Batch) -> Iterator[Row]:
        for deck, winnable in zip(batch.decks, grader.winnable(batch.decks, run.budget), strict=True):
            yield {"winnable": winnable, **grading.grade(game, deck, winnable)}

    return each_deck(game, answers, source.batches(game, min(_BATCH, game.solver.batch)), jobs)


def grade(
    decks: Any = None,
    game: str | None = None,
    *,
    max_nodes: int | None = None,
    jobs: int | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Say whether deals can be won, and how hard that is.

    `rating` runs from 0 to 100: the percentage of the game's winnable deals that are easier.
    `level`, 1 to 5, is its fifth. `win_rate` is a casual player's, and gives the `difficulty`.
    `winnable` is missing if the search ran past `max_nodes`. `decks` and `options` are those of `read_decks`.
    """
    chosen, source = game_and_source(game, decks, **options)
    return source.frame(grade_records(chosen, source, max_nodes, jobs))
