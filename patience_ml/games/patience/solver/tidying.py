"""Making a search's game fit for a person to play: as good, and without the moves that lead nowhere."""

from patience_ml.games.patience.moves import DEAL, Deal, Discard, PatienceMove, Shift, count_shifts
from patience_ml.games.patience.position import PatiencePosition
from patience_ml.games.patience.solver import best
from patience_ml.games.solver import Line

_SHORTCUT_BUDGET = 3000


def tidy(position: PatiencePosition, line: Line) -> list[PatienceMove]:
    """Return moves from a position that reach the line's score."""
    moves = line.moves
    if position.rules.has_spares:
        moves = _without_needless_shifts(position, _with_plain_ending(position, line), line.value)
    if position.rules.lone_moves:
        moves = _without_detours(position, moves)
    while moves and isinstance(moves[-1], Shift):
        moves = moves[:-1]
    end = position.copy()
    for move in moves:
        end.push(move)
    end.finish_win()
    return end.moves[len(position.moves) :]


def _without_detours(position: PatiencePosition, moves: list[PatienceMove]) -> list[PatienceMove]:
    """Cut the moves to gaps that come back to a table, and join those that move one card twice running."""
    current = position.copy()
    kept: list[PatienceMove] = []
    run: list[tuple[Shift, str]] = []  # The latest moves to gaps, each with the piles before it.
    for move in moves:
        before = current.piles_text()
        current.push(move)
        tables = [piles for _, piles in run]
        if not isinstance(move, Shift):
            kept += [*(shift for shift, _ in run), move]
            run = []
        elif current.piles_text() in tables:
            del run[tables.index(current.piles_text()) :]
        elif run and run[-1][0].card == move.card:
            run[-1] = move, tables[-1]
        else:
            run.append((move, before))
    return [*kept, *(shift for shift, _ in run)]


def _with_plain_ending(position: PatiencePosition, line: Line) -> list[PatienceMove]:
    """From the first deal at which it does as well, play on with no lone move and no discard held back."""
    plain = position.rules._replace(lone_moves=False, compulsory_discards=True)
    current = position.copy()
    for index, move in enumerate(line.moves):
        if index == 0 or line.moves[index - 1] == DEAL:
            ending = best.depth_first(current, plain, line.value, _SHORTCUT_BUDGET)
            if ending.value == line.value and count_shifts(ending.moves) <= count_shifts(line.moves[index:]):
                return line.moves[:index] + ending.moves
        current.push(move)
    return line.moves


def _without_needless_shifts(position: PatiencePosition, moves: list[PatienceMove], score: int) -> list[PatienceMove]:
    """Leave out each move to a gap that the rest of the game turns out not to need."""
    while True:
        before = position.copy()
        shifts = count_shifts(moves)
        index = 0
        while index < len(moves):
            if isinstance(moves[index], Shift):
                end = _imitate(before, moves[index + 1 :])
                if end.outcome <= score:
                    moves = end.moves[len(position.moves) :]
                    continue
            before.push(moves[index])
            index += 1
        if count_shifts(moves) == shifts:
            return moves


def _imitate(position: PatiencePosition, moves: list[PatienceMove]) -> PatiencePosition:
    """Follow moves as far as the table allows: a blocked discard waits, and a blocked move tries another gap."""
    end = position.copy()
    waiting: set[int] = set()
    for move in moves:
        if isinstance(move, Deal):
            end.push(move)
        elif isinstance(move, Discard):
            waiting.add(move.card)
        elif end.piles[move.gap] == [move.card]:
            continue
        elif (gaps := end.gaps()) and move.card in end.movable(lone=True):
            end.push(move if move.gap in gaps else Shift(move.card, gaps[0]))
        while waiting and (due := waiting.intersection(end.discardable())):
            waiting.remove(min(due))
            end.push(Discard(min(due)))
    return end
