"""Advice from what a player can see: the piles and the cards already discarded."""

from itertools import islice
from typing import Any, TypedDict

import numpy as np

from patience_ml._errors import DeckError, SettingError
from patience_ml._types import Array
from patience_ml.decks.pack import NAMES, PILES, Pack
from patience_ml.decks.piles import read_cards, read_piles
from patience_ml.games.game import Question
from patience_ml.games.patience.cards import CODES
from patience_ml.games.patience.moves import DEAL
from patience_ml.games.patience.players.policies import careful_ends
from patience_ml.games.patience.position import PatiencePosition
from patience_ml.games.patience.rules import Rules
from patience_ml.games.players import Run
from patience_ml.games.position import STOP, texts

_EFFORT = 64
_MOST_ALTERNATIVES = 5


class Plan(TypedDict):
    """The moves up to the next deal, the piles that they leave, and a forecast for keen play from there on."""

    move: str
    moves: list[str]
    piles: str
    score_predicted: float
    score_low: int
    score_high: int
    win_chance: float


class Advice(Plan):
    alternatives: list[Plan]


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


def _plan(start: PatiencePosition, end: PatiencePosition, counts: Array) -> Plan:
    scores = np.arange(len(counts)) - end.suits
    chances = counts / counts.sum()
    low, high = scores[np.searchsorted(chances.cumsum(), [0.1, 0.9])]
    moves = [*texts(end.moves[len(start.moves) :]), DEAL.text if end.stock else STOP]
    return Plan(
        move=moves[0],
        moves=moves,
        piles=end.piles_text(),
        score_predicted=round(float(scores @ chances), 2),
        score_low=int(low),
        score_high=int(high),
        win_chance=round(float(chances[end.suits]), 4),
    )


def advise(pack: Pack, rules: Rules, question: Question, run: Run) -> Advice:
    """Return the best way to play the turn, and the next best. Of a deck, only the cards dealt so far count."""
    position = _position(pack, rules, question)
    ends = islice(careful_ends(position, run.seed, 0, _EFFORT), 1 + _MOST_ALTERNATIVES)
    best, *others = (_plan(position, end, counts) for end, counts in ends)
    return Advice(**best, alternatives=others)
