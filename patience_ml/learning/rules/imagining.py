"""Searching every game of piles that some choices allow, up to a width. No deck's answer depends on another deck."""

from typing import NamedTuple

import numpy as np

from patience_ml._types import Array, Decks
from patience_ml._workers import spans
from patience_ml.decks.pack import Pack
from patience_ml.learning.rules.rulebook import Choices, any_fits, play_turn, scores_of
from patience_ml.learning.rules.tables import Tables, Tops

NARROW = 256
_WIDE = 8192
_MOSTLY = 0.95
_TRIAL_SEED = 2**40
_TRIAL_DECKS = 40
_MOST_TABLES = 20_000
"""More tables than this are searched in two parts, so that memory stays level."""
_MOST_MOVES_A_TURN = 40
_HASH_BITS = 48
"""The rest of a table's key tells its deck from the others that are searched with it."""
_SALTS = np.array([pow(0x9E3779B97F4A7C15, 7**word, 2**64 - 59) for word in range(128)], np.uint64)


class Moved(NamedTuple):
    """Tables after one move and its discards, each with the table that it came from and the two piles."""

    tables: Tables
    parents: Array
    sources: Array
    gaps: Array


def after_moves(choices: Choices, tables: Tables) -> Moved:
    with_gaps = np.flatnonzero((tables.heights == 0).any(axis=0))
    tops = Tops(tables, with_gaps)
    sources, gaps, which = np.nonzero(any_fits(choices.moves, tops)[:, None] & (tops.heights == 0))
    parents = with_gaps[which]
    children = tables[parents]
    everyone = np.arange(len(children))
    children.put(everyone, gaps, children.take(everyone, sources))
    return Moved(play_turn(choices.discards, children), parents, sources, gaps)


def _keys(tables: Tables, owners: Array) -> Array:
    """Return numbers that tell tables apart."""
    words = tables.cards.reshape(len(tables), -1).view(np.uint32)
    hashes = np.einsum("tw,w->t", words, _SALTS[: words.shape[1]]) >> (64 - _HASH_BITS)
    return np.asarray(owners % _MOST_TABLES << _HASH_BITS | hashes.view(np.int64))


class _Search:
    """Tables of many decks are searched together. `owners` has the number of each table's deck."""

    def __init__(self, choices: Choices, decks: Decks, width: int) -> None:
        self.choices = choices
        self.decks = decks
        self.width = width
        self.fewest = np.full(len(decks), decks.shape[1])
        self.is_whole = np.ones(len(decks), bool)

    def narrowed(self, tables: Tables, owners: Array) -> tuple[Tables, Array]:
        """Keep each deck's tables with the fewest cards."""
        if len(tables) <= self.width or np.bincount(owners - owners.min()).max() <= self.width:
            return tables, owners
        order = np.lexsort((tables.sizes(), owners))
        places = np.arange(len(order)) - np.searchsorted(owners[order], owners[order])
        self.is_whole[owners[order[places == self.width]]] = False
        kept = order[places < self.width]
        return tables[kept], owners[kept]

    def turn_ends(self, tables: Tables, owners: Array) -> tuple[Tables, Array]:
        """Return every table on which a turn can end, found one move at a time."""
        play_turn(self.choices.discards, tables)
        seen = np.empty(0, np.int64)
        found = []
        found_owners = []
        for _ in range(_MOST_MOVES_A_TURN):
            keys, firsts = np.unique(_keys(tables, owners), return_index=True)
            is_new = ~np.isin(keys, seen, assume_unique=True)
            seen = np.concatenate([seen, keys[is_new]])
            tables, owners = self.narrowed(tables[firsts[is_new]], owners[firsts[is_new]])
            found.append(tables)
            found_owners.append(owners)
            tables, parents, _, _ = after_moves(self.choices, tables)
            owners = owners[parents]
            if not len(tables):
                break
        self.is_whole[owners] = False
        return Tables.joined(found), np.concatenate(found_owners)

    def play_on(self, tables: Tables, owners: Array, dealt: int) -> None:
        if dealt >= self.decks.shape[1] or not len(tables):
            np.minimum.at(self.fewest, owners, tables.sizes())
        elif len(tables) > _MOST_TABLES and owners.min() < owners.max():
            is_early = owners <= (owners.min() + owners.max()) // 2
            for half in (np.flatnonzero(is_early), np.flatnonzero(~is_early)):
                self.play_on(tables[half], owners[half], dealt)
        else:
            tables.deal(self.decks[:, dealt : dealt + self.choices.piles].take(owners, axis=0))
            tables, owners = self.turn_ends(tables, owners)
            if self.choices.must_fill:
                ends = np.flatnonzero(self.choices.may_deal(Tops(tables)))
                tables = tables[ends]
                owners = owners[ends]
            self.play_on(*self.narrowed(tables, owners), dealt + self.choices.piles)


def best_scores(choices: Choices, decks: Decks, width: int) -> tuple[Array, Array]:
    """Return each deck's best score in the games imagined, and whether every game was imagined."""
    search = _Search(choices, decks, width)
    deals = len(range(0, decks.shape[1], choices.piles))
    for first, count in spans(0, len(decks), _MOST_TABLES):
        search.play_on(Tables.empty(count, choices.piles, deals), np.arange(first, first + count), dealt=0)
    return scores_of(search.fewest, decks), search.is_whole


def width_for(choices: Choices, pack: Pack) -> int:
    """Where a narrow search is nearly always whole, a wide one costs little more and finishes the rest."""
    _, is_whole = best_scores(choices, pack.shuffles(_TRIAL_SEED, 0, _TRIAL_DECKS), NARROW)
    return _WIDE if is_whole.mean() >= _MOSTLY else NARROW
