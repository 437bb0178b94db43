"""What is learned of a game of piles: the policy that one player follows, and the choices that any player has."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from patience_ml._types import Array, Decks, Json
from patience_ml.learning.rules.tables import NO_PILE, QUESTIONS, Tables, Tops

OFF = "off the table"
LEFTMOST_GAP = "to the leftmost empty pile"
RIGHTMOST_GAP = "to the rightmost empty pile"
ANY_GAP = "to an empty pile"


def first_pile(flags: Array, from_right: bool = False) -> Array:
    """Return each table's first pile that `flags[pile, table]` marks, or NO_PILE."""
    first = np.full(flags.shape[1], NO_PILE, np.int8)
    piles = range(len(flags))
    for pile in piles if from_right else reversed(piles):
        first += flags[pile] * (pile - first)
    return first


def scores_of(sizes: Array, decks: Decks) -> Array:
    """From `[deck, ...]` cards on the table, take one for each Ace of the deck."""
    return np.asarray((sizes.T - (decks < 4).sum(axis=1)).T)


@dataclass(frozen=True)
class Condition:
    """That the answer to a question is above a limit, or is at most that."""

    question: str
    is_above: bool
    limit: int

    def holds(self, answers: Array) -> Array:
        return answers > self.limit if self.is_above else answers <= self.limit


def conditions_of(stored: Iterable[Json], questions: Mapping[str, object]) -> tuple[Condition, ...]:
    conditions = tuple(Condition(**one) for one in stored)
    for condition in conditions:
        if condition.question not in questions:
            raise ValueError(f"it asks about {condition.question!r}, which this release does not know")
    return conditions


def sentence(deed: str, clauses: Sequence[str]) -> str:
    if not clauses:
        return f"{deed}."
    *others, last = clauses
    return f"{deed} if {', '.join(others)} and {last}." if others else f"{deed} if {last}."


@dataclass(frozen=True)
class Rule:
    conditions: tuple[Condition, ...]
    action: str

    def fits(self, tops: Tops) -> Array:
        """Flag the top cards that the rule would act on."""
        fitting = tops.heights > 0
        if self.action != OFF:
            fitting &= ~fitting.all(axis=0)
        for condition in self.conditions:
            fitting &= condition.holds(QUESTIONS[condition.question].answer(tops))
        return fitting

    def said(self, verb: str) -> str:
        clauses = [QUESTIONS[one.question].clause(one.is_above, one.limit) for one in self.conditions]
        return sentence(f"{verb} a top card {self.action}", clauses)

    def __str__(self) -> str:
        return self.said("Take" if self.action == OFF else "Move")


def _rules_of(stored: Iterable[Json]) -> tuple[Rule, ...]:
    return tuple(Rule(conditions_of(rule["conditions"], QUESTIONS), rule["action"]) for rule in stored)


def any_fits(rules: Sequence[Rule], tops: Tops) -> Array:
    fitting = np.zeros(tops.heights.shape, bool)
    for rule in rules:
        fitting |= rule.fits(tops)
    return fitting


def step(rules: Sequence[Rule], tops: Tops) -> tuple[Array, Array]:
    """Let the first rule that fits act on the leftmost card that it fits.

    Return the pile that a card leaves on each table, and the pile that it joins. Either may be NO_PILE.
    """
    leaves, joins = np.full((2, tops.heights.shape[1]), NO_PILE, np.int8)
    for rule in rules:
        pile = first_pile(rule.fits(tops))
        acts = (leaves == NO_PILE) & (pile != NO_PILE)
        leaves += acts * (pile - NO_PILE)
        if rule.action != OFF:
            joins += acts * (first_pile(tops.heights == 0, rule.action == RIGHTMOST_GAP) - NO_PILE)
    return leaves, joins


def play_turn(rules: Sequence[Rule], tables: Tables) -> Tables:
    """Take steps on some tables until no rule fits, and return them."""
    playing = np.arange(len(tables))
    # Wrong rules may move a card to and fro for ever. Others take a card off, or fill a gap, at every step.
    for _ in range(2 * tables.cards[:1].size):
        leaves, joins = step(rules, Tops(tables, playing))
        acting = np.flatnonzero(leaves != NO_PILE)
        if not len(acting):
            break
        playing = playing[acting]
        joins = joins[acting]
        cards = tables.take(playing, leaves[acting])
        moving = np.flatnonzero(joins != NO_PILE)
        if len(moving):
            tables.put(playing[moving], joins[moving], cards[moving])
    return tables


class Imagined(NamedTuple):
    walks: Array
    """`[deck, deal]`: the score after each deal."""
    ends: Tables


@dataclass(frozen=True, repr=False)
class Rulebook:
    """A policy: the rules that one player follows."""

    rules: tuple[Rule, ...]
    piles: int
    turns_watched: int
    turns_explained: int

    @classmethod
    def of(cls, stored: Json) -> "Rulebook":
        return cls(_rules_of(stored["rules"]), stored["piles"], stored["turns_watched"], stored["turns_explained"])

    @property
    def explains_all(self) -> bool:
        return self.turns_explained == self.turns_watched

    def imagine(self, decks: Decks) -> Imagined:
        starts = range(0, decks.shape[1], self.piles)
        tables = Tables.empty(len(decks), self.piles, tallest=len(starts))
        sizes = []
        for start in starts:
            tables.deal(decks[:, start : start + self.piles])
            sizes.append(play_turn(self.rules, tables).sizes())
        return Imagined(scores_of(np.column_stack(sizes), decks), tables)

    def sentences(self) -> list[str]:
        said = [str(rule) for rule in self.rules]
        if said:
            said.append("Use the first rule that fits, on the leftmost card that it fits. When none does, deal.")
        else:
            said.append("No rule was found: only deal.")
        if not self.explains_all:
            said.append(
                f"This explains only {self.turns_explained:,} of the {self.turns_watched:,} turns watched, "
                "so these scores are not exact. Either the player follows no fixed policy, or there is a rule that "
                "it cannot express. It can ask about a top card's rank, what lies beneath it, how many piles are "
                "empty, and how the other top cards compare with it by rank, suit, colour and side. It cannot name "
                "a suit, or look at other turns."
            )
        return said

    def __repr__(self) -> str:
        return "\n".join(self.sentences())


@dataclass(frozen=True, repr=False)
class Choices:
    """What any player must do, and may do. Discards are made at once, the leftmost first."""

    discards: tuple[Rule, ...]
    moves: tuple[Rule, ...]
    must_fill: bool
    """Whether a turn cannot end while a card that covers another may move."""
    piles: int

    @classmethod
    def of(cls, stored: Json) -> "Choices":
        return cls(_rules_of(stored["discards"]), _rules_of(stored["moves"]), stored["must_fill"], stored["piles"])

    def may_deal(self, tops: Tops) -> Array:
        """Flag the tables on which no move has to be made."""
        could_uncover = np.asarray((any_fits(self.moves, tops) & (tops.heights > 1)).any(axis=0))
        return ~(could_uncover & self.must_fill)

    def sentences(self) -> list[str]:
        said = [rule.said("You must take") for rule in self.discards]
        said += [rule.said("You may move") for rule in self.moves] or ["No card was seen to move to an empty pile."]
        if self.must_fill:
            said.append("You must make such a move whenever it would uncover a card.")
        return said

    def __repr__(self) -> str:
        return "\n".join(self.sentences())
