"""Best play under any rules: which search to run, and its result as moves."""

import threading
from typing import NamedTuple

from patience_ml.games.patience import solver, spares
from patience_ml.games.patience.cards import DEALT
from patience_ml.games.patience.packed import deals_in
from patience_ml.games.patience.policies import play_standard
from patience_ml.games.patience.rules import Rules
from patience_ml.games.patience.table import Table
from patience_ml.games.record import Line

_NARROW_BUDGET = 10_000
_WIDTHS = (16, 64, 256, 1024, 4096)

_local = threading.local()


class Pruning(NamedTuple):
    """The sweeps' rules and the stages of `_close_in`, for the tests to switch off."""

    sweep: spares.Pruning = spares.Pruning()
    depth_first: bool = True
    bounds: bool = True


ALL_RULES = Pruning()


def workspace(large: bool = False) -> solver.Workspace:
    """Return this thread's memory for the depth-first solver. The small one fits in the processor's cache."""
    spaces: dict[bool, solver.Workspace] = vars(_local).setdefault("spaces", {})
    if large not in spaces:
        spaces[large] = solver.new_workspace(1 << 21 if large else 1 << 16)
    return spaces[large]


def needs_sweep(rules: Rules) -> bool:
    return rules.lone_moves and not rules.compulsory_discards


def best_line(table: Table, budget: int, *, verdict_only: bool = False, pruning: Pruning = ALL_RULES) -> Line:
    """Return the best play from a table on. With `verdict_only`, stop once a win is ruled out."""
    table = table.copy()
    if not table.deals:
        table.deal()
    if needs_sweep(table.rules):
        line = _close_in(table, budget, verdict_only, pruning)
    else:
        line = _search(table, table.rules, 0, budget)
    if line.value > line.bound:  # A search cut short must not do worse than plain play.
        plain = table.copy()
        play_standard(plain)
        if plain.score < line.value:
            line = Line(plain.score, line.bound, plain.moves)
    return line._replace(moves=table.moves + _tidy(table, line.moves))


def _tidy(table: Table, moves: list[str]) -> list[str]:
    """Cut the moves that lead nowhere: a card moved twice running, a return to a table, and any at the end."""
    while moves and moves[-1].startswith("move"):
        moves = moves[:-1]
    if not table.rules.lone_moves:
        return moves
    game, kept = table.copy(), list[str]()
    tables = [repr(game.piles)]  # One before each kept move, and the present one.
    for move in moves:
        game.apply(move)
        now = repr(game.piles)
        last_change = max((index for index, made in enumerate(kept, 1) if not made.startswith("move")), default=0)
        if move.startswith("move") and now in tables[last_change:]:
            back = tables.index(now, last_change)
            del kept[back:], tables[back + 1 :]
        elif move.startswith("move") and kept and kept[-1][:-1] == move[:-1]:
            kept[-1], tables[-1] = move, now
        else:
            kept.append(move)
            tables.append(now)
    return kept


def _search(table: Table, rules: Rules, bound: int, budget: int) -> Line:
    space, (grid, dealt, start), game = workspace(not rules.compulsory_discards), table.layout(), table.copy()
    space.grid[:] = grid
    left, proven, actions = solver.solve(space, dealt, start, rules, solver.Pruning(), table.suits + bound, budget)
    game.follow(actions, rules.compulsory_discards)
    return Line(left - table.suits, left - table.suits if proven else bound, game.moves)


def _close_in(table: Table, budget: int, verdict_only: bool, pruning: Pruning) -> Line:
    """Close in from both sides: ever wider sweeps for a better game, easier games for a bound.

    Sweeps settle open decks. What they leave is mostly lost, and goes to the depth-first search.
    """
    best, bound, moves = 99, 0, list[str]()
    if pruning.depth_first:  # A game under narrower rules is a game under these too.
        narrow = table.rules._replace(compulsory_discards=True)
        best, _, moves = _search(table, narrow, 0, min(budget, _NARROW_BUDGET))
    grid, dealt, start = table.layout()
    skips = [*range(deals_in(dealt) - 1, start - 1, -1), 0] if pruning.bounds else []
    useless = 99  # Skipping this many deals, or more, gives no higher bound.

    def is_over() -> bool:
        return best <= bound or budget <= 0 or (verdict_only and bound > 0)

    for width in _WIDTHS:
        if is_over():
            break
        sweep = spares.new_sweep(grid, width)
        for skip in (None, *skips):  # None is the true game.
            if is_over() or (skip is not None and skip >= useless):
                continue
            mode = spares.Mode(table.rules.any_card_moves, pruning.sweep, skip is not None, skip or 0)
            score, index, complete, nodes = spares.run_sweep(sweep, dealt, start, mode, bound, budget)
            budget -= nodes
            if skip is None and score < best:
                best, moves = score, _settle(table, sweep, index)
            if skip is not None and (complete or score <= bound):
                useless = skip
            bound = max(bound, score) if complete else bound
    if pruning.depth_first and not is_over():
        line = _search(table, table.rules, bound, budget)
        return line if line.value < best else Line(best, line.bound, moves)
    return Line(best, bound, moves)


def _settle(table: Table, sweep: spares.Sweep, index: int) -> list[str]:
    """Turn a sweep's game into real moves: each card is discarded when it last became a spare."""
    steps = []
    while sweep.kept[spares.PARENT, index] >= 0:
        _, real, moved, parent, move = sweep.kept[:, index].tolist()
        steps.append((move, spares.real_cards(sweep.grid, real, moved)))
        index = parent
    needed, later = [], 0  # After each step, the cards that are real then or ever again.
    for _, cards in steps:
        later |= cards
        needed.append(later)
    game = table.copy()
    for number, ((move, _), kept) in enumerate(zip(steps[::-1], needed[::-1], strict=True)):
        if move == DEALT and number:
            game.deal()
        elif move > 0 and any(move >> 8 in pile for pile in game.piles):
            game.move(move >> 8, move & 255)
        # Lowest first, as one of these cards may be the only one that beats another.
        for card in sorted(game.discardable()):
            if not kept & spares.bit_of(card):
                game.discard(card)
    return game.moves
