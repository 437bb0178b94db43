"""The Patience family as a `Game`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from patience_ml._errors import DeckError, SettingError
from patience_ml._types import Array, Record
from patience_ml.decks.pack import suited_pack
from patience_ml.games.patience import advice, best, lanes, policies, rollouts, solver
from patience_ml.games.patience.cards import CODES
from patience_ml.games.patience.features import FEATURES
from patience_ml.games.patience.rules import ACES_UP, ACES_UP_APP, PATIENCE, Rules
from patience_ml.games.patience.table import Table, name_of, read_moves
from patience_ml.games.record import BEST, Estimator, Facts, Game, Line, Outcomes, Policy, Target, Wanted

OPTIONS = ("ranks", "suits", *Rules._fields)
CASUAL_GAMES = 1000

_SCORES = (
    Target("score", "cards left by the standard policy, minus 4", 0, 48),
    Target("best_score", "cards left by the best play, minus 4", 0, 48),
)
_WINNABLE = Target("winnable", "chance that some play wins", 0, 1, is_chance=True)
_GAMES: dict[str, tuple[str, Rules, tuple[Target, ...]]] = {
    "patience": ("Patience", PATIENCE, _SCORES),
    "aces-up": ("Aces Up", ACES_UP, (*_SCORES, _WINNABLE)),
    "aces-up-app": ("Aces Up, as the apps play it", ACES_UP_APP, ()),
}


def make(name: str, ranks: int = 13, suits: int = 4, **switches: bool) -> "Patience":
    for switch, value in switches.items():
        if not isinstance(value, bool):
            raise SettingError(f"{switch} must be True or False, not {value!r}")
    return Patience(name, suited_pack(ranks, suits), _GAMES[name][1]._replace(**switches), int(suits))


@dataclass(frozen=True)
class Patience(Game):
    rules: Rules
    suits: int

    @cached_property
    def facts(self) -> Facts:
        title, _, targets = _GAMES[self.name]
        compulsory = self.rules.compulsory_discards
        return Facts(
            title=title,
            outcome="score",
            best="best_score",
            lower_is_better=True,
            direction="Lower is better: a score of 0 wins.",
            policies=("standard", "careful", BEST),
            budget=32_000_000 if best.needs_sweep(self.rules) else 20_000_000,
            batch={"standard": 100_000, "careful": 15, BEST: 1000 if compulsory else 1},
            features=FEATURES,
            targets=targets,
            dataset_count=300_000,
            shard_size=20_000,
        )

    def settings(self) -> Record:
        return {"ranks": len(self.pack) // self.suits, "suits": self.suits, **self.rules._asdict()}

    def walks(self, decks: Array) -> Array:
        """Return the standard policy's score after each deal, one deck a row."""
        return lanes.cards_left(decks, CODES, self.rules.any_card_moves, 1)[:, :, 0] - np.int8(self.suits)

    def _best(self, decks: Array, budget: int, verdict_only: bool = False) -> Outcomes:
        if self.rules.compulsory_discards:
            space, pruning = best.workspace(), solver.Pruning()
            left, proven = solver.fewest_left(space, decks, CODES, self.rules, pruning, self.suits, budget)
            scores = left - np.int8(self.suits)
            if not proven.all():
                scores = np.minimum(scores, self.walks(decks)[:, -1])
            return Outcomes(scores, scores == 0, (scores == 0) | ~proven, proven | (scores == 0))
        lines = [best.best_line(Table.of(deck, self.rules), budget, verdict_only=verdict_only) for deck in decks]
        scores, bounds = np.array([line[:2] for line in lines]).T
        return Outcomes(scores, scores == 0, bounds == 0, scores == bounds)

    def outcomes(self, decks: Array, policy: Policy, seed: int, start: int, budget: int) -> Outcomes:
        if policy == BEST:
            return self._best(decks, budget)
        if policy == "standard":
            scores = self.walks(decks)[:, -1]
        else:
            scores = np.array([self._play(deck, policy, seed, start + row).score for row, deck in enumerate(decks)])
        return Outcomes.exact(scores, scores == 0)

    def _play(self, deck: Array, policy: Policy, seed: int, index: int) -> Table:
        table = Table.of(deck, self.rules)
        if callable(policy):
            policies.play_function(table, policy)
        elif policy == "careful":
            policies.play_careful(table, (seed, index))
        else:
            policies.play_standard(table)
        return table

    def play(self, deck: Array, policy: Policy, seed: int, index: int, budget: int) -> Record:
        line = self.best_line(deck, [], budget) if policy == BEST else None
        moves = line.moves if line else self._play(deck, policy, seed, index).moves
        walk, score, stock = [], -self.suits, len(deck)
        for move in moves:
            if move == "deal":
                walk.append(score)
                score, stock = score + min(4, stock), stock - 4
            score -= move.startswith("discard")
        fields = {"score": score, "walk": [*walk[1:], score], "moves": moves}
        return fields | {"proven": line.value == line.bound} if line else fields

    def solve(self, deck: Array, policy: str, budget: int) -> Record:
        if policy not in ("standard", BEST):
            raise SettingError(f"solving {self.name} takes no policy: `play --policy {policy}` plays one")
        score, bound, moves = self.best_line(deck, [], budget)
        winnable = score == 0 if score == 0 or bound > 0 else None
        return {"best_score": score, "winnable": winnable, "proven": score == bound, "moves": moves}

    def _after(self, deck: Array, moves: Sequence[str]) -> Table:
        table = Table.of(deck, self.rules)
        for move in moves:
            table.apply(move)
        return table

    def best_line(self, deck: Array, moves: Sequence[str], budget: int) -> Line:
        return best.best_line(self._after(deck, moves), budget)

    def read_moves(self, moves: str | Sequence[str]) -> list[str]:
        return read_moves(moves)

    def replay(self, deck: Array, moves: Sequence[str]) -> tuple[int, bool]:
        table = self._after(deck, moves)
        if table.stock:
            raise DeckError(f"the moves end with {len(table.stock)} cards still to deal")
        return table.score, table.score == 0

    def history(self, deck: Array, moves: Sequence[str]) -> list[Record]:
        table, rows, first = Table.of(deck, self.rules), [], 0
        for index, move in enumerate(moves):
            table.apply(move)
            if index + 1 == len(moves) or moves[index + 1] == "deal":
                piles = {f"pile_{n}": " ".join(map(name_of, pile)) for n, pile in enumerate(table.piles, 1)}
                dealt = self.pack.text(deck[4 * table.deals - 4 : 4 * table.deals])
                played = list(moves[first + 1 : index + 1])
                rows.append({"deal": table.deals, "dealt": dealt, "moves": played, **piles, "score": table.score})
                first = index + 1
        return rows

    def narrate(self, deck: Array, moves: Sequence[str]) -> Iterator[str]:
        for row in self.history(deck, moves):
            words = [move if move[0] == "d" else f"{move[:-2]} to pile {move[-1]}" for move in row["moves"]]
            yield f"Deal {row['deal']:>2}  {row['dealt']}   {', '.join(words) or 'no move'}"
            yield f"         {' / '.join(row[f'pile_{n}'] or '-' for n in range(1, 5))}   (score {row['score']})"

    def advise(self, position: Record, seed: int, budget: int) -> Record:
        return advice.advise(self.pack, self.rules, position, seed)

    def labels(self, decks: Array, seed: int, start: int) -> dict[str, Array]:
        walks, solved = self.walks(decks), self._best(decks, 2**62)
        if not solved.proven.all():
            raise DeckError("a deck has more positions in one turn than the solver can hold")
        return {"score": walks[:, -1], "best_score": solved.values, "winnable": solved.won, "walk": walks}

    def _tally(self, seed: int, start: int, count: int, budget: int) -> Array:
        solved = self._best(self.pack.shuffles(seed, start, count), budget, verdict_only=True)
        return np.array([solved.won.sum(), solved.won.sum(), (solved.may_win & ~solved.won).sum()], float)

    def estimators(self) -> dict[str, Estimator]:
        batch = self.facts.batch[BEST]
        return {"solving": Estimator(self._tally, batch, 200 * batch)}

    def meets(self, decks: Array, wanted: Wanted, budget: int) -> Array:
        return wanted.met_by(self._best(decks, budget, verdict_only=bool(wanted.winnable) or wanted.high == 0))

    def rules_out(self, wanted: Wanted) -> str | None:
        if wanted.winnable is not None and (wanted.low > 0 if wanted.winnable else wanted.high == 0):
            return "a deal is winnable exactly when its best score is 0"
        worst = len(self.pack) - self.suits
        return f"no score is above {worst}" if wanted.low > worst else None

    def win_rate(self, deck: Array) -> float:
        return rollouts.casual_wins(deck, CODES, self.rules.any_card_moves, self.suits, CASUAL_GAMES) / CASUAL_GAMES
