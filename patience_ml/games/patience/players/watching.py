"""What a rules model is shown of a Patience game, and what its rules are checked against."""

from collections.abc import Callable
from functools import partial
from random import Random

import numpy as np

from patience_ml._types import Array, Decks
from patience_ml.decks.pack import PILES
from patience_ml.games.patience.cards import CARD_OF, CODES, may_move
from patience_ml.games.patience.engine import transcripts
from patience_ml.games.patience.moves import DEAL, Shift
from patience_ml.games.patience.players.policies import standard_turn
from patience_ml.games.patience.position import PatiencePosition
from patience_ml.games.patience.rules import Rules
from patience_ml.games.subject import Turns

_CHANCE_OF_MOVING = 0.6


def _tables(rules: Rules, play_turn: Callable[[PatiencePosition], None], decks: Decks) -> list[list[list[list[int]]]]:
    games = []
    for deck in decks:
        position = PatiencePosition.of(deck, rules)
        tables = []
        while position.stock:
            position.push(DEAL)
            play_turn(position)
            tables.append([[CARD_OF[code] for code in pile] for pile in position.piles])
        games.append(tables)
    return games


def _free_turn(position: PatiencePosition) -> None:
    choices = Random(bytes(position.tops() + position.stock))  # A deck is always played the same way.
    while True:
        position.discard_all()
        shifts = [move for move in position.legal_moves() if isinstance(move, Shift)]
        if not shifts or choices.random() >= _CHANCE_OF_MOVING:
            return
        position.push(shifts[int(choices.random() * len(shifts))])


def _codes(tops: Array, heights: Array) -> Array:
    return np.ascontiguousarray(CODES.take(tops) * (heights > 0))


def _step(rules: Rules, tops: Array, heights: Array) -> Array:
    return transcripts.standard_steps(_codes(tops, heights), np.ascontiguousarray(heights), rules.any_card_moves)


def _legal(rules: Rules, tops: Array, heights: Array) -> Array:
    codes = _codes(tops, heights)
    movable = may_move(codes.T, rules.any_card_moves) & ((0 if rules.lone_moves else 1) < heights.T)
    legal = np.empty((PILES, PILES + 1, len(codes)), bool)
    legal[:, :PILES] = movable[:, None] & (heights.T == 0)
    legal[:, PILES] = transcripts.beaten_piles(codes)
    return legal


def turns_of(rules: Rules) -> Turns:
    return Turns(
        standard=partial(_tables, rules, standard_turn),
        free=partial(_tables, rules, _free_turn),
        step=partial(_step, rules),
        legal=partial(_legal, rules),
    )
