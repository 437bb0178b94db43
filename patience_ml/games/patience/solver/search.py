"""Exact best play: a depth-first search over deals that remembers only the cards that mattered.

Each deal's frame lists every table that the turn can reach, then deals on each of them.
"""

from typing import Any, NamedTuple

import numpy as np

from patience_ml._kernels.marks import inner_kernel, lazy_search, step
from patience_ml._kernels.words import as_word, count_bits
from patience_ml._types import Array, Decks
from patience_ml.games.patience.cards import DEALT
from patience_ml.games.patience.engine.packed import GRID_SIZE, deal_on, deals_in, lay_out, moved_bits, up_to
from patience_ml.games.patience.engine.transcripts import ACTIONS, MOST_ACTIONS, Transcripts, is_shift, write
from patience_ml.games.patience.engine.turn import MOVED, PLACES, TOPS, list_turn, new_tables, trace
from patience_ml.games.patience.rules import Rules

# Columns of Workspace.frames and .memory.
FIRST, END, CURRENT, SEEN, FEWEST, ENTRY_PLACES, ENTRY_MOVED, BUCKET = range(8)
M_SEEN, M_PLACES, M_MOVED, M_GAIN, M_DEAL, M_NEXT = range(6)
_MANY = 99
_FEW_NODES = 20_000  # About two seconds in the interpreter.
_MOST_TABLES = 1 << 18
_MOST_LOOKS = 96  # Past this, looking further back costs more than searching again.


class SearchPruning(NamedTuple):
    """The pruning rules. Tests switch each off and must get the same answers."""

    remember: bool = True
    shortcuts: bool = True
    last_turn: bool = True


class Workspace(NamedTuple):
    """The memory of one search, reused from deck to deck."""

    grid: Array  # The deck, as `packed` lays it out.
    tables: Array  # The tables of each turn along the line being tried.
    frames: Array  # For each deal, where its tables are and how far the search has got.
    memory: Array  # A row for each finished search.
    buckets: Array  # For each hash, the newest entry of the memory.
    entries: Array  # How many have been made, and the first that belongs to this deck.
    actions: Array  # The game that `solve` found.


