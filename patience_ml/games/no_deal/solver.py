"""No-Deal's `Solver`.

Under the plain rules it uses the fast searches of `longest_game`, `expectation` and `wins`. The depth-first
search here serves every variation and every size of deck, within a budget of nodes.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from patience_ml._errors import one_of
from patience_ml._kernels import inner_kernel, lazy_search
from patience_ml._kernels.words import count_bits
from patience_ml._types import Array, Deck, Decks
from patience_ml.decks.pack import Pack
from patience_ml.games.no_deal import expectation, longest_game, steps, wins
from patience_ml.games.no_deal.graph import BACK, BOUND_COST, FEW_NODES, FORWARD, matching_bound, new_scratch
from patience_ml.games.no_deal.longest_game import MAX_CARDS, new_links
from patience_ml.games.no_deal.position import NoDealPosition, Strategy, moves_of
from patience_ml.games.no_deal.steps import BEYOND, CLOSED, NO_FLIP, Rules, State
from patience_ml.games.players import Line, Outcomes, Played, Run, Solution, Solver, Wanted, WinCounter, WinTally

LONGEST, SHORTEST, WIN = range(3)
LOST, WON, WON_WITH_CYCLE = range(3)
"""What a game is worth when the aim is WIN."""

_BOUNDLESS = 1 << 30


class Found(NamedTuple):
    """The best game's value, a value that no game can beat, and the game's ways."""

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
        closed[card] = steps.is_down(state, card)
        dead_ends += (1 - int(closed[card])) * int(targets[card, FORWARD] == card)
        if deck[card] == rules.flip_rank and not steps.holds(state.spent_low, state.spent_high, card):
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
    line = np.empty(steps.most_moves(len(deck), rules), np.uint8)
    best_line = np.empty(0, np.uint8)
    over = steps.options(start, targets, rules) == (CLOSED, CLOSED)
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
            ahead, behind = steps.options(state, targets, rules)
            if ahead == CLOSED and behind == CLOSED:
                worth = state.length if aim == LONGEST else -state.length
                if aim == WIN:
                    closes = targets[state.position, FORWARD] == 0 or targets[state.position, BACK] == 0
                    worth = (WON_WITH_CYCLE if closes else WON) if steps.has_won(state, len(deck), rules) else LOST
                if worth > best:
                    best = worth
                    best_line = line[:moves].copy()
                break
            way = max(FORWARD, steps.preferred(ahead, behind))
            distinct = steps.target_of(state, targets, FORWARD) != steps.target_of(state, targets, BACK)
            if ahead != CLOSED and behind != CLOSED and distinct:
                budget -= 0 if aim == SHORTEST else BOUND_COST
                if prune and _hope(state, deck, targets, rules, aim, closed, scratch) <= best:
                    break
                waiting.append((steps.advance(state, deck, targets, rules, 1 - way), moves + 1, 1 - way))
            state = steps.advance(state, deck, targets, rules, way)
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
            ahead, behind = steps.options(state, targets, rules)
            if ahead == CLOSED and behind == CLOSED:
                total += chance * state.length
                break
            way = steps.preferred(ahead, behind)
            if way < 0 and steps.target_of(state, targets, FORWARD) != steps.target_of(state, targets, BACK):
                waiting.append((steps.advance(state, deck, targets, rules, BACK), chance * (1 - forward)))
                chance *= forward
            state = steps.advance(state, deck, targets, rules, max(FORWARD, way))
    return total


def _explore(position: NoDealPosition, aim: int, budget: int) -> Line:
    found = explore(position.state, position.deck, position.targets, position.rules, aim, True, budget)
    return Line(int(found.value), int(found.bound), moves_of(found.line.tolist()))


def _shortest(position: NoDealPosition, budget: int) -> Line:
    line = _explore(position, SHORTEST, budget)
    return Line(-line.value, -line.bound, line.moves)


@dataclass(frozen=True)
class NoDealSolver(Solver):
    pack: Pack
    rules: Rules
    to_lose: bool
    budget = 50_000_000

    @property
    def best_name(self) -> str:
        return "shortest_length" if self.to_lose else "best_length"

    @property
    def is_plain(self) -> bool:
        """Tell whether the fast searches apply."""
        return self.rules == Rules(BEYOND) and not self.to_lose and len(self.pack) <= MAX_CARDS

    @property
    def batch(self) -> int:
        return 500 if self.is_plain else 2

    @property
    def _goal(self) -> int:
        """Return the value of a line that wins. With flips a win need not be the longest game."""
        return min(len(self.pack), self.rules.win_at) if self.rules.flip_rank == NO_FLIP else BEYOND

    def _longest(self, position: NoDealPosition, budget: int) -> Line:
        if self.is_plain and not position.moves:
            links = new_links(len(self.pack))
            if length := int(longest_game.longest(links, position.deck, budget)):
                trail = links.trail[:length]
                goes_back = position.targets[trail[:-1], FORWARD] != trail[1:]
                return Line(length, length, moves_of(goes_back.tolist()))
        return _explore(position, LONGEST, budget)

    def best_line(self, position: Any, budget: int) -> Line:
        if self.to_lose:
            return _shortest(position, budget)
        longest = self._longest(position, budget)
        if self.rules.flip_rank == NO_FLIP:
            return longest
        win = _explore(position, WIN, budget)
        if win.value:
            return Line(BEYOND, BEYOND, win.moves)
        return longest._replace(bound=BEYOND) if win.bound else longest

    def _best_game(self, deck: Deck, budget: int) -> tuple[Played, bool]:
        """Return the best game found, and whether a win is still possible."""
        position = NoDealPosition(deck, self.rules)
        line = self.best_line(position, budget)
        for move in line.moves:
            position.push(move)
        may_win = position.won or (not self.to_lose and line.bound >= self._goal)
        return Played.of(position, line.value == line.bound), may_win

    def games(self, decks: Decks, run: Run) -> list[Played]:
        return [self._best_game(deck, run.budget)[0] for deck in decks]

    def outcomes(self, decks: Decks, run: Run) -> Outcomes:
        if self.is_plain and (lengths := longest_game.best_lengths(decks, run.budget)).all():
            return Outcomes.exact(lengths, lengths == len(self.pack))
        found = [self._best_game(deck, run.budget) for deck in decks]
        return Outcomes(
            values=np.array([game.outcome for game, _ in found]),
            won=np.array([game.won for game, _ in found]),
            may_win=np.array([may_win for _, may_win in found]),
            proven=np.array([game.proven for game, _ in found]),
        )

    def _win(self, start: NoDealPosition, longest: Line, budget: int) -> Line:
        """Seek a win, unless the longest game has settled that there is none."""
        if self.rules.flip_rank == NO_FLIP and longest.bound < self._goal:
            return Line(LOST, LOST, [])
        found = _explore(start, WIN, budget)
        if found.value == LOST and start.copy().play(longest.moves).won:
            return Line(WON, found.bound, longest.moves)
        return found

    def _mean(self, start: NoDealPosition, policy: int, budget: int) -> float | None:
        if policy == steps.LESS_VISITED:
            return float(Strategy(self.rules, policy).outcomes(start.deck[None], Run()).values[0])
        forward = steps.FORWARD_CHANCE[policy]
        if self.is_plain:
            mean = expectation.mean_lengths(start.deck[None], forward, budget)[0]
        else:
            mean = mean_length(start.state, start.deck, start.targets, self.rules, forward, budget)
        return None if math.isnan(mean) else round(float(mean), 9)

    def _solve(self, deck: Deck, policy: int, budget: int) -> Solution:
        start = NoDealPosition(deck, self.rules)
        longest = self._longest(start, budget)
        shortest = _shortest(start, budget)
        win = self._win(start, longest, budget)
        mean = self._mean(start, policy, budget)
        shortest_is_proven = shortest.value == shortest.bound
        win_is_proven = win.value == win.bound
        answers = {
            "best_length": longest.value,
            "shortest_length": shortest.value if shortest_is_proven or self.to_lose else None,
            "expected_length": mean,
            "winnable": win.value > LOST if win.value or win_is_proven else None,
            "cycle": win.value == WON_WITH_CYCLE if win_is_proven else None,
            "proven": longest.value == longest.bound and shortest_is_proven and win_is_proven and mean is not None,
        }
        if self.to_lose:
            return Solution(answers, shortest.moves)
        return Solution(answers, win.moves if win.value else longest.moves)

    def solve(self, decks: Decks, policy: str, budget: int, with_moves: bool) -> list[Solution]:
        number = steps.POLICIES.index(one_of("the policy of expected_length", policy, steps.POLICIES))
        return [self._solve(deck, number, budget) for deck in decks]

    def _tally_screened(self, seed: int, start: int, count: int, budget: int) -> WinTally:
        found = len(wins.screen(self.pack.array, seed, start, count))
        return WinTally(found, found)

    def _tally_sampled(self, seed: int, start: int, count: int, budget: int) -> WinTally:
        _, weights = wins.sample(self.pack.array, seed, start, count)
        return WinTally(float(weights.sum()), float(weights @ weights))

    def _tally_solved(self, seed: int, start: int, count: int, budget: int) -> WinTally:
        decks = self.pack.shuffles(seed, start, count)
        lines = [_explore(NoDealPosition(deck, self.rules), WIN, budget) for deck in decks]
        won = sum(line.value > LOST for line in lines)
        return WinTally(won, won, sum(line.bound > LOST for line in lines) - won)

    def win_counters(self) -> dict[str, WinCounter]:
        if not self.is_plain:
            return {"solving": WinCounter(self._tally_solved, 20, 2_000)}
        small = len(self.pack) < 36  # Wins are common, so fewer decks are needed and each costs more.
        return {
            "screening": WinCounter(self._tally_screened, 10**5 if small else 10**6, 10**7 if small else 5 * 10**8),
            "sampling": WinCounter(self._tally_sampled, 20_000, 10**6 if small else 8 * 10**7, weighted=True),
        }

    def meets(self, decks: Decks, wanted: Wanted, budget: int) -> Array:
        # Ruling a length out is much cheaper than finding the best one.
        least = max(wanted.low, len(self.pack) if wanted.winnable else 1)
        flags = longest_game.can_reach(decks, least) if self.is_plain else np.ones(len(decks), bool)
        flags[flags] = super().meets(decks[flags], wanted, budget)
        return flags

    def rules_out(self, wanted: Wanted) -> str | None:
        if self.rules.flip_rank != NO_FLIP:
            return None
        if wanted.winnable is not None and (wanted.high < self._goal if wanted.winnable else wanted.low >= self._goal):
            return f"a game is won exactly when its length is {self._goal}"
        return f"lengths run from 1 to {self._goal}" if wanted.low > self._goal or wanted.high < 1 else None

    def _wants_wins(self, wanted: Wanted) -> bool:
        size = len(self.pack)
        wins_only = wanted.winnable if wanted.winnable is not None else wanted.low == size
        return self.is_plain and wins_only and wanted.low <= size <= wanted.high

    def matches(self, seed: int, start: int, count: int, wanted: Wanted, budget: int) -> Array:
        if self._wants_wins(wanted):
            return wins.screen(self.pack.array, seed, start, count)
        return super().matches(seed, start, count, wanted, budget)

    def match_batch(self, wanted: Wanted) -> int:
        return self.win_counters()["screening"].batch if self._wants_wins(wanted) else self.batch
