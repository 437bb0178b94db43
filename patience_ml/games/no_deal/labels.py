"""What models of No-Deal learn. They know only the plain rules, with any pack."""

from typing import cast

import numpy as np

from patience_ml._types import Array, Decks, Labels
from patience_ml.decks.pack import Pack, ranked_pack
from patience_ml.games.no_deal.engine import expectation, steps
from patience_ml.games.no_deal.engine.links import MAX_CARDS
from patience_ml.games.no_deal.features import FEATURES
from patience_ml.games.no_deal.graph import targets_of
from patience_ml.games.no_deal.players.policies import Strategy
from patience_ml.games.no_deal.position import Go
from patience_ml.games.no_deal.rules import BEYOND, Rules
from patience_ml.games.no_deal.solver import longest_game
from patience_ml.games.players import Run
from patience_ml.games.subject import Circle, Storage, Subject, Target

_RULES = Rules(BEYOND)
_RANDOM = Strategy(_RULES, steps.RANDOM)
_GAMES_A_DECK = 255


def _expected_lengths(decks: Decks) -> Array:
    return expectation.mean_lengths(decks, 0.5, longest_game.UNLIMITED)


def _best_lengths(decks: Decks) -> Array:
    return longest_game.best_lengths(decks, longest_game.UNLIMITED)


def _labels(decks: Decks, run: Run) -> Labels:
    return {
        "length": _RANDOM.outcomes(decks, run).values,
        "expected_length": _expected_lengths(decks),
        "best_length": _best_lengths(decks),
    }


def _leads_to(decks: Decks) -> Array:
    return np.array([targets_of(deck) for deck in decks])


def _turned(decks: Decks) -> list[list[int]]:
    orders = []
    for targets, played in zip(_leads_to(decks).tolist(), _RANDOM.games(decks, Run()), strict=True):
        order = [0]
        for move in cast(list[Go], played.moves):
            order.append(targets[order[-1]][move.way])
        orders.append(order)
    return orders


def _lessons(decks: Decks, run: Run) -> Labels:
    return {**_labels(decks, run), "turned": steps.turned_shares(decks, _RULES, run.seed, run.first, _GAMES_A_DECK)}


def subject_of(pack: Pack) -> Subject | str:
    """Return what models learn of a pack, or why there is nothing."""
    size = len(pack)
    if size > MAX_CARDS:
        return (
            f"a pack of {size} cards is too large to label exactly, so it has no features, datasets or models: "
            f"those take up to {MAX_CARDS} cards, and `play`, `simulate` and `solve` take any pack"
        )
    mean = "mean cards turned by the random policy"
    return Subject(
        targets=(
            Target("expected_length", mean, 1, size, is_whole=False, mean_of="length"),
            Target("best_length", "cards turned in the longest game", 1, size, bound="cover_bound"),
        ),
        features=FEATURES,
        labels=_labels,
        storage=Storage(default_count=20_000, shard_size=2_000),
        network="no-deal" if pack == ranked_pack() else None,
        lessons=_lessons,
        card_meaning="turned by the random policy",
        lone_labels={"expected_length": _expected_lengths, "best_length": _best_lengths},
        circle=Circle(_turned, _leads_to),
    )
