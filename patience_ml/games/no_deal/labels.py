"""What models of No-Deal learn. They know only the plain rules, with any pack."""

from patience_ml._types import Decks, Labels
from patience_ml.decks.pack import Pack, ranked_pack
from patience_ml.games.no_deal.engine import expectation, steps
from patience_ml.games.no_deal.features import FEATURES
from patience_ml.games.no_deal.players.policies import Strategy
from patience_ml.games.no_deal.rules import BEYOND, Rules
from patience_ml.games.no_deal.solver import longest_game
from patience_ml.games.players import Run
from patience_ml.games.subject import Storage, Subject, Target

_RULES = Rules(BEYOND)
_GAMES_A_DECK = 255
_MOST_CARDS = 63
"""The features and the exact mean keep a set of cards in one word."""


def _labels(decks: Decks, run: Run) -> Labels:
    return {
        "length": Strategy(_RULES, steps.RANDOM).outcomes(decks, run).values,
        "expected_length": expectation.mean_lengths(decks, 0.5, longest_game.UNLIMITED),
        "best_length": longest_game.best_lengths(decks, longest_game.UNLIMITED),
    }


def _lessons(decks: Decks, run: Run) -> Labels:
    return {**_labels(decks, run), "turned": steps.turned_shares(decks, _RULES, run.seed, run.first, _GAMES_A_DECK)}


def subject_of(pack: Pack) -> Subject | str:
    """Return what models learn of a pack, or why there is nothing."""
    size = len(pack)
    if size > _MOST_CARDS:
        return (
            f"a pack of {size} cards is too large to label exactly, so it has no features, datasets or models: "
            f"those take up to {_MOST_CARDS} cards, and `play`, `simulate` and `solve` take any pack"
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
    )
