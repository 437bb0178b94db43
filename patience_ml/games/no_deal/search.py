"""One depth-first search for every variation and every size of deck, within a node budget."""

from typing import NamedTuple

import numpy as np

from patience_ml._kernels import inner_kernel, lazy_search
from patience_ml._kernels.words import count_bits
from patience_ml._types import Array, Deck
from patience_ml.games.no_deal.graph import BACK, BOUND_COST, FEW_NODES, FORWARD, matching_bound, new_scratch
from patience_ml.games.no_deal.steps import (
    CLOSED,
    Rules,
    State,
    advance,
    has_won,
    holds,
    is_down,
    most_moves,
    options,
    preferred,
    target_of,
)

LONGEST, SHORTEST, WIN = range(3)
LOST, WON, WON_WITH_CYCLE = range(3)
"""What a game is worth when the aim is WIN."""

_BOUNDLESS = 1 << 30


class Found(NamedTuple):
    """The best game found, its ways, and a value that no game can beat."""

    value: int
    bound: int
    line: Array


@inner_kernel
def _most_turns(
    state: State, deck: Deck, targets: Array, rules: Rules, closed: Array, scratch: Array
) -> tuple[int, int]:
    """Return a bound on the cards that can still be turned, and how many are face up."""
    size = len(deck)
    dead_ends = 0
    face_up = size - count_bits(state.down_low) - count_bits(state.down_high)
    for card in range(size):
        closed[card] = is_down(state, card)
        dead_ends += (1 - int(closed[card])) * int(targets[card, FORWARD] == card)
        if deck[card] == rules.flip_rank and not holds(state.spent_low, state.spent_high, card):
            return _BOUNDLESS, face_up  # A flip may yet bring any card back.
    if not closed[state.position]:
        return face_up, face_up
    # A repeat lets one more card be turned without a feeder. A dead end can only come last.
    matched, _ = matching_bound(targets, closed, state.position, state.repeats > 0, scratch)
    return min(matched + state.repeats, face_up - max(0, dead_ends - 1)), face_up


@inner_kernel
def _hope(state: State, deck: Deck, targets: Array, rules: Rules, aim: int, closed: Array, scratch: Array) -> int:
    """Return a worth that no game from here can exceed. The shortest game is worth the most as -length."""
    if aim == SHORTEST:
        return -state.length
    turns, face_up = _most_turns(state, deck, targets, rules, closed, scratch)
    if aim == LONGEST:
        return min(state.length + turns, rules.win_at)
    return WON_WITH_CYCLE if turns >= min(face_up, rules.win_at - state.length) else LOST


@lazy_search(FEW_NODES, lambda found: found.value == found.bound)
def explore(start: State, deck: Deck, targets: Array, rules: Rules, aim: int, prune: bool, budget: int) -> Found:
    """Find the best game from a state. It always finishes one game, whatever the budget."""
    closed = np.empty(len(deck), np.uint8)
    scratch = new_scratch()
    line = np.empty(most_moves(len(deck), rules), np.uint8)
    best_line = np.empty(0, np.uint8)
    over = options(start, targets, rules) == (CLOSED, CLOSED)
    ceiling = _hope(start, deck, targets, rules, aim, closed, scratch) if prune and not over else _BOUNDLESS
    waiting = [(start, 0, FORWARD)]
    best = -_BOUNDLESS
    while waiting and best < ceiling:
        if budget < 0 and best > -_BOUNDLESS:
            return Found(best, ceiling, best_line)
        state, moves, way = waiting.pop()
        while True:
            budget -= 1
            if moves:
                line[moves - 1] = way
            ahead, behind = options(state, targets, rules)
            if ahead == CLOSED and behind == CLOSED:
                worth = state.length if aim == LONGEST else -state.length
                if aim == WIN:
                    closes = targets[state.position, FORWARD] == 0 or targets[state.position, BACK] == 0
                    worth = (WON_WITH_CYCLE if closes else WON) if has_won(state, len(deck), rules) else LOST
                if worth > best:
                    best = worth
                    best_line = line[:moves].copy()
                break
            way = max(FORWARD, preferred(ahead, behind))
            distinct = target_of(state, targets, FORWARD) != target_of(state, targets, BACK)
            if ahead != CLOSED and behind != CLOSED and distinct:
                budget -= 0 if aim == SHORTEST else BOUND_COST
                if prune and _hope(state, deck, targets, rules, aim, closed, scratch) <= best:
                    break
                waiting.append((advance(state, deck, targets, rules, 1 - way), moves + 1, 1 - way))
            state = advance(state, deck, targets, rules, way)
            moves += 1
    return Found(best, best, best_line)


@lazy_search(FEW_NODES, is_settled=np.isfinite)
def mean_length(start: State, deck: Deck, targets: Array, rules: Rules, forward: float, budget: int) -> float:
    """Return the exact mean length when a choice goes forward with this chance, or NaN past the budget."""
    waiting = [(start, 1.0)]
    total = 0.0
    while waiting:
        state, chance = waiting.pop()
        while True:
            budget -= 1
            if budget < 0:
                return np.nan
            ahead, behind = options(state, targets, rules)
            if ahead == CLOSED and behind == CLOSED:
                total += chance * state.length
                break
            way = preferred(ahead, behind)
            if way < 0 and target_of(state, targets, FORWARD) != target_of(state, targets, BACK):
                waiting.append((advance(state, deck, targets, rules, BACK), chance * (1 - forward)))
                chance *= forward
            state = advance(state, deck, targets, rules, max(FORWARD, way))
    return total
