"""Exact best play: a depth-first search over deals that remembers only the cards that mattered.

Each deal's frame lists every table that the turn can reach, then deals on each of them.
"""

from typing import Any, NamedTuple

import numpy as np

from patience_ml._kernels import inner_kernel, lazy_search, step
from patience_ml._kernels.words import as_word, count_bits
from patience_ml._types import Array, Decks
from patience_ml.games.patience import packed
from patience_ml.games.patience.cards import DEALT, NO_GAME, Rules
from patience_ml.games.patience.packed import GRID_SIZE, MOVED, PASSED_THROUGH, PLACES, TOO_MANY, TOPS, Table
from patience_ml.games.patience.transcripts import ACTIONS, MOST_ACTIONS, Transcripts, is_shift, write

# A frame is one deal of the line that is being tried. Its turn's tables are the rows from FIRST to END,
# and those before CURRENT are still to be tried. So far they have SEEN some places, and left at best FEWEST cards.
# The last three columns are of the table that it was dealt on.
FIRST, END, CURRENT, SEEN, FEWEST, ENTRY_PLACES, ENTRY_MOVED, BUCKET = range(8)
# The memory of a finished frame: the places that it saw, what lay on them, and how many cards the table then
# gained by the end. Last come its deal, and the next entry in its bucket.
M_SEEN, M_PLACES, M_MOVED, M_GAIN, M_DEAL, M_NEXT = range(6)
_MADE, _OLDEST = range(2)
_UNKNOWN = -1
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
    entries: Array  # How many have been _MADE, and the _OLDEST that still counts.
    actions: Array  # The game that `solve` found.


