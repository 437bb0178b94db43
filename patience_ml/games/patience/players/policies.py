"""The players who cannot see the stock."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from patience_ml._kernels.marks import FEW_DECKS
from patience_ml._types import Array, Decks
from patience_ml.games.patience.cards import CODES
from patience_ml.games.patience.engine import lanes, transcripts
from patience_ml.games.patience.moves import DEAL, Shift, moves_of
from patience_ml.games.patience.players.careful import careful_turns
from patience_ml.games.patience.position import PatiencePosition
from patience_ml.games.patience.rules import Rules
from patience_ml.games.players import Outcomes, Played, Player, Run

_EFFORT = 8


def standard_turn(position: PatiencePosition) -> None:
    """Make every discard, move the highest card that covers another to the leftmost gap, and repeat."""
    position.discard_all()
    while (gaps := position.gaps()) and (cards := position.movable(lone=False)):
        position.push(Shift(max(cards, key=lambda card: card & 15), gaps[0]))
        position.discard_all()


def play_standard(position: PatiencePosition) -> None:
    standard_turn(position)
    while position.stock:
        position.push(DEAL)
        standard_turn(position)


@dataclass(frozen=True)
class StandardPlayer(Player):
    rules: Rules
    suits: int
    batch = 100_000

    def transcripts(self, decks: Decks) -> transcripts.Transcripts:
        return transcripts.standard_games(decks, CODES, self.rules.any_card_moves)

    def heights(self, decks: Decks, parts: int) -> Array:
        """Return `[deck, deal, part]`: the cards left after each deal, in all (1 part) or by pile (4)."""
        return lanes.cards_left(decks, CODES, self.rules.any_card_moves, parts)

    def walks(self, decks: Decks) -> Array:
        """Return the score after each deal, one deck a row."""
        if len(decks) <= FEW_DECKS:  # The lanes would have to be compiled.
            return self.transcripts(decks).walks(decks.shape[1], self.suits)
        return self.heights(decks, 1)[:, :, 0] - np.int8(self.suits)

    def games(self, decks: Decks, run: Run) -> list[Played]:
        return self.transcripts(decks).games(decks.shape[1], self.suits)

    def results(self, decks: Decks, run: Run) -> list[Played]:
        return [Played(walk[-1], walk[-1] == 0, (), walk) for walk in self.walks(decks).tolist()]

    def outcomes(self, decks: Decks, run: Run) -> Outcomes:
        scores = self.walks(decks)[:, -1]
        return Outcomes.exact(scores, scores == 0)


def careful_ends(
    position: PatiencePosition, seed: int, index: int, effort: int
) -> Iterator[tuple[PatiencePosition, Array]]:
    """Yield the ends of a turn, the best first, each with how many rollouts then left each number of cards."""
    visible = position.copy()
    visible.stock = []
    grid, _, start = visible.layout()
    # Holding a discard back pays only a player who knows what is coming.
    rules = position.rules._replace(compulsory_discards=True)
    unseen = np.array(sorted(position.stock), np.uint8)
    for actions, counts in careful_turns(grid, start, unseen, rules, seed, index, effort):
        end = position.copy()
        end.follow(moves_of(actions), discard_all=True)
        end.finish_win()
        yield end, counts


@dataclass(frozen=True)
class CarefulPlayer(Player):
    """It looks ahead within each turn, and judges the tables by rollouts on shuffles of the unseen cards."""

    rules: Rules
    batch = 15

    def games(self, decks: Decks, run: Run) -> list[Played]:
        games = []
        for index, deck in enumerate(decks, run.first):
            position = PatiencePosition.of(deck, self.rules)
            while position.stock:
                position.push(DEAL)
                position.discard_all()
                if position.gaps() and position.movable(lone=True):
                    position, _ = next(careful_ends(position, run.seed, index, _EFFORT))
            games.append(Played.of(position))
        return games
