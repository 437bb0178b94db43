"""No-Deal as a `Game`."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from patience_ml._errors import DeckError, SettingError, one_of, whole_number
from patience_ml._types import Array, Record
from patience_ml.decks.pack import ROOK, UNO, ranked_pack
from patience_ml.games.no_deal import engine, expectation, search, solver, wins
from patience_ml.games.no_deal.circle import WAYS, Circle, read_moves
from patience_ml.games.no_deal.features import FEATURES
from patience_ml.games.no_deal.graph import targets_of
from patience_ml.games.no_deal.links import MAX_CARDS, new_links
from patience_ml.games.no_deal.rules import NO_FLIP, Rules
from patience_ml.games.record import BEST, Estimator, Facts, Game, Line, Outcomes, Policy, Target, Wanted

OPTIONS = ("pack", "ranks", "suits", "lose", "win_at", "repeats", "flip_rank")
_PACKS = {"standard": ranked_pack(), "rook": ROOK, "uno": UNO}
_BEYOND = 1 << 20  # More cards than any game can turn.
_TARGETS = (
    Target("expected_length", "mean cards turned by the random policy", 1, 52, mean_of="length", ceiling=0.105),
    Target("best_length", "cards turned in the longest game", 1, 52),
)
_EVENTS = {
    "turn": "turn the {card}",
    "flip": "turn the {card}, then turn the whole deck over",
    "repeat": "land on the face-down {card} (a repeat)",
    "concede": "choose the face-down {card} and stop",
}


def make(
    pack: str = "standard",
    ranks: int | None = None,
    suits: int | None = None,
    lose: str | None = None,
    win_at: int | None = None,
    repeats: int = 0,
    flip_rank: int | None = None,
) -> "NoDeal":
    cards = _PACKS[one_of("pack", pack, _PACKS)]
    if ranks is not None or suits is not None:
        if pack != "standard":
            raise SettingError(f"ranks and suits reshape the standard pack, not the {pack} pack")
        cards = ranked_pack(13 if ranks is None else ranks, 4 if suits is None else suits)
    if lose is not None:
        one_of("lose", lose, ("stuck", "concede"))
    rules = Rules(
        _BEYOND if win_at is None else whole_number("win_at", win_at, 1, len(cards) if flip_rank is None else _BEYOND),
        whole_number("repeats", repeats, 0, 1000),
        lose == "concede",
        NO_FLIP if flip_rank is None else whole_number("flip_rank", flip_rank, cards.cards[0], cards.cards[-1]),
    )
    return NoDeal("no-deal", cards, rules, lose)


def _ways(line: Array) -> list[str]:
    return [WAYS[way] for way in line]


@dataclass(frozen=True)
class NoDeal(Game):
    rules: Rules
    lose: str | None

    @cached_property
    def facts(self) -> Facts:
        goal = "turning every card" if self.rules.win_at == _BEYOND else f"turning {self.rules.win_at} cards"
        return Facts(
            title="No-Deal",
            outcome="length",
            best="shortest_length" if self.lose else "best_length",
            lower_is_better=bool(self.lose),
            direction="Playing to lose: shorter is better." if self.lose else f"Higher is better: {goal} wins.",
            policies=(*engine.POLICIES, BEST),
            budget=50_000_000,
            batch=dict.fromkeys(engine.POLICIES, 100_000) | {BEST: 500 if self.is_plain else 2},
            features=FEATURES,
            targets=_TARGETS,
            dataset_count=40_000,
            shard_size=2_000,
        )

    @property
    def is_plain(self) -> bool:
        """Whether the fast solver applies."""
        return self.rules == Rules(_BEYOND) and not self.lose and len(self.pack) <= MAX_CARDS

    def settings(self) -> Record:
        cards, (win_at, repeats, _, flip_rank) = self.pack.cards, self.rules
        uno = self.pack == UNO
        return {
            "pack": "uno" if uno else "standard",
            "ranks": 13 if uno else cards[-1],
            "suits": 4 if uno else cards.count(1),
            "lose": self.lose,
            "win_at": None if win_at == _BEYOND else win_at,
            "repeats": repeats,
            "flip_rank": None if flip_rank == NO_FLIP else flip_rank,
        }

    def remarks(self) -> list[str]:
        size = len(self.pack)
        dead_ends = sum(card % size == 0 for card in self.pack.cards)
        most = size - dead_ends + 1
        if self.rules.flip_rank != NO_FLIP or most >= min(size, self.rules.win_at):
            return []
        return [f"No deck of this pack can be won: {dead_ends} cards are dead ends, so a game turns {most} at most."]

    def _explore(self, circle: Circle, aim: int, budget: int) -> search.Found:
        return search.explore(circle.state, circle.deck, circle.targets, self.rules, aim, True, budget)

    def _longest(self, circle: Circle, budget: int) -> Line:
        if self.is_plain and not circle.moves:
            links = new_links(len(circle.deck))
            if length := solver.longest(links, circle.deck, budget):
                trail = links.trail[:length]
                return Line(length, length, _ways((circle.targets[trail[:-1], 0] != trail[1:]).astype(int)))
        length, bound, line = self._explore(circle, search.LONGEST, budget)
        return Line(length, bound, _ways(line))

    def _shortest(self, circle: Circle, budget: int) -> Line:
        length, bound, line = self._explore(circle, search.SHORTEST, budget)
        return Line(-length, -bound, _ways(line))

    def best_line(self, deck: Array, moves: Sequence[str], budget: int) -> Line:
        circle = Circle(deck, self.rules, moves)
        line = (self._shortest if self.lose else self._longest)(circle, budget)
        if self.lose or self.rules.flip_rank == NO_FLIP:
            return line
        # With flips a win need not be the longest game, so it is valued above every length.
        win = self._explore(circle, search.WIN, budget)
        if win.value:
            return Line(_BEYOND, _BEYOND, _ways(win.line))
        return line._replace(bound=_BEYOND if win.bound else line.bound)

    def _win(self, circle: Circle, longest: Line, budget: int) -> search.Found:
        """Seek a win, unless the longest game has settled that there is none."""
        if self.rules.flip_rank == NO_FLIP and longest.bound < min(len(circle.deck), self.rules.win_at):
            return search.Found(search.LOST, search.LOST, np.empty(0, np.uint8))
        found = self._explore(circle, search.WIN, budget)
        if found.value == search.LOST and Circle(circle.deck, self.rules, longest.moves).won:
            return search.Found(search.WON, found.bound, np.array([WAYS.index(way) for way in longest.moves]))
        return found

    def _best_game(self, deck: Array, budget: int) -> tuple[Circle, bool, bool]:
        """Return the best game found, whether a win is still possible, and whether all is proven."""
        line = self.best_line(deck, [], budget)
        game = Circle(deck, self.rules, line.moves)
        goal = min(len(deck), self.rules.win_at) if self.rules.flip_rank == NO_FLIP else _BEYOND
        return game, game.won or (not self.lose and line.bound >= goal), line.value == line.bound

    def outcomes(self, decks: Array, policy: Policy, seed: int, start: int, budget: int) -> Outcomes:
        if policy in engine.POLICIES:
            return Outcomes.exact(*engine.play_all(decks, self.rules, engine.POLICIES.index(policy), seed, start))
        if policy == BEST and self.is_plain and (lengths := solver.best_lengths(decks, budget)).all():
            return Outcomes.exact(lengths, lengths == len(self.pack))
        rows = []
        for deck in decks:
            if callable(policy):
                game = Circle(deck, self.rules)
                game.play(policy)
                may_win, proven = game.won, True
            else:
                game, may_win, proven = self._best_game(deck, budget)
            rows.append((game.state.length, game.won, may_win, proven))
        return Outcomes(*map(np.array, zip(*rows, strict=True)))

    def play(self, deck: Array, policy: Policy, seed: int, index: int, budget: int) -> Record:
        if policy == BEST:
            game, _, proven = self._best_game(deck, budget)
            return {"length": game.state.length, "moves": game.moves, "proven": proven}
        if callable(policy):
            game = Circle(deck, self.rules)
            game.play(policy)
            return {"length": game.state.length, "moves": game.moves}
        line = np.empty(engine.most_moves(len(deck), self.rules), np.uint8)
        end, moves = engine.play(deck, targets_of(deck), self.rules, engine.POLICIES.index(policy), (seed, index), line)
        return {"length": end.length, "moves": _ways(line[:moves])}

    def _mean(self, circle: Circle, policy: str, budget: int) -> float | None:
        number = engine.POLICIES.index(one_of("the policy of expected_length", policy, engine.POLICIES))
        if number == engine.LESS_VISITED:
            return float(self.play(circle.deck, policy, 0, 0, budget)["length"])
        forward = engine.FORWARD_CHANCE[number]
        if self.is_plain:
            mean = float(expectation.mean_lengths(circle.deck[None], forward, budget)[0])
        else:
            mean = search.mean_length(circle.state, circle.deck, circle.targets, self.rules, forward, budget)
        return None if math.isnan(mean) else round(mean, 9)

    def solve(self, deck: Array, policy: str, budget: int) -> Record:
        start = Circle(deck, self.rules)
        longest, shortest = self._longest(start, budget), self._shortest(start, budget)
        win, mean = self._win(start, longest, budget), self._mean(start, policy, budget)
        settled = [longest.value == longest.bound, shortest.value == shortest.bound, win.value == win.bound]
        return {
            "best_length": longest.value,
            "shortest_length": shortest.value if settled[1] or self.lose else None,
            "expected_length": mean,
            "winnable": win.value > search.LOST if win.value or settled[2] else None,
            "cycle": win.value == search.WON_WITH_CYCLE if settled[2] else None,
            "proven": all(settled) and mean is not None,
            "moves": shortest.moves if self.lose else _ways(win.line) if win.value else longest.moves,
        }

    def read_moves(self, moves: str | Sequence[str]) -> list[str]:
        return read_moves(moves)

    def replay(self, deck: Array, moves: Sequence[str]) -> tuple[int, bool]:
        game = Circle(deck, self.rules, moves)
        if game.open_ways():
            raise DeckError("the moves end while a way is still open")
        return game.state.length, game.won

    def history(self, deck: Array, moves: Sequence[str]) -> list[Record]:
        return Circle(deck, self.rules, moves).rows

    def narrate(self, deck: Array, moves: Sequence[str]) -> Iterator[str]:
        steps = 0
        for row in self.history(deck, moves):
            where = f"{'forward' if row['move'] == 'F' else 'back'} {steps} to" if row["move"] else "start at"
            yield f"{row['length']:>3}  {where} position {row['position']}: {_EVENTS[row['event']].format(**row)}"
            steps = row["card"]

    def advise(self, position: Record, seed: int, budget: int) -> Record:
        if "deck" not in position or not position.keys() <= {"deck", "moves"}:
            raise SettingError("advice in no-deal takes the deck and the moves so far")
        deck, moves = position["deck"], read_moves(position.get("moves", ""))
        game, line = Circle(deck, self.rules, moves), self.best_line(deck, moves, budget)
        return {
            "move": line.moves[0] if line.moves else "stop",
            "moves": line.moves,
            "position": game.state.position,
            "length": game.state.length,
            self.facts.best: Circle(deck, self.rules, moves + line.moves).state.length,
            "proven": line.value == line.bound,
        }

    def labels(self, decks: Array, seed: int, start: int) -> dict[str, Array]:
        return {
            "length": engine.play_all(decks, self.rules, engine.RANDOM, seed, start)[0],
            "expected_length": expectation.mean_lengths(decks, 0.5, solver.UNLIMITED),
            "best_length": solver.best_lengths(decks, solver.UNLIMITED),
        }

    def _tally_screened(self, seed: int, start: int, count: int, budget: int) -> Array:
        found = len(wins.screen(self.pack.array, seed, start, count))
        return np.array([found, found, 0], float)

    def _tally_sampled(self, seed: int, start: int, count: int, budget: int) -> Array:
        _, weights = wins.sample(self.pack.array, seed, start, count)
        return np.array([weights.sum(), weights @ weights, 0])

    def _tally_solved(self, seed: int, start: int, count: int, budget: int) -> Array:
        circles = [Circle(deck, self.rules) for deck in self.pack.shuffles(seed, start, count)]
        found = np.array([self._explore(circle, search.WIN, budget)[:2] for circle in circles]) > search.LOST
        return np.array([found[:, 0].sum(), found[:, 0].sum(), (found[:, 1] & ~found[:, 0]).sum()], float)

    def estimators(self) -> dict[str, Estimator]:
        if not self.is_plain:
            return {"solving": Estimator(self._tally_solved, 20, 2_000)}
        small = len(self.pack) < 36  # Wins are common, so fewer decks are needed and each costs more.
        return {
            "screening": Estimator(
                self._tally_screened, 100_000 if small else 1_000_000, 10**7 if small else 5 * 10**8
            ),
            "sampling": Estimator(self._tally_sampled, 20_000, 10**6 if small else 8 * 10**7, weighted=True),
        }

    def meets(self, decks: Array, wanted: Wanted, budget: int) -> Array:
        # Ruling a length out is much cheaper than finding the best one.
        least = max(wanted.low, len(self.pack) if wanted.winnable else 1)
        flags = solver.can_reach(decks, least) if self.is_plain else np.ones(len(decks), bool)
        flags[flags] = wanted.met_by(self.outcomes(decks[flags], BEST, 0, 0, budget))
        return flags

    def rules_out(self, wanted: Wanted) -> str | None:
        goal = min(len(self.pack), self.rules.win_at)
        if self.rules.flip_rank != NO_FLIP:
            return None
        if wanted.winnable is not None and (wanted.high < goal if wanted.winnable else wanted.low >= goal):
            return f"a game is won exactly when its length is {goal}"
        return f"lengths run from 1 to {goal}" if wanted.low > goal or wanted.high < 1 else None

    def _wants_wins(self, wanted: Wanted) -> bool:
        size = len(self.pack)
        wins_only = wanted.winnable if wanted.winnable is not None else wanted.low == size
        return self.is_plain and wins_only and wanted.low <= size <= wanted.high

    def matches(self, seed: int, start: int, count: int, wanted: Wanted, budget: int) -> Array:
        if self._wants_wins(wanted):
            return wins.screen(self.pack.array, seed, start, count)
        return super().matches(seed, start, count, wanted, budget)

    def match_batch(self, wanted: Wanted) -> int:
        return self.estimators()["screening"].batch if self._wants_wins(wanted) else super().match_batch(wanted)