def new_workspace(entries: int = 1 << 16) -> Workspace:
    """Return a workspace that remembers at most `entries` positions, a power of two."""
    return Workspace(
        np.zeros(GRID_SIZE, np.int64),
        packed.new_tables(_MOST_TABLES),
        np.zeros((16, 8), np.int64),
        np.empty((entries, 6), np.int64),
        np.zeros(entries // 8, np.int64),
        np.ones(2, np.int64),
        np.empty(_MOST_TABLES, np.int64),
    )


@step
def _recall(space: Workspace, bucket: int, deal: int, places: int, moved: int) -> int:
    """Return the row of a finished search that saw only cards which lie the same way here, or _UNKNOWN.

    Cards that no line of play uncovered cannot have changed what it did, so its gain holds.
    """
    memory = space.memory
    oldest = space.entries[_OLDEST]
    entry = space.buckets[np.uint64(bucket)]
    before = _UNKNOWN
    for _ in range(_MOST_LOOKS):
        if entry < oldest:
            break
        row = np.uint64(entry - oldest)
        seen = memory[row, M_SEEN]
        same = (places & seen == memory[row, M_PLACES]) & (moved & packed.moved_bits(seen) == memory[row, M_MOVED])
        if same & (memory[row, M_DEAL] == deal):
            if before != _UNKNOWN:  # To the front, as the next table is likely to want it too.
                memory[before, M_NEXT] = memory[row, M_NEXT]
                memory[row, M_NEXT] = space.buckets[bucket]
                space.buckets[bucket] = entry
            return int(entry - oldest)
        before = entry - oldest
        entry = memory[row, M_NEXT]
    return _UNKNOWN


@step
def _forget(space: Workspace) -> None:
    """Empty the memory. Older entries are told by their numbers, so nothing needs clearing."""
    space.entries[_OLDEST] = space.entries[_MADE]


@step
def _remember(space: Workspace, deal: int, seen: int) -> None:
    memory = space.memory
    frame = space.frames[deal]
    if space.entries[_MADE] - space.entries[_OLDEST] == len(memory):
        _forget(space)  # It is full, and recent positions are the likeliest to recur.
    row = space.entries[_MADE] - space.entries[_OLDEST]
    memory[row, M_SEEN] = seen
    memory[row, M_PLACES] = frame[ENTRY_PLACES] & seen
    memory[row, M_MOVED] = frame[ENTRY_MOVED] & packed.moved_bits(seen)
    memory[row, M_GAIN] = frame[FEWEST] - count_bits(frame[ENTRY_PLACES])
    memory[row, M_DEAL] = deal
    memory[row, M_NEXT] = space.buckets[frame[BUCKET]]
    space.buckets[frame[BUCKET]] = space.entries[_MADE]
    space.entries[_MADE] += 1


@step
def _close_frame(space: Workspace, deal: int, remember: bool) -> None:
    """Hand what a deal's search found to the deal before."""
    frames = space.frames
    # This deal's cards, and later ones, are the same for every table.
    seen = frames[deal, SEEN] & packed.up_to(deal - 1)
    if remember:
        _remember(space, deal, seen)
    frames[deal - 1, SEEN] |= seen
    frames[deal - 1, FEWEST] = min(frames[deal - 1, FEWEST], frames[deal, FEWEST])


@step
def _open_frame(space: Workspace, dealt: int, deal: int, table: Table, rules: Rules, shortcuts: bool) -> int:
    """Make a deal on a table, and list its turn. Return the number of tables, or TOO_MANY."""
    first = space.frames[deal - 1, END]
    just_dealt = packed.deal_on(space.grid, dealt, table, deal)
    end, seen = packed.list_turn(space.grid, space.tables, rules, shortcuts, first, just_dealt)
    places, moved, _ = table
    frame = space.frames[deal]
    frame[FIRST] = first
    frame[END] = end
    frame[CURRENT] = end
    frame[SEEN] = seen
    frame[FEWEST] = NO_GAME
    frame[ENTRY_PLACES] = places
    frame[ENTRY_MOVED] = moved
    return TOO_MANY if end == TOO_MANY else end - first


@inner_kernel
def search(
    space: Workspace, dealt: int, start: int, rules: Rules, pruning: SearchPruning, goal: int, budget: int
) -> tuple[int, int]:
    """Return the fewest cards left and the nodes used, which exceed `budget` if it ran out.

    Play begins with the cards of deal `start` just put down. The search stops at a game that leaves
    `goal` cards, and that game is then on the frames.
    """
    frames = space.frames
    last_deal = packed.deals_in(dealt)
    # Once no deal can cover a card, holding one back or moving a lone one gains nothing.
    last_rules = Rules(rules.any_card_moves, lone_moves=False, compulsory_discards=True)
    # The first frame has one table: the cards that lie beneath deal `start`.
    deal = start - 1
    space.tables[0, PLACES] = dealt & packed.up_to(deal)
    space.tables[0, MOVED] = 0
    space.tables[0, TOPS] = 0
    frames[deal, FIRST] = 0
    frames[deal, END] = 1
    frames[deal, CURRENT] = 1
    best = NO_GAME
    nodes = 0
    while True:
        frame = frames[deal]
        if frame[CURRENT] == frame[FIRST]:  # Every table of this turn has been tried.
            if deal < start:
                return best, nodes
            _close_frame(space, deal, pruning.remember)
            deal -= 1
            continue
        frame[CURRENT] -= 1  # Last first: tables with more moves behind them win more often.
        table = packed.table_at(space.tables, frame[CURRENT])
        places, moved, tops = table
        if tops == PASSED_THROUGH:
            continue
        left = count_bits(places)
        if deal == last_deal:
            best = min(best, left)
            frame[FEWEST] = min(frame[FEWEST], left)
            if left <= goal:
                return left, nodes
            continue
        hashed = as_word((tops * 16 + deal) * 0x1E3779B97F4A7C15) >> 40
        bucket = hashed & (len(space.buckets) - 1)
        known = _recall(space, bucket, deal + 1, places, moved)
        # A game that reaches the goal is searched again, so that its moves are on the frames.
        if known != _UNKNOWN and left + space.memory[known, M_GAIN] > goal:
            left += space.memory[known, M_GAIN]
            best = min(best, left)
            frame[FEWEST] = min(frame[FEWEST], left)
            frame[SEEN] |= space.memory[known, M_SEEN]
            continue
        if nodes > budget and best != NO_GAME:
            return best, nodes
        deal += 1
        frames[deal, BUCKET] = bucket
        turn_rules = last_rules if deal == last_deal and pruning.last_turn else rules
        listed = _open_frame(space, dealt, deal, table, turn_rules, pruning.shortcuts)
        if listed == TOO_MANY:  # Running out of room counts as running out of nodes.
            return best, budget + 1
        nodes += listed


def _is_proven(found: tuple[Any, ...]) -> bool:
    _, proven, *_ = found
    return bool(np.all(proven))


@lazy_search(_FEW_NODES, _is_proven)
def fewest_left(
    space: Workspace, decks: Decks, codes: Array, rules: Rules, pruning: SearchPruning, suits: int, budget: int
) -> tuple[Array, Array]:
    """Return for each deck the fewest cards left that were found, and whether that is proven."""
    left = np.empty(len(decks), np.int8)
    proven = np.empty(len(decks), np.bool_)
    for row in range(len(decks)):
        _forget(space)
        dealt = packed.lay_out(decks[row], codes, space.grid)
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
    _forget(space)
    left, nodes = search(space, dealt, start, rules, pruning, goal, budget)
    if goal < left < NO_GAME:  # Go straight back to that game, past all that is remembered as worse.
        search(space, dealt, start, rules, pruning, left, 1 << 62)
    count = 0
    if left < NO_GAME:
        for deal in range(start, packed.deals_in(dealt) + 1):
            count = packed.trace(space.tables, space.frames[deal, CURRENT], space.actions, count)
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
        dealt = packed.lay_out(decks[row], codes, space.grid)
        _, proven[row], actions = solve(space, dealt, 1, rules, pruning, suits, budget)
        if not proven[row]:
            actions = packed.deals_in(dealt)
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
