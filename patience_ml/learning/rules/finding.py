"""Finding rules by watching: which cards were played and which passed over, and the conditions that say why.

In a game of piles no move is ever shown, only the table before and after each turn.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from heapq import nlargest
from itertools import combinations, pairwise
from math import log
from typing import NamedTuple

import numpy as np

from patience_ml._types import Array, Decks
from patience_ml.learning.rules import rulebook
from patience_ml.learning.rules.hops import HOP_QUESTIONS, Hops, Pairs
from patience_ml.learning.rules.imagining import after_moves
from patience_ml.learning.rules.rulebook import Choices, Condition, Rule, Rulebook, first_pile, play_turn
from patience_ml.learning.rules.tables import QUESTIONS, Games, Tables, Tops, turns_of

GAMES_WATCHED = 300
"""A hundred are nearly always enough. The rest make sure of the rare cases."""
_MOST_RULES = 8
_TURNS_A_SLIP = 1000
"""Moves that are seen no more often than this are taken for mistakes in the record."""
_MOVES_A_REFUSAL = 20
"""A player who makes this many moves for each one left unmade is taken to have no choice."""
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
        rules += (Rule(conditions, rulebook.OFF),)
    return rules


def _next_move(action: str, stalled: Tables, after: Tables) -> Rule | None:
    """The card that ends at the bottom of the first gap moved first, unless the first was then discarded."""
    tops = Tops(stalled)
    gaps = tops.heights == 0
    is_clear = gaps.any(axis=0) & (gaps | after.hold(tops.cards.T).T).all(axis=0)
    filling = after.cards[np.arange(len(after)), first_pile(gaps, action == rulebook.RIGHTMOST_GAP), 1]
    played = is_clear & ~gaps & (tops.cards == filling)
    # A rule acts on the leftmost card that it fits, so nothing is known of those further right.
    is_further_left = played.cumsum(axis=0) == 0
    conditions = telling_conditions(_answers(tops), played, is_clear & ~gaps & is_further_left)
    return None if conditions is None else Rule(conditions, action)


def _with_moves(rules: tuple[Rule, ...], before: Tables, after: Tables) -> Rulebook:
    """Add moves for as long as one explains more turns."""
    while len(rules) < _MOST_RULES:
        stalled = play_turn(rules, before.copy())
        moves = (_next_move(action, stalled, after) for action in (rulebook.LEFTMOST_GAP, rulebook.RIGHTMOST_GAP))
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


def _find_choices(before: Tables, after: Tables) -> Choices:
    """A turn shows its move if one move explains it, and the moved card still lies in the gap."""
    no_moves = Choices(_find_discards(before, after), moves=(), must_fill=False, piles=len(before.heights))
    stalled = play_turn(no_moves.discards, before.copy())
    moved = after_moves(replace(no_moves, moves=(Rule((), rulebook.ANY_GAP),)), stalled)
    would_show = moved.tables.heights[moved.gaps, np.arange(len(moved.gaps))] > 0
    shown = would_show & moved.tables.equals(after[moved.parents])
    if shown.sum() * _TURNS_A_SLIP <= len(before):
        return no_moves
    offered = np.zeros(stalled.heights.shape, bool)
    offered[moved.sources[would_show], moved.parents[would_show]] = True
    turns = moved.parents[shown]
    conditions = binding_conditions(_answers(Tops(stalled, turns)), offered[:, turns], moved.sources[shown])
    bound = replace(no_moves, moves=(Rule(conditions, rulebook.ANY_GAP),), must_fill=True)
    refusals = np.count_nonzero(~bound.may_deal(Tops(after)))
    return replace(bound, must_fill=bool(refusals * _MOVES_A_REFUSAL < len(turns)))


def find_rules(decks: Decks, games: Games, free_games: Games, shuffled: bool = False) -> tuple[Rulebook, Choices]:
    """Learn a game of piles: the policy from one player's games of some decks, and the choices from another's."""
    return find_policy(*turns_of(decks, games, shuffled)), _find_choices(*turns_of(decks, free_games, shuffled))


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
