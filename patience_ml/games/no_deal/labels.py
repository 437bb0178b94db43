"""What models of No-Deal learn. They know only the plain rules."""

from patience_ml._types import Decks, Labels
from patience_ml.games.no_deal import engine, expectation, solver
from patience_ml.games.no_deal.features import FEATURES
from patience_ml.games.no_deal.policies import Strategy
from patience_ml.games.no_deal.rules import BEYOND, Rules
from patience_ml.games.players import Run
from patience_ml.games.subject import Storage, Subject, Target

_RULES = Rules(BEYOND)
_GAMES_A_DECK = 255


def _labels(decks: Decks, run: Run) -> Labels:
    return {
        "length": Strategy(_RULES, engine.RANDOM).outcomes(decks, run).values,
        "expected_length": expectation.mean_lengths(decks, 0.5, solver.UNLIMITED),
        "best_length": solver.best_lengths(decks, solver.UNLIMITED),
    }


def _lessons(decks: Decks, run: Run) -> Labels:
    return {**_labels(decks, run), "turned": engine.turned_shares(decks, _RULES, run.seed, run.first, _GAMES_A_DECK)}


SUBJECT = Subject(
    targets=(
        Target("expected_length", "mean cards turned by the random policy", 1, 52, is_whole=False, mean_of="length"),
        Target("best_length", "cards turned in the longest game", 1, 52, bound="cover_bound"),
    ),
    features=FEATURES,
    labels=_labels,
    storage=Storage(default_count=40_000, shard_size=2_000),
    network="no-deal",
    lessons=_lessons,
    card_meaning="turned by the random policy",
)
