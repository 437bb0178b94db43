"""Checking learned rules against an engine, on every arrangement of the cards that matter.

In a game of piles, what the engine does next depends only on each pile's top card, and on whether the pile is empty,
a lone card or more. It does not tell suits apart, so one naming of the suits stands for all. If the same is true of
the rules, and the two agree on each arrangement, then they agree on every deck.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product

import numpy as np

from patience_ml._types import Array, Decks
from patience_ml._workers import Workers
from patience_ml.decks.pack import Pack
from patience_ml.games.subject import Judge
from patience_ml.learning.model import CHOICES, HOPS, POLICY, Difference, Proof
from patience_ml.learning.rules.hops import Hops
from patience_ml.learning.rules.rulebook import Choices, Rule, Rulebook, any_fits, step
from patience_ml.learning.rules.tables import CODES, NO_PILE, QUESTIONS, Tables, Tops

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


class _Arrangements:
    """Tables whose piles have the heights in `shape`, as the model sees them and as the engine does."""

    def __init__(self, pack: Pack, shape: tuple[int, ...], showing: Array) -> None:
        self.pack = pack
        self.shape = shape
        tables = Tables.empty(showing.shape[1], len(shape), max(_HEIGHTS))
        self.cards = np.zeros(tables.heights.shape, np.uint8)
        for pile, cards in zip(np.flatnonzero(shape), showing, strict=True):
            self.cards[pile] = cards
            tables.heights[pile] = shape[pile]
            tables.cards[:, pile, shape[pile]] = CODES.take(cards)
        self.tops = Tops(tables)

    def judged_by(self, judge: Judge) -> Array:
        return judge(self.cards.T, self.tops.heights.T)

    def proof(self, of: str, learned: Array, true: Array, words: Callable[[list[str], Array], str]) -> Proof:
        """Compare two `[part, table]` arrays."""
        differing = np.flatnonzero((learned != true).any(axis=0))
        example = None
        if len(differing):
            first = differing[0]
            names = [self.pack.name(card) for card in self.cards[:, first]]
            piles = (("-", name, f"... {name}")[height] for name, height in zip(names, self.shape, strict=True))
            example = Difference(" / ".join(piles), words(names, learned[:, first]), words(names, true[:, first]))
        return Proof(of, learned.shape[1], len(differing), example)


def _step_words(names: list[str], piles: Sequence[int] | Array) -> str:
    leaves, joins = piles
    if leaves == NO_PILE:
        return "deal"
    return f"discard {names[leaves]}" if joins == NO_PILE else f"move {names[leaves]} to pile {joins + 1}"


def _compare_steps(book: Rulebook, judge: Judge, tables: _Arrangements) -> Proof:
    return tables.proof(POLICY, np.array(step(book.rules, tables.tops)), tables.judged_by(judge), _step_words)


def _options(discards: Array, moves: Array, may_deal: Array | bool) -> Array:
    """Return `[option, table]`, in the order of `_option_words`. While a discard is due, nothing else is open."""
    is_free = ~np.asarray(discards.any(axis=0))
    return np.vstack([discards, moves.reshape(-1, len(is_free)) & is_free, may_deal & is_free])


def _option_words(names: list[str], are_open: Array) -> str:
    piles = range(len(names))
    steps = [*product(piles, [NO_PILE]), *product(piles, piles), (NO_PILE, NO_PILE)]
    return "let you " + " or ".join(_step_words(names, steps[option]) for option in np.flatnonzero(are_open))


def _compare_choices(choices: Choices, judge: Judge, tables: _Arrangements) -> Proof:
    tops = tables.tops
    moves = any_fits(choices.moves, tops)[:, None] & (tops.heights == 0)
    learned = _options(any_fits(choices.discards, tops), moves, choices.may_deal(tops))
    legal = tables.judged_by(judge)
    return tables.proof(CHOICES, learned, _options(legal[:, -1], legal[:, :-1], may_deal=True), _option_words)


def _joined(parts: list[Proof]) -> Proof:
    return Proof(
        of=parts[0].of,
        arrangements=sum(part.arrangements for part in parts),
        differing=sum(part.differing for part in parts),
        example=next((part.example for part in parts if part.example), None),
    )


def _check(
    compare: Callable[[_Arrangements], Proof], rules: Sequence[Rule], piles: int, pack: Pack, on: Workers
) -> Proof:
    showing = [_top_cards(pack, count) for count in range(piles + 1)]

    def check(*shape: int) -> Proof:
        return compare(_Arrangements(pack, shape, showing[np.count_nonzero(shape)]))

    possible = (shape for shape in product(_HEIGHTS, repeat=piles) if showing[np.count_nonzero(shape)].shape[1])
    sees_more = any(QUESTIONS[one.question].sees_more(one.limit) for rule in rules for one in rule.conditions)
    return _joined(list(on.map(check, possible)))._replace(is_exhaustive=not sees_more)


def check_policy(book: Rulebook, judge: Judge, pack: Pack, on: Workers) -> Proof:
    return _check(partial(_compare_steps, book, judge), book.rules, book.piles, pack, on)


def check_choices(choices: Choices, judge: Judge, pack: Pack, on: Workers) -> Proof:
    return _check(partial(_compare_choices, choices, judge), choices.discards + choices.moves, choices.piles, pack, on)


def _hop_words(flags: Array) -> str:
    return "lead to " + (" and ".join(f"position {place}" for place in np.flatnonzero(flags)) or "no card")


def check_hops(hops: Hops, leads_to: Callable[[Decks], Array], pack: Pack) -> Proof:
    """A hop depends only on two cards' ranks and places, so put each rank at each place among cards of each rank."""
    places = np.arange(len(pack))
    parts = []
    for ours, theirs in product(sorted(set(pack.cards)), repeat=2):
        is_ours = np.eye(len(pack), dtype=bool)
        decks = np.where(is_ours, ours, theirs).astype(np.uint8)
        learned = hops.arrows(decks)[places, places, None] >> places & 1
        true = (leads_to(decks)[places, places, :, None] == places).any(axis=1) & ~is_ours
        differing = np.flatnonzero((learned != true).any(axis=1))
        example = None
        if len(differing):
            first = differing[0]
            where = f"a {ours} at position {first}, among {theirs}s,"
            example = Difference(where, _hop_words(learned[first]), _hop_words(true[first]))
        parts.append(Proof(HOPS, len(decks), len(differing), example))
    return _joined(parts)
