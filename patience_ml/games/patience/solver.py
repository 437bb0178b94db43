"""The Patience family's `Solver`: which search to run under which rules, and its result as tidy moves."""

import threading
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from patience_ml._errors import SettingError
from patience_ml._types import Array, Deck, Decks, Row
from patience_ml.decks.pack import Pack
from patience_ml.games.game import BEST
from patience_ml.games.patience import search, spares
from patience_ml.games.patience.cards import CODES, DEALT, NO_GAME, Rules
from patience_ml.games.patience.packed import deals_in
from patience_ml.games.patience.policies import StandardPlayer, play_standard
from patience_ml.games.patience.position import DEAL, Deal, Discard, PatienceMove, PatiencePosition, Shift, moves_of
from patience_ml.games.patience.transcripts import Transcripts
from patience_ml.games.players import Line, Outcomes, Played, Run, Solution, Solver, Wanted, WinCounter, WinTally

_NARROW_BUDGET = 10_000
_SHORTCUT_BUDGET = 3000
_WIDTHS = (16, 64, 256, 1024, 4096)
_PRUNING = search.SearchPruning()

_local = threading.local()


class Stages(NamedTuple):
    """The stages of `_close_in` and the sweeps' rules, for the tests to switch off."""

    sweep: spares.SweepPruning = spares.SweepPruning()
    depth_first: bool = True
    bounds: bool = True


ALL_STAGES = Stages()


def _workspace(large: bool = False) -> search.Workspace:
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
        line = _depth_first(position, position.rules, 0, budget)
    if line.value > line.bound:  # A search cut short must not do worse than plain play.
        plain = position.copy()
        play_standard(plain)
        if plain.outcome < line.value:
            return Line(plain.outcome, line.bound, plain.moves[len(position.moves) :])
    return line


def _depth_first(position: PatiencePosition, rules: Rules, bound: int, budget: int) -> Line:
    """Search depth first, under the position's rules or narrower ones, for a score as low as `bound`."""
    space = _workspace(large=not rules.compulsory_discards)
    grid, dealt, start = position.layout()
    space.grid[:] = grid
    left, proven, count = search.solve(space, dealt, start, rules, _PRUNING, position.suits + bound, budget)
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
        best, _, moves = _depth_first(position, narrow, 0, min(budget, _NARROW_BUDGET))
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
        line = _depth_first(position, position.rules, bound, budget)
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


def count_shifts(moves: list[PatienceMove]) -> int:
    return sum(isinstance(move, Shift) for move in moves)


def _tidy(position: PatiencePosition, line: Line) -> list[PatienceMove]:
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
            ending = _depth_first(current, plain, line.value, _SHORTCUT_BUDGET)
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


def _answers(score: int, may_win: bool, proven: bool) -> Row:
    return {"best_score": score, "winnable": None if may_win and score else score == 0, "proven": proven}


@dataclass(frozen=True)
class PatienceSolver(Solver):
    pack: Pack
    rules: Rules
    suits: int
    best_name = "best_score"

    @property
    def batch(self) -> int:
        return 1000 if self.rules.compulsory_discards else 1

    @property
    def budget(self) -> int:
        return 32_000_000 if self.rules.has_spares else 20_000_000

    @property
    def standard(self) -> StandardPlayer:
        return StandardPlayer(self.rules, self.suits)

    def first_deal(self, deck: Deck) -> PatiencePosition:
        return PatiencePosition.of(deck, self.rules).play([DEAL])

    def best_line(self, position: Any, budget: int) -> Line:
        opening = [] if position.deals else [DEAL]
        dealt = position.copy().play(opening)
        line = best_line(dealt, budget)
        return line._replace(moves=opening + _tidy(dealt, line))

    def transcripts(self, decks: Decks, budget: int) -> tuple[Transcripts, Array]:
        """Where discards are compulsory, return the best games and which are proven."""
        return search.best_games(_workspace(), decks, CODES, self.rules, _PRUNING, self.suits, budget)

    def _best_games(self, decks: Decks, budget: int) -> list[tuple[Played, bool]]:
        """Return each deck's best game, and whether a win is still possible."""
        found = {}
        if self.rules.compulsory_discards:
            written, proven = self.transcripts(decks, budget)
            games = written.games(len(self.pack), self.suits, proven=True)
            found = {row: (games[row], games[row].won) for row in np.flatnonzero(proven).tolist()}
        return [found.get(row) or self._best_game(decks[row], budget) for row in range(len(decks))]

    def _best_game(self, deck: Deck, budget: int) -> tuple[Played, bool]:
        position = PatiencePosition.of(deck, self.rules)
        line = self.best_line(position, budget)
        return Played.of(position.play(line.moves), line.value == line.bound), line.bound == 0

    def games(self, decks: Decks, run: Run) -> list[Played]:
        return [game for game, _ in self._best_games(decks, run.budget)]

    def outcomes(self, decks: Decks, run: Run, verdict_only: bool = False) -> Outcomes:
        if not self.rules.compulsory_discards:
            lines = [best_line(self.first_deal(deck), run.budget, verdict_only=verdict_only) for deck in decks]
            scores = np.array([line.value for line in lines])
            bounds = np.array([line.bound for line in lines])
            return Outcomes(scores, scores == 0, bounds == 0, scores == bounds)
        left, proven = search.fewest_left(_workspace(), decks, CODES, self.rules, _PRUNING, self.suits, run.budget)
        scores = left - np.int8(self.suits)
        if not proven.all():  # A search cut short must not do worse than plain play.
            scores = np.minimum(scores, self.standard.scores(decks))
        won = scores == 0
        return Outcomes(scores, won, won | ~proven, proven | won)

    def solve(self, decks: Decks, policy: str, budget: int, with_moves: bool) -> list[Solution]:
        if policy not in ("standard", BEST):
            raise SettingError(f"solving this game takes no policy: `play --policy {policy}` plays one")
        if with_moves:
            return [
                Solution(_answers(game.outcome, may_win, bool(game.proven)), game.moves)
                for game, may_win in self._best_games(decks, budget)
            ]
        scores, _, may_win, proven = self.outcomes(decks, Run(budget=budget))
        return [Solution(answers, ()) for answers in map(_answers, scores.tolist(), may_win.tolist(), proven.tolist())]

    def winnable(self, decks: Decks, budget: int) -> list[bool | None]:
        _, won, may_win, _ = self.outcomes(decks, Run(budget=budget), verdict_only=True)
        return np.where(won == may_win, won, None).tolist()  # type: ignore[call-overload]

    def _tally(self, seed: int, start: int, count: int, budget: int) -> WinTally:
        verdicts = self.winnable(self.pack.shuffles(seed, start, count), budget)
        return WinTally(verdicts.count(True), verdicts.count(True), verdicts.count(None))

    def win_counters(self) -> dict[str, WinCounter]:
        return {"solving": WinCounter(self._tally, self.batch, 200 * self.batch)}

    def meets(self, decks: Decks, wanted: Wanted, budget: int) -> Array:
        wins_only = bool(wanted.winnable) or wanted.high == 0
        return wanted.met_by(self.outcomes(decks, Run(budget=budget), verdict_only=wins_only))

    def rules_out(self, wanted: Wanted) -> str | None:
        if wanted.winnable is not None and (wanted.low > 0 if wanted.winnable else wanted.high == 0):
            return "a deal is winnable exactly when its best score is 0"
        worst = len(self.pack) - self.suits
        return f"no score is above {worst}" if wanted.low > worst else None
