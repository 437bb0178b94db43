"""Checking learned rules against an engine, on every arrangement of top cards.

A step of the engine depends only on each pile's top card, and on whether the pile is empty, a lone card or more. It
does not tell suits apart, so one naming of the suits stands for all. If the same is true of the rules, and the two
take the same step on each arrangement, then they play every deck alike.
"""

from collections.abc import Callable
from itertools import product

import numpy as np

from patience_ml._types import Array
from patience_ml._workers import Workers
from patience_ml.decks.pack import Pack
from patience_ml.learning.model import Difference, Proof
from patience_ml.learning.rules.questions import QUESTIONS
from patience_ml.learning.rules.rulebook import Rulebook
from patience_ml.learning.rules.tables import CODES, NO_PILE

Step = Callable[[Array, Array], Array]
_HEIGHTS = (0, 1, 2)


def _top_cards(pack: Pack, count: int) -> Array:
    """Return `[card, arrangement]`: every row of so many different cards, with suits numbered as they first appear."""
    shape = (len(pack) // pack.suits,) * count
    ranks = np.indices(shape, np.uint8).reshape(count, int(np.prod(shape)))
    rows = []
    for suits in product(range(pack.suits), repeat=count):
        if all(suit <= max(suits[:place], default=-1) + 1 for place, suit in enumerate(suits)):
            cards = 4 * ranks + np.array(suits, np.uint8)[:, None]
            rows.append(cards[:, np.diff(np.sort(cards, axis=0), axis=0).all(axis=0)])
    return np.ascontiguousarray(np.hstack(rows))


def _step_words(names: list[str], leaves: int, joins: int) -> str:
    if leaves == NO_PILE:
        return "deal"
    return f"discard {names[leaves]}" if joins == NO_PILE else f"move {names[leaves]} to pile {joins + 1}"


def _compare(book: Rulebook, step: Step, pack: Pack, shape: tuple[int, ...], cards: Array) -> Proof:
    """Compare the two steps on the tables whose piles have the heights in `shape`."""
    count = cards.shape[1]
    heights = np.repeat(np.array(shape, np.int8)[:, None], count, axis=1)
    tops = np.zeros(heights.shape, np.uint8)
    tops[np.flatnonzero(shape)] = cards
    learned = np.array(book.step(CODES.take(tops) * (heights > 0), heights))
    true = step(tops.T, heights.T)
    differing = np.flatnonzero((learned != true).any(axis=0))
    if not len(differing):
        return Proof(count, 0, None)
    first = differing[0]
    names = [pack.name(card) for card in tops[:, first]]
    piles = " / ".join(("-", name, f"... {name}")[height] for name, height in zip(names, shape, strict=True))
    example = Difference(piles, _step_words(names, *learned[:, first]), _step_words(names, *true[:, first]))
    return Proof(count, len(differing), example)


def check(book: Rulebook, step: Step, pack: Pack, on: Workers) -> Proof:
    showing = [_top_cards(pack, count) for count in range(book.piles + 1)]
    shapes = product(_HEIGHTS, repeat=book.piles)
    parts = list(on.map(_compare, ((book, step, pack, shape, showing[np.count_nonzero(shape)]) for shape in shapes)))
    conditions = [condition for rule in book.rules for condition in rule.conditions]
    return Proof(
        arrangements=sum(part.arrangements for part in parts),
        differing=sum(part.differing for part in parts),
        example=next((part.example for part in parts if part.example), None),
        is_exhaustive=not any(QUESTIONS[one.question].sees_more(one.limit) for one in conditions),
    )