def new_workspace(entries: int = 1 << 16) -> Workspace:
    """Return a workspace that remembers at most `entries` positions, a power of two."""
    return Workspace(
        np.zeros(GRID_SIZE, np.int64),
        new_tables(_MOST_TABLES),
        np.zeros((16, 8), np.int64),
        np.empty((entries, 6), np.int64),
        np.zeros(entries // 8, np.int64),
        np.ones(2, np.int64),
        np.empty(_MOST_TABLES, np.int64),
    )


@step
def _recall(space: Workspace, bucket: int, deal: int, places: int, moved: int) -> int:
    """Find a finished search that saw only cards which lie the same way here, or return -1.

    Cards that no line of play uncovered cannot have changed what it did, so its gain holds.
    """
    memory, oldest = space.memory, space.entries[1]
    entry, before = space.buckets[np.uint64(bucket)], -1
    for _ in range(_MOST_LOOKS):
        if entry < oldest:
            break
        row = np.uint64(entry - oldest)
        seen = memory[row, M_SEEN]
        same = (places & seen == memory[row, M_PLACES]) & (moved & moved_bits(seen) == memory[row, M_MOVED])
        if same & (memory[row, M_DEAL] == deal):
            if before >= 0:  # To the front, as the next table is likely to want it too.
                memory[before, M_NEXT], memory[row, M_NEXT] = memory[row, M_NEXT], space.buckets[bucket]
                space.buckets[bucket] = entry
            return int(entry - oldest)
        entry, before = memory[row, M_NEXT], entry - oldest
    return -1


@step
def _remember(space: Workspace, deal: int, seen: int, gain: int) -> None:
    memory, frame = space.memory, space.frames[deal]
    row = space.entries[0] - space.entries[1]
    if row == len(memory):  # Full: start afresh, as recent positions are the likeliest to recur.
        space.entries[1], row = space.entries[0], 0
    memory[row, M_SEEN], memory[row, M_GAIN], memory[row, M_DEAL] = seen, gain, deal
    memory[row, M_PLACES] = frame[ENTRY_PLACES] & seen
    memory[row, M_MOVED] = frame[ENTRY_MOVED] & moved_bits(seen)
    memory[row, M_NEXT] = space.buckets[frame[BUCKET]]
    space.buckets[frame[BUCKET]] = space.entries[0]
    space.entries[0] += 1


@inner_kernel
def search(
    space: Workspace, dealt: int, start: int, rules: Rules, pruning: SearchPruning, goal: int, budget: int
) -> tuple[int, int]:
    """Return the fewest cards left and the nodes used, which exceed `budget` if it ran out.

    Play begins with the cards of deal `start` just put down. The search stops at a game that leaves
    `goal` cards, and that game is then on the frames.
    """
    grid, tables, frames = space.grid, space.tables, space.frames
    deals, best, nodes, deal = deals_in(dealt), _MANY, 0, start - 1
    # Once no deal can cover a card, holding one back or moving a lone one gains nothing.
    last_rules = Rules(rules.any_card_moves, False, True)
    tables[0, PLACES], tables[0, MOVED], tables[0, TOPS] = dealt & up_to(deal), 0, 0
    frames[deal, FIRST], frames[deal, END], frames[deal, CURRENT] = 0, 1, 1
    while True:
        frame = frames[deal]
        if frame[CURRENT] == frame[FIRST]:
            if deal < start:
                return best, nodes
            seen = frame[SEEN] & up_to(deal - 1)
            if pruning.remember:
                _remember(space, deal, seen, frame[FEWEST] - count_bits(frame[ENTRY_PLACES]))
            deal -= 1
            frames[deal, SEEN] |= seen
            frames[deal, FEWEST] = min(frames[deal, FEWEST], frame[FEWEST])
            continue
        frame[CURRENT] -= 1  # Last first: tables with more moves behind them win more often.
        row = np.uint64(frame[CURRENT])
        places, moved, tops = tables[row, PLACES], tables[row, MOVED], tables[row, TOPS]
        if tops < 0:  # A shortcut leads on from it.
            continue
        left = count_bits(places)
        if deal == deals:
            best, frame[FEWEST] = min(best, left), min(frame[FEWEST], left)
            if left <= goal:
                return left, nodes
            continue
        bucket = as_word((tops * 16 + deal) * 0x1E3779B97F4A7C15) >> 40 & len(space.buckets) - 1
        known = _recall(space, bucket, deal + 1, places, moved)
        if known >= 0 and left + space.memory[known, M_GAIN] > goal:
            left += space.memory[known, M_GAIN]
            best, frame[FEWEST] = min(best, left), min(frame[FEWEST], left)
            frame[SEEN] |= space.memory[known, M_SEEN]
            continue
        if nodes > budget and best < _MANY:
            return best, nodes
        deal += 1
        first, frame = frame[END], frames[deal]
        table = deal_on(grid, dealt, (places, moved, tops), deal)
        now = last_rules if deal == deals and pruning.last_turn else rules
        end, seen = list_turn(grid, tables, now, pruning.shortcuts, first, table)
        if end < 0:
            return best, budget + 1
        nodes += end - first
        frame[FIRST], frame[END], frame[CURRENT] = first, end, end
        frame[SEEN], frame[FEWEST] = seen, _MANY
        frame[ENTRY_PLACES], frame[ENTRY_MOVED], frame[BUCKET] = places, moved, bucket


def _is_proven(found: tuple[Any, ...]) -> bool:
    _, proven, *_ = found
    return bool(np.all(proven))


@step
def forget(space: Workspace) -> None:
    """Start a new deck. Older entries are told by their numbers, so nothing needs clearing."""
    space.entries[1] = space.entries[0]


@lazy_search(_FEW_NODES, _is_proven)
def fewest_left(
    space: Workspace, decks: Decks, codes: Array, rules: Rules, pruning: SearchPruning, suits: int, budget: int
) -> tuple[Array, Array]:
    """Return for each deck the fewest cards left that were found, and whether that is proven."""
    left, proven = np.empty(len(decks), np.int8), np.empty(len(decks), np.bool_)
    for row in range(len(decks)):
        forget(space)
        dealt = lay_out(decks[row], codes, space.grid)
        left[row], nodes = search(space, dealt, 1, rules, pruning, suits, budget)
        proven[row] = nodes <= budget or left[row] == suits
    return left, proven


@lazy_search(_FEW_NODES, _is_proven)
def solve(
    space: Workspace, dealt: int, start: int, rules: Rules, pruning: SearchPruning, goal: int, budget: int
) -> tuple[int, bool, int]:
    """Return the fewest cards left that were found, whether that is proven, and the number of `space.actions`.

    No game can leave fewer than `goal`.
    """
    forget(space)
    left, nodes = search(space, dealt, start, rules, pruning, goal, budget)
    if goal < left < _MANY:  # Go straight back to that game, past all that is remembered as worse.
        search(space, dealt, start, rules, pruning, left, 1 << 62)
    count = 0
    if left < _MANY:
        for deal in range(start, deals_in(dealt) + 1):
            count = trace(space.tables, space.frames[deal, CURRENT], space.actions, count)
    return left, nodes <= budget or left == goal, count


@lazy_search(_FEW_NODES, _is_proven)
def best_games(
    space: Workspace, decks: Decks, codes: Array, rules: Rules, pruning: SearchPruning, suits: int, budget: int
) -> tuple[Transcripts, Array]:
    """Return the best games, and which are proven. In place of one that is not, the cards are only dealt."""
    out = np.empty((2, len(decks) * MOST_ACTIONS), np.int64)
    ends = np.empty(len(decks), np.int64)
    proven = np.empty(len(decks), np.bool_)
    count = 0
    for row in range(len(decks)):
        dealt = lay_out(decks[row], codes, space.grid)
        _, proven[row], actions = solve(space, dealt, 1, rules, pruning, suits, budget)
        if not proven[row]:
            actions = deals_in(dealt)
            for index in range(actions):
                space.actions[index] = DEALT
        table = 0, 0, 0
        deal = 0
        for action in space.actions[:actions]:
            deal += action == DEALT
            table, count = write(space.grid, dealt, table, action, deal, out, count)
        while is_shift(out[ACTIONS, count - 1]):  # A move to a gap that brings no discard is idle at the end.
            count -= 1
        ends[row] = count
    return Transcripts(out[ACTIONS, :count], ends), proven
