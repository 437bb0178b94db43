"""Finding the few conditions that tell the cards that were played from those that were not."""

from collections.abc import Mapping
from heapq import nlargest
from math import log
from typing import NamedTuple

import numpy as np

from patience_ml._types import Array
from patience_ml.learning.rules.rulebook import Condition

_MOST_CONDITIONS = 5
_BEAM = 8
_MISTAKE = 4
"""A card that a rule wrongly picks cancels this many that it rightly picks, so a rule survives a few slips."""
_LEAST_SHARE = 0.1
"""A rule that accounts for less of what was played is taken for chance."""
_BY_CHANCE = 1e-5
"""A player is bound by a condition if one who was free to break it would so seldom have kept it."""
_SLIP = 1e-3
"""The chance that a move was wrongly written down."""


def passes_of(answers: Mapping[str, Array], counted: Array) -> dict[Condition, Array]:
    """Return each condition that splits the `counted` cards, with the cards that meet it."""
    passes = {}
    for question, answer in answers.items():
        for value in np.unique(answer[counted])[1:].tolist():
            for is_above in (True, False):
                condition = Condition(question, is_above, int(value) - 1)
                passes[condition] = condition.holds(answer)
    return passes


def _as_bits(flags: Array) -> int:
    return int.from_bytes(np.packbits(flags).tobytes())


class _Trial(NamedTuple):
    """Some conditions, by number, and the cards that meet them all, with a bit for each."""

    numbers: tuple[int, ...]
    played: int
    passed_over: int


def telling_conditions(answers: Mapping[str, Array], played: Array, passed_over: Array) -> tuple[Condition, ...] | None:
    """Return conditions that most `played` cards meet and few cards `passed_over` do, if there are any.

    It is a beam search that adds one condition at a time.
    """
    total = int(played.sum())
    if not total:
        return None
    passes = passes_of(answers, played | passed_over)
    singles = [(_as_bits(flags[played]), _as_bits(flags[passed_over])) for flags in passes.values()]
    price = 1 + log(total)  # The more cards there are, the more a condition can gain by chance.

    def worth(trial: _Trial) -> tuple[float, int]:
        """Of equals, prefer the plainer questions."""
        gain = trial.played.bit_count() - _MISTAKE * trial.passed_over.bit_count()
        return gain - price * len(trial.numbers), -sum(trial.numbers)

    def promise(trial: _Trial) -> float:
        """Return how far it has raised the share of played cards, weighted by those that it keeps."""
        kept = trial.played.bit_count()
        return kept * log(kept / (kept + trial.passed_over.bit_count()) / first_share)

    first_share = total / (total + passed_over.sum())
    best = _Trial((), _as_bits(played[played]), _as_bits(passed_over[passed_over]))
    beam = [best]
    for length in range(1, _MOST_CONDITIONS + 1):
        longer = [
            _Trial((*trial.numbers, number), trial.played & its_played, trial.passed_over & its_passed_over)
            for trial in beam
            for number, (its_played, its_passed_over) in enumerate(singles)
        ]
        best = max([best, *longer], key=worth)
        to_beat = max(worth(best)[0], 0) + price * (length + 1)
        hopeful = {trial[1:]: trial for trial in reversed(longer) if trial.played.bit_count() > to_beat}
        beam = nlargest(_BEAM, hopeful.values(), key=promise)
    if worth(best)[0] <= _LEAST_SHARE * total:
        return None
    conditions = list(passes)
    return tuple(conditions[number] for number in sorted(best.numbers))


def binding_conditions(answers: Mapping[str, Array], offered: Array, chosen: Array) -> tuple[Condition, ...]:
    """Return the conditions under which a free player's moves are likeliest, if any card that fits is as good.

    `offered[pile, table]` flags the cards that could have been seen to move, and `chosen[table]` is the one that was.
    """
    passes = passes_of(answers, offered)
    tables = np.arange(len(chosen))

    def likelihood(fitting: Array) -> float:
        chances = fitting[chosen, tables] / np.maximum(fitting.sum(axis=0), 1)
        return float(np.log(chances + _SLIP).sum())

    kept: list[Condition] = []
    while passes:
        best = max(passes, key=lambda condition: likelihood(offered & passes[condition]))
        if likelihood(offered) - likelihood(offered & passes[best]) > log(_BY_CHANCE):
            break
        kept.append(best)
        offered = offered & passes[best]
    return tuple(kept)
