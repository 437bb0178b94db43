"""The best play from one position, under any rules: which search to run, and its result as moves."""

import threading
from typing import NamedTuple

from patience_ml.games.patience.cards import DEALT, NO_GAME
from patience_ml.games.patience.engine.packed import deals_in
from patience_ml.games.patience.moves import DEAL, Discard, PatienceMove, Shift, moves_of
from patience_ml.games.patience.players.policies import play_standard
from patience_ml.games.patience.position import PatiencePosition
from patience_ml.games.patience.rules import Rules
from patience_ml.games.patience.solver import search, spares
from patience_ml.games.solver import Line

_NARROW_BUDGET = 10_000
_WIDTHS = (16, 64, 256, 1024, 4096)

_local = threading.local()


class Stages(NamedTuple):
    """The stages of `_close_in` and the sweeps' rules, for the tests to switch off."""

    sweep: spares.SweepPruning = spares.SweepPruning()
    depth_first: bool = True
    bounds: bool = True


ALL_STAGES = Stages()


def workspace(large: bool = False) -> search.Workspace:
    """Return this thread's memory for the depth-first solver. The small one fits in the processor's cache."""
    spaces: dict[bool, search.Workspace] = vars(_local).setdefault("spaces", {})
    if large not in spaces:
        spaces[large] = search.new_workspace(1 << 21 if large else 1 << 16)
    return spaces[large]


def best_line(
    position: PatiencePosition, budget: int, *, verdict_only: bool = False, stages: Stages = ALL_STAGES
) -> Line:
    """Return the best play from a position that has had a deal. With `verdict_only`, stop once a win is ruled out."""
    if position.rules.has_spares:
        line = _close_in(position, budget, verdict_only, stages)
    else:
        line = depth_first(position, position.rules, 0, budget)
    if line.value > line.bound:  # A search cut short must not do worse than plain play.
        plain = position.copy()
        play_standard(plain)
        if plain.outcome < line.value:
            return Line(plain.outcome, line.bound, plain.moves[len(position.moves) :])
    return line


def depth_first(position: PatiencePosition, rules: Rules, bound: int, budget: int) -> Line:
    """Search depth first, under the position's rules or narrower ones, for a score as low as `bound`."""
    space = workspace(large=not rules.compulsory_discards)
    grid, dealt, start = position.layout()
    space.grid[:] = grid
    left, proven, count = search.solve(
        space, dealt, start, rules, search.SearchPruning(), position.suits + bound, budget
    )
    end = position.copy()
    end.follow(moves_of(space.actions[:count]), rules.compulsory_discards)
    score = int(left) - position.suits
    return Line(score, score if proven else bound, end.moves[len(position.moves) :])


def _close_in(position: PatiencePosition, budget: int, verdict_only: bool, stages: Stages) -> Line:
    """Close in from both sides: ever wider sweeps for a better game, easier games for a bound.

    Sweeps settle open decks. What they leave is mostly lost, and goes to the depth-first search.
    """
    best = NO_GAME
    bound = 0
    moves: list[PatienceMove] = []
    if stages.depth_first:  # A game under narrower rules is a game under these too.
        narrow = position.rules._replace(compulsory_discards=True)
        best, _, moves = depth_first(position, narrow, 0, min(budget, _NARROW_BUDGET))
    grid, dealt, start = position.layout()
    skips = [*range(deals_in(dealt) - 1, start - 1, -1), 0] if stages.bounds else []
    useless = deals_in(dealt)  # Skipping this many deals, or more, gives no higher bound.

    def is_over() -> bool:
        return best <= bound or budget <= 0 or (verdict_only and bound > 0)

    for width in _WIDTHS:
        if is_over():
            break
        sweep = spares.new_sweep(grid, width)
        for skip in (None, *skips):  # None is the true game.
            if is_over() or (skip is not None and skip >= useless):
                continue
            mode = spares.Mode(position.rules.any_card_moves, stages.sweep, skip is not None, skip or 0)
            score, index, complete, nodes = spares.run_sweep(sweep, dealt, start, mode, bound, budget)
            budget -= nodes
            if skip is None and score < best:
                best = score
                moves = _settle(position, sweep, index)
            if skip is not None and (complete or score <= bound):
                useless = skip
            if complete:
                bound = max(bound, score)
    if stages.depth_first and not is_over():
        line = depth_first(position, position.rules, bound, budget)
        return line if line.value < best else Line(best, line.bound, moves)
    return Line(best, bound, moves)


def _settle(position: PatiencePosition, sweep: spares.Sweep, index: int) -> list[PatienceMove]:
    """Turn a sweep's game into real moves: each card is discarded when it last became a spare."""
    steps = []  # From the end back: each action, and the cards that are real after it or ever again.
    needed = 0
    while sweep.kept[spares.PARENT, index] >= 0:
        _, real, moved, parent, action = sweep.kept[:, index].tolist()
        needed |= spares.real_cards(sweep.grid, real, moved)
        steps.append((action, needed))
        index = parent
    end = position.copy()
    for number, (action, needed) in enumerate(reversed(steps)):
        if action == DEALT and number:
            end.push(DEAL)
        elif action > 0 and any(action >> 8 in pile for pile in end.piles):
            end.push(Shift(action >> 8, action & 255))
        # Lowest first, as one of these cards may be the only one that beats another.
        for card in sorted(end.discardable()):
            if not needed & spares.bit_of(card):
                end.push(Discard(card))
    return end.moves[len(position.moves) :]
