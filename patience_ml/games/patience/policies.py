"""The players who cannot see the stock, and their advice and forecasts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice
from typing import Any

import numpy as np

from patience_ml._errors import DeckError, SettingError
from patience_ml._kernels import FEW_DECKS
from patience_ml._types import Array, Decks, Row
from patience_ml.decks.check import read_cards, read_piles
from patience_ml.decks.pack import NAMES, PILES, Pack
from patience_ml.decks.shuffle import CHOICES, open_stream, raw_draw
from patience_ml.games.game import Forecast, Forecasts, Question
from patience_ml.games.patience import careful, lanes, transcripts
from patience_ml.games.patience.cards import CODES, Rules
from patience_ml.games.patience.position import DEAL, PatienceMove, PatiencePosition, Shift, moves_of
from patience_ml.games.players import FunctionPlayer, Outcomes, Played, Player, Run
from patience_ml.games.position import STOP, View, texts

_EFFORT = 8
_ADVISERS_EFFORT = 64
_MOST_ALTERNATIVES = 5
_TRIAL_GAMES = 512
_GAMES = 2048
_MOST_TRIED = 12

Table = tuple[tuple[int, ...], ...]
"""The piles, sorted: their order is nothing to a player who cannot see the stock."""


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

    def scores(self, decks: Decks) -> Array:
        return self.walks(decks)[:, -1]

    def games(self, decks: Decks, run: Run) -> list[Played]:
        return self.transcripts(decks).games(decks.shape[1], self.suits)

    def results(self, decks: Decks, run: Run) -> list[Played]:
        return [Played(walk[-1], walk[-1] == 0, (), walk) for walk in self.walks(decks).tolist()]

    def outcomes(self, decks: Decks, run: Run) -> Outcomes:
        scores = self.scores(decks)
        return Outcomes.exact(scores, scores == 0)


def _anything_but_a_shift(view: View) -> str:
    return next(move for move in view.moves if not move.startswith("move"))


@dataclass(frozen=True)
class DiscardingPlayer(Player):
    """It makes every discard and never moves a card, which shows what the moves are worth."""

    rules: Rules
    suits: int
    batch = 100_000

    def games(self, decks: Decks, run: Run) -> list[Played]:
        return FunctionPlayer(partial(PatiencePosition.of, rules=self.rules), _anything_but_a_shift).games(decks, run)

    def outcomes(self, decks: Decks, run: Run) -> Outcomes:
        # With every rank one lower there is no Ace, so the standard policy has nothing to move.
        scores = lanes.cards_left(decks, CODES - 1, any_card_moves=False, parts=1)[:, -1, 0] - np.int8(self.suits)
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
    for actions, counts in careful.careful_turns(grid, start, unseen, rules, seed, index, effort):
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


def read_position(pack: Pack, rules: Rules, piles: Any, seen: Any) -> PatiencePosition:
    """Read four piles, each from the bottom up, and the discards. `seen` may repeat the piles' cards."""
    read = read_piles(pack, piles)
    if len(read) != PILES:
        raise DeckError(f"give {PILES} piles with / between them, as in 'AS 7H / 9C / - / KD', not {len(read)}")
    on_table = [card for pile in read for card in pile]
    gone = read_cards(pack, "seen", "" if seen is None else seen)
    for cards, where in ((on_table, "on the table"), (gone, "among the cards seen")):
        if repeated := [card for card in cards if cards.count(card) > 1]:
            raise DeckError(f"{NAMES[repeated[0]]} is {where} twice")
    if aces := [card for card in gone if card < 4 and card not in on_table]:
        raise DeckError(f"{NAMES[aces[0]]} has been seen but is in no pile, and an Ace is never discarded")
    dealt = {*on_table, *gone}
    deals = -(-len(dealt) // PILES)
    if not dealt or (len(dealt) % PILES and len(dealt) < len(pack)):
        raise DeckError(f"the piles and the cards seen make {len(dealt)} cards, not whole deals: list every discard")
    if max(map(len, read)) > deals:
        raise DeckError(f"a pile cannot hold {max(map(len, read))} cards after {deals} deals: list every discard")
    stock = [int(CODES[card]) for card in pack.cards if card not in dealt]
    suits = sum(card < 4 for card in pack.cards)
    return PatiencePosition(rules, stock, suits, [CODES[pile].tolist() for pile in read], deals)


def _position(pack: Pack, rules: Rules, question: Question) -> PatiencePosition:
    deck, moves, piles, seen = question
    if piles is not None and deck is None and moves is None:
        return read_position(pack, rules, piles, seen)
    if deck is None or moves is None or piles is not None or seen is not None:
        raise SettingError(
            "advice in this game takes either --piles and --seen, or a deck and the --moves so far, "
            "and never the deck alone"
        )
    position = PatiencePosition.of(deck, rules).play(moves)
    if not position.deals:
        raise SettingError("there is nothing to choose before the first deal: begin --moves with deal")
    return position


def _plan(start: PatiencePosition, end: PatiencePosition, counts: Array) -> Row:
    """Return the moves up to the next deal, the piles that they leave, and a forecast for keen play from there on."""
    scores = np.arange(len(counts)) - end.suits
    chances = counts / counts.sum()
    low, high = scores[np.searchsorted(chances.cumsum(), [0.1, 0.9])]
    moves = [*texts(end.moves[len(start.moves) :]), DEAL.text if end.stock else STOP]
    return {
        "move": moves[0],
        "moves": moves,
        "piles": end.piles_text(),
        "score_predicted": round(float(scores @ chances), 2),
        "score_low": int(low),
        "score_high": int(high),
        "win_chance": round(float(chances[end.suits]), 4),
    }


def advise(pack: Pack, rules: Rules, question: Question, run: Run) -> Row:
    """Return the best way to play the turn, and the next best. Of a deck, only the cards dealt so far count."""
    position = _position(pack, rules, question)
    ends = islice(careful_ends(position, run.seed, 0, _ADVISERS_EFFORT), 1 + _MOST_ALTERNATIVES)
    best, *others = (_plan(position, end, counts) for end, counts in ends)
    return {**best, "alternatives": others}


def _table(position: PatiencePosition) -> Table:
    return tuple(sorted(map(tuple, position.piles)))


def _ends_of_turn(position: PatiencePosition, move: PatienceMove) -> list[Table]:
    """Return the tables that can be dealt on if the turn goes on with a move, those with the fewest cards first."""
    if move == DEAL:
        return [_table(position)]
    ends: set[Table] = set()
    waiting = [(position, move)]
    while waiting:
        before, step = waiting.pop()
        after = before.copy()
        after.push(step)
        after.discard_all()
        if _table(after) not in ends:
            ends.add(_table(after))
            waiting += [(after, Shift(card, gap)) for card in after.movable(lone=False) for gap in after.gaps()[:1]]
    at_once = position.copy().play([move])
    if DEAL in at_once.legal_moves():  # The apps let a player deal, and leave a discard for later.
        ends.add(_table(at_once))
    return sorted(ends, key=lambda table: (sum(map(len, table)), table))


@cache
def _orders(size: int) -> Array:
    """Return `[place, game]`: shuffles of a stock's places, the same in every forecast."""
    games = np.arange(_TRIAL_GAMES + _GAMES)
    orders = np.repeat(np.arange(size, dtype=np.uint8)[:, None], len(games), axis=1)
    with np.errstate(over="ignore"):  # Words wrap round.
        counters = open_stream(CHOICES, 0, size) + (games.astype(np.uint64) << np.uint64(32))
        for last in range(1, size):
            other = raw_draw(counters, last, last + 1)
            orders[last] = orders[other, games]
            orders[other, games] = last
    return orders


def _play_on(position: PatiencePosition, tables: Sequence[Table], games: slice) -> dict[Table, Forecast]:
    """Let some tables meet the same stocks."""
    piles = np.zeros((len(tables), PILES, careful.DEPTH), np.uint8)
    for row, table in enumerate(tables):
        for index, pile in enumerate(table):
            piles[row, index, : len(pile)] = pile[::-1]
    unseen = np.array(sorted(position.stock), np.uint8)  # Sorted, so the stock's order cannot matter.
    stocks = np.ascontiguousarray(unseen[_orders(len(unseen))[:, games]])
    scores = careful.cards_left(piles, stocks, position.rules.any_card_moves).astype(int) - position.suits
    return {
        table: Forecast(float(row.mean()), float(np.mean(row == 0)), float(careful.WORTH[row].mean()))
        for table, row in zip(tables, scores, strict=True)
    }


def forecasts(position: Any) -> Forecasts:
    """Forecast each move by the best way to finish the turn after it, with keen play from the next deal on."""
    ends = {move: _ends_of_turn(position, move) for move in position.legal_moves()}
    rivals = {table for tables in ends.values() if len(tables) > 1 for table in tables[:_MOST_TRIED]}
    trials = _play_on(position, sorted(rivals), slice(_TRIAL_GAMES))
    chosen = {
        move: max(tables[:_MOST_TRIED], key=lambda table: trials[table].worth) if len(tables) > 1 else tables[0]
        for move, tables in ends.items()
    }
    # Fresh stocks, so that the winner of a trial is not flattered by its luck there.
    found = _play_on(position, sorted(set(chosen.values())), slice(_TRIAL_GAMES, None))
    return {
        move: found[table]._replace(can_end_as=tuple(other for other in chosen if chosen[other] in ends[move]))
        for move, table in chosen.items()
    }
