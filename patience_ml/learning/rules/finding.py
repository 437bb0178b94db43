"""Finding rules by watching. Each finder says which cards were played and which passed over, and `conditions` why.

In a game of piles no move is ever shown, only the table before and after each turn.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np

from patience_ml._types import Array, Decks
from patience_ml.learning.rules.conditions import binding_conditions, telling_conditions
from patience_ml.learning.rules.hops import HOP_QUESTIONS, Hops, Pairs
from patience_ml.learning.rules.imagining import after_moves
from patience_ml.learning.rules.questions import QUESTIONS
from patience_ml.learning.rules.rulebook import (
    ANY_GAP,
    LEFTMOST_GAP,
    OFF,
    RIGHTMOST_GAP,
    Choices,
    Rule,
    Rulebook,
    first_pile,
    play_turn,
)
from patience_ml.learning.rules.tables import Tables, Tops

GAMES_WATCHED = 300
"""A hundred are nearly always enough. The rest make sure of the rare cases."""
_MOST_RULES = 8
_TURNS_A_SLIP = 1000
"""Moves that are seen no more often than this are taken for mistakes in the record."""
_MOVES_A_REFUSAL = 20
"""A player who makes this many moves for each one left unmade is taken to have no choice."""


def _answers(tops: Tops) -> dict[str, Array]:
    return {name: question.answer(tops) for name, question in QUESTIONS.items()}


def explained(rules: Sequence[Rule], before: Tables, after: Tables) -> Array:
    """Flag the turns that some rules end on the table that was seen."""
    return play_turn(rules, before.copy()).equals(after)


def _find_discards(before: Tables, after: Tables) -> tuple[Rule, ...]:
    """Learn from the tables on which play stalls with no gap, since only a discard can come next there."""
    rules: tuple[Rule, ...] = ()
    while len(rules) < _MOST_RULES:
        tops = Tops(play_turn(rules, before.copy()))
        has_no_gap = (tops.heights > 0).all(axis=0)
        stays = after.hold(tops.cards.T).T
        conditions = telling_conditions(_answers(tops), has_no_gap & ~stays, has_no_gap & stays)
        if conditions is None:
            break
        rules += (Rule(conditions, OFF),)
    return rules


def _next_move(action: str, stalled: Tables, after: Tables) -> Rule | None:
    """The card that ends at the bottom of the first gap moved first, unless the first was then discarded."""
    tops = Tops(stalled)
    gaps = tops.heights == 0
    is_clear = gaps.any(axis=0) & (gaps | after.hold(tops.cards.T).T).all(axis=0)
    filling = after.cards[np.arange(len(after)), first_pile(gaps, action == RIGHTMOST_GAP), 1]
    played = is_clear & ~gaps & (tops.cards == filling)
    # A rule acts on the leftmost card that it fits, so nothing is known of those further right.
    is_further_left = played.cumsum(axis=0) == 0
    conditions = telling_conditions(_answers(tops), played, is_clear & ~gaps & is_further_left)
    return None if conditions is None else Rule(conditions, action)


def _with_moves(rules: tuple[Rule, ...], before: Tables, after: Tables) -> Rulebook:
    """Add moves for as long as one explains more turns."""
    while len(rules) < _MOST_RULES:
        stalled = play_turn(rules, before.copy())
        moves = (_next_move(action, stalled, after) for action in (LEFTMOST_GAP, RIGHTMOST_GAP))
        trials = [rules, *((*rules, move) for move in moves if move)]
        best = max(trials, key=lambda trial: explained(trial, before, after).sum())
        if best is rules:
            break
        rules = best
    return Rulebook(rules, len(before.heights), len(before), int(explained(rules, before, after).sum()))


def find_policy(before: Tables, after: Tables) -> Rulebook:
    """A card that goes later in a turn can pass for one that goes first, so try without each discard too."""
    discards = _find_discards(before, after)
    fewer = combinations(discards, len(discards) - 1) if len(discards) > 1 else []
    books = [_with_moves(some, before, after) for some in (*fewer, discards)]
    return max(books, key=lambda book: book.turns_explained)


def find_choices(before: Tables, after: Tables) -> Choices:
    """A turn shows its move if one move explains it, and the moved card still lies in the gap."""
    no_moves = Choices(_find_discards(before, after), moves=(), must_fill=False, piles=len(before.heights))
    stalled = play_turn(no_moves.discards, before.copy())
    moved = after_moves(replace(no_moves, moves=(Rule((), ANY_GAP),)), stalled)
    would_show = moved.tables.heights[moved.gaps, np.arange(len(moved.gaps))] > 0
    shown = would_show & moved.tables.equals(after[moved.parents])
    if shown.sum() * _TURNS_A_SLIP <= len(before):
        return no_moves
    offered = np.zeros(stalled.heights.shape, bool)
    offered[moved.sources[would_show], moved.parents[would_show]] = True
    turns = moved.parents[shown]
    conditions = binding_conditions(_answers(Tops(stalled, turns)), offered[:, turns], moved.sources[shown])
    bound = replace(no_moves, moves=(Rule(conditions, ANY_GAP),), must_fill=True)
    refusals = np.count_nonzero(~bound.may_deal(Tops(after)))
    return replace(bound, must_fill=bool(refusals * _MOVES_A_REFUSAL < len(turns)))


def find_hops(decks: Decks, orders: Sequence[Sequence[int]]) -> Hops:
    """Learn from the positions turned in each game. Where a game ends, every face-up card was passed over."""
    size = decks.shape[1]
    rows = []
    for game, order in enumerate(orders):
        rows += [(game, start, end, True) for start, end in pairwise(order)]
        rows += [(game, order[-1], end, False) for end in range(size) if end not in order]
    games, starts, ends, went = np.array(rows).T
    played = went.astype(bool)
    ranks = decks.astype(int)
    pairs = Pairs(ranks[games, starts], ranks[games, ends], (ends - starts) % size, size)
    answers = {name: question(pairs) for name, question in HOP_QUESTIONS.items()}
    hops = Hops((), hops_watched=int(played.sum()), hops_explained=0)
    while len(hops.ways) < _MOST_RULES:
        way = telling_conditions(answers, played & ~hops.allow(pairs), ~played)
        if way is None:
            break
        hops = replace(hops, ways=(*hops.ways, way))
    return replace(hops, hops_explained=int((played & hops.allow(pairs)).sum()))
