"""Golf, a third game that lives only here, to show how little a game must provide.

Seven columns of five cards lie face up, and one more starts the waste. A column's last card may go
onto the waste if it is one rank above or below the waste's top, and a card may be turned from the
stock onto the waste at any time. The score is the cards left in the columns.
"""

import copy
from dataclasses import dataclass

from patience_ml.decks.pack import ranked_pack
from patience_ml.games.game import Game, Parts
from patience_ml.games.players import FunctionPlayer
from patience_ml.games.position import Move, Position, View


@dataclass(frozen=True)
class GolfMove(Move):
    column: int | None = None

    @property
    def text(self):
        return "turn" if self.column is None else f"take-{self.column + 1}"


@dataclass(frozen=True)
class GolfView(View):
    columns: tuple
    waste: int


class GolfPosition(Position):
    def __init__(self, deck):
        self.columns = deck[:35].reshape(7, 5).tolist()
        self.waste, *self.stock = deck[35:].tolist()
        self.moves = []

    def legal_moves(self):
        if self.won:
            return []
        takes = [GolfMove(n) for n, column in enumerate(self.columns) if column and abs(column[-1] - self.waste) == 1]
        return [*takes, GolfMove()] if self.stock else takes

    def push(self, move):
        self.waste = self.stock.pop(0) if move.column is None else self.columns[move.column].pop()
        self.moves.append(move)

    def copy(self):
        return copy.deepcopy(self)

    @property
    def outcome(self):
        return sum(map(len, self.columns))

    @property
    def won(self):
        return self.outcome == 0

    def view(self, choices):
        return GolfView(choices, tuple(map(tuple, self.columns)), self.waste)

    def snapshot(self):
        return {"waste": self.waste, "stock": len(self.stock), "score": self.outcome}


def read_moves(text):
    return [GolfMove() if word == "turn" else GolfMove(int(word[-1]) - 1) for word in text.split()]


def greedy(view):
    return view.moves[0]


def make():
    return Game(
        name="golf",
        title="Golf",
        pack=ranked_pack(),
        start=GolfPosition,
        read_moves=read_moves,
        outcome_name="score",
        lower_is_better=True,
        direction="Lower is better: a score of 0 wins.",
        parts=Parts(players={"greedy": FunctionPlayer(GolfPosition, greedy)}),
    )
