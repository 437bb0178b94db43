"""PySolFC's saves: a run of pickles, with the table as it stands and the history of moves that led to it."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from patience_ml._errors import DeckError
from patience_ml.decks.notation import ENCODINGS
from patience_ml.decks.pysol import DealNumber
from patience_ml.saves.pickles import plain_values
from patience_ml.saves.tables import Table, check_length

_ACES_UP = 903
_MS_DEAL = 1 << 1000
"""PySolFC adds this to the number of a deal of Microsoft's shuffle."""
_MOST_STEPS = 64
"""In one move. A deal has eight: it turns and moves each of four cards."""


def _stack(values: Iterator[Any]) -> list[int]:
    cards = []
    for _ in range(next(values)):
        cards.append(ENCODINGS["pysol"][next(values)])
        next(values)  # Whether it lies face up.
    return cards


def _before(table: Table, steps: list[Any]) -> Table:
    """Take a move back. Its steps carry one card from a stack to another, or only turn one over."""
    if len(steps) > _MOST_STEPS:
        raise ValueError("too many steps")
    stacks = [list(stack) for stack in table]
    for step in reversed(steps):
        if "to_stack_id" in step:
            stacks[step["from_stack_id"]].append(stacks[step["to_stack_id"]].pop())
    return stacks


def _table_and_history(values: Iterator[Any]) -> tuple[Table, list[Any], Any]:
    app, _version, _version_numbers, _bookmark, _rules_version, game, seed, _generator = islice(values, 8)
    if app != "PySolFC":
        raise ValueError("another program's pickles")
    if game != _ACES_UP:
        raise DeckError("is a PySolFC save of another game, and only Aces Up can be read")
    table = [_stack(values) for _ in range(next(values))]
    *rest, end = values
    [moves] = [value for value in rest if isinstance(value, dict) and "history" in value]
    if end != "EOF" or not 0 <= moves["index"] <= len(moves["history"]):
        raise ValueError("cut short")
    return table, moves["history"][: moves["index"]], seed  # The moves after the index were undone.


def tables(content: bytes) -> tuple[list[Table], DealNumber | None]:
    """Return the table after each move, found by taking the moves back, and the deal's number."""
    table, history, seed = _table_and_history(plain_values(content))
    check_length(len(history))
    found = [table]
    for steps in reversed(history):
        found.append(_before(found[-1], steps))
    return found[::-1], DealNumber(seed % _MS_DEAL, ms=seed >= _MS_DEAL) if isinstance(seed, int) else None
