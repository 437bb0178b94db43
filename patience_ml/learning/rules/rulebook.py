"""Learned rules: playing by them, saying them, and storing them as data."""

import json
from dataclasses import asdict, dataclass, replace
from typing import NamedTuple

import numpy as np

from patience_ml._types import Array, Decks
from patience_ml.learning.rules.questions import QUESTIONS
from patience_ml.learning.rules.tables import NO_PILE, Tables

OFF = "off the table"
LEFTMOST_GAP = "to the leftmost empty pile"
RIGHTMOST_GAP = "to the rightmost empty pile"
ACTIONS = (OFF, LEFTMOST_GAP, RIGHTMOST_GAP)


def _first_pile(flags: Array, from_right: bool = False) -> Array:
    """Return each table's first pile that `flags[pile, table]` marks, or NO_PILE."""
    first = np.full(flags.shape[1], NO_PILE, np.int8)
    piles = range(len(flags))
    for pile in piles if from_right else reversed(piles):
        first += flags[pile] * (pile - first)
    return first


@dataclass(frozen=True)
class Condition:
    question: str
    is_above: bool
    limit: int


@dataclass(frozen=True)
class Rule:
    conditions: tuple[Condition, ...]
    action: str

    def fits(self, tops: Array, heights: Array) -> Array:
        """Flag the top cards that the rule would act on."""
        fitting = heights > 0
        if self.action != OFF:
            fitting &= (heights == 0).any(axis=0)
        for condition in self.conditions:
            is_above = QUESTIONS[condition.question].answer(tops, heights) > condition.limit
            fitting &= is_above == condition.is_above
        return fitting

    def __str__(self) -> str:
        deed = f"{'Take' if self.action == OFF else 'Move'} a top card {self.action}"
        if not self.conditions:
            return f"{deed}."
        *others, last = (QUESTIONS[one.question].clause(one.is_above, one.limit) for one in self.conditions)
        return f"{deed} if {', '.join(others)} and {last}." if others else f"{deed} if {last}."


class Imagined(NamedTuple):
    walks: Array
    """`[deck, deal]`: the score after each deal."""
    ends: Tables


@dataclass(frozen=True, repr=False)
class Rulebook:
    """The first rule that fits acts on the leftmost card that it fits, until none does. Then come more cards."""

    rules: tuple[Rule, ...]
    piles: int
    turns_watched: int
    turns_explained: int

    @property
    def explains_all(self) -> bool:
        return self.turns_explained == self.turns_watched

    def step(self, tops: Array, heights: Array) -> tuple[Array, Array]:
        """Return the pile that a card leaves on each table, and the pile that it joins. Either may be NO_PILE."""
        leaves, joins = np.full((2, tops.shape[1]), NO_PILE, np.int8)
        for rule in self.rules:
            pile = _first_pile(rule.fits(tops, heights))
            acts = (leaves == NO_PILE) & (pile != NO_PILE)
            leaves = np.where(acts, pile, leaves)
            if rule.action != OFF:
                joins = np.where(acts, _first_pile(heights == 0, rule.action == RIGHTMOST_GAP), joins)
        return leaves, joins

    def play_turn(self, tables: Tables) -> None:
        playing = np.arange(len(tables))
        # Wrong rules may move a card to and fro for ever. Others take a card off, or fill a gap, at every step.
        for _ in range(2 * len(tables.cards) * self.piles):
            heights = tables.heights.take(playing, axis=1)
            leaves, joins = self.step(tables.at(heights, playing), heights)
            acting = np.flatnonzero(leaves != NO_PILE)
            if not len(acting):
                return
            playing = playing[acting]
            joins = joins[acting]
            cards = tables.take(playing, leaves[acting])
            moving = np.flatnonzero(joins != NO_PILE)
            tables.put(playing[moving], joins[moving], cards[moving])

    def imagine(self, decks: Decks) -> Imagined:
        """Play decks out. A score is the cards on the table, less one for each Ace of the deck."""
        starts = range(0, decks.shape[1], self.piles)
        tables = Tables.empty(len(decks), self.piles, tallest=len(starts))
        counts = []
        for start in starts:
            tables.deal(decks[:, start : start + self.piles])
            self.play_turn(tables)
            counts.append(tables.heights.sum(axis=0))
        return Imagined(np.column_stack(counts) - (decks < 4).sum(axis=1, keepdims=True), tables)

    def first(self, count: int) -> "Rulebook":
        return replace(self, rules=self.rules[:count])

    def sentences(self) -> list[str]:
        said = [str(rule) for rule in self.rules]
        if said:
            said.append("Use the first rule that fits, on the leftmost card that it fits. When none does, deal.")
        else:
            said.append("No rule was found: only deal.")
        if not self.explains_all:
            said.append(
                f"This explains only {self.turns_explained:,} of the {self.turns_watched:,} turns watched, "
                "so it is not the whole game and its scores are not exact."
            )
        return said

    def __repr__(self) -> str:
        return "\n".join(self.sentences())

    def to_json(self) -> bytes:
        return json.dumps(asdict(self), indent=1).encode()

    @classmethod
    def from_json(cls, content: bytes) -> "Rulebook":
        stored = json.loads(content)
        stored["rules"] = tuple(
            Rule(tuple(Condition(**one) for one in rule["conditions"]), rule["action"]) for rule in stored["rules"]
        )
        return cls(**stored)
