"""Finding rules from the table before and after each turn, one rule at a time. No move is ever shown.

1. Play each turn by the rules so far. Those that end on the table that was seen are explained.
2. Where play stalled, fit decision trees to "this top card is not in its place on the table that was seen".
3. Each pure leaf is a candidate. Drop every test that its purity does not need.
4. Try each candidate with each action, keep the one that explains the most turns, and go back to 1.
5. If turns are still unexplained, mend the rules: give one another action, or one more condition.

One large tree for all the rules is far less stable.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from patience_ml._types import Array
from patience_ml.learning.rules.questions import EMPTY_PILES, QUESTIONS, RANK
from patience_ml.learning.rules.rulebook import ACTIONS, OFF, Condition, Rule, Rulebook
from patience_ml.learning.rules.tables import Tables, rank_of

GAMES_WATCHED = 300
"""Thirty are nearly always enough. The rest make sure of the rare cases."""
_MOST_RULES = 8
_TREES = 8
_DEPTH = 7
_LEAVES_A_TREE = 3
_SMALLEST_LEAF = 3
_WORTH_MENDING = 0.25  # Rules that explain less are not nearly right.
_NAMES = list(QUESTIONS)


class _Test(NamedTuple):
    column: int
    is_above: bool
    limit: int


_Leaf = tuple[_Test, ...]


class _TopCards(NamedTuple):
    """The top cards of the tables on which play has stalled."""

    answers: Array
    """`[card, question]`."""
    went: Array

    def passing(self, leaf: _Leaf) -> Array:
        passes = np.ones(len(self.went), bool)
        for column, is_above, limit in leaf:
            passes &= (self.answers[:, column] > limit) == is_above
        return passes

    def worth(self, leaf: _Leaf) -> tuple[int, int, int]:
        """Prefer more cards, then fewer tests, then plainer questions."""
        return int(self.passing(leaf).sum()), -len(leaf), -sum(test.column for test in leaf)


def _top_cards(stalled: Tables, after: Tables) -> _TopCards:
    heights = stalled.heights
    tops = stalled.at(heights)
    showing = heights > 0
    answers = np.column_stack([question.answer(tops, heights)[showing] for question in QUESTIONS.values()])
    return _TopCards(answers, went=(after.at(heights) != tops)[showing])


def _pure_leaves(tree: Any, node: int = 0, tests: _Leaf = ()) -> Iterator[_Leaf]:
    """Yield the tests on the way to each leaf from which every card went."""
    if tree.children_left[node] >= 0:
        column = int(tree.feature[node])
        limit = int(tree.threshold[node])
        yield from _pure_leaves(tree, tree.children_right[node], (*tests, _Test(column, True, limit)))
        yield from _pure_leaves(tree, tree.children_left[node], (*tests, _Test(column, False, limit)))
    elif tree.value[node, 0, 0] == 0 and tree.n_node_samples[node] >= _SMALLEST_LEAF:
        yield tests


def _stand_ins(rest: _Leaf, cards: _TopCards) -> Iterator[_Leaf]:
    """Yield pure leaves made of some tests and at most one more."""
    passes = cards.passing(rest)
    stayed = cards.answers[passes & ~cards.went]
    if not len(stayed):
        yield rest
        return
    # One test can shut out every card that stayed only by passing their greatest answer, or their least.
    went = cards.answers[passes & cards.went]
    greatest = stayed.max(axis=0)
    column = int((went > greatest).sum(axis=0).argmax())
    yield (*rest, _Test(column, True, int(greatest[column])))
    least = stayed.min(axis=0)
    column = int((went < least).sum(axis=0).argmax())
    yield (*rest, _Test(column, False, int(least[column]) - 1))


def _simplified(leaf: _Leaf, cards: _TopCards) -> _Leaf:
    """Drop a test, or swap it for a wider or plainer one, for as long as the leaf stays pure."""
    while True:
        options = [leaf]
        for dropped in range(len(leaf)):
            options += _stand_ins(leaf[:dropped] + leaf[dropped + 1 :], cards)
        best = max(options, key=cards.worth)
        if best is leaf:
            return tuple(sorted(leaf))
        leaf = best


def _leaves(cards: _TopCards) -> list[_Leaf]:
    if cards.went.all():
        return [()]
    leaves = set()
    for number in range(_TREES):
        share = 0.5 if number else None  # All but the first tree see only some questions, so that they differ.
        tree = DecisionTreeClassifier(criterion="entropy", max_depth=_DEPTH, max_features=share, random_state=number)
        tree.fit(cards.answers, cards.went)
        leaves.update(sorted(_pure_leaves(tree.tree_), key=len)[:_LEAVES_A_TREE])
    return sorted({_simplified(leaf, cards) for leaf in leaves})


def _rule(leaf: _Leaf, action: str, ranks: Array) -> Rule:
    conditions = []
    for column, is_above, limit in leaf:
        condition = Condition(_NAMES[column], is_above, limit)
        if condition.question == RANK:  # In a pack that goes from the 9 to the Ace, "above 9" means an Ace.
            condition = replace(condition, limit=int(min(ranks[ranks > limit], default=limit + 1)) - 1)
        if action == OFF or condition != Condition(EMPTY_PILES, True, 0):  # A move needs an empty pile anyway.
            conditions.append(condition)
    return Rule(tuple(conditions), action)


def _tried(book: Rulebook, rules: tuple[Rule, ...], before: Tables, after: Tables) -> tuple[Rulebook, Tables]:
    """Play the turns by some rules. Return them with the turns that they explain, and where play stalls."""
    book = replace(book, rules=rules)
    stalled = before.copy()
    book.play_turn(stalled)
    return replace(book, turns_explained=int(stalled.equals(after).sum())), stalled


def _variants(rules: tuple[Rule, ...]) -> Iterator[tuple[Rule, ...]]:
    for number, rule in enumerate(rules):
        earlier = rules[:number]
        later = rules[number + 1 :]
        for action in ACTIONS:
            yield (*earlier, *later, replace(rule, action=action))
        for question, is_above in product(QUESTIONS, (True, False)):
            narrower = replace(rule, conditions=(*rule.conditions, Condition(question, is_above, 0)))
            yield (*earlier, narrower, *later)


def _mended(book: Rulebook, before: Tables, after: Tables) -> Rulebook:
    """A rule that is nearly right leaves no stalled card to learn from, so its variants are tried by playing."""
    while book.turns_watched * _WORTH_MENDING <= book.turns_explained < book.turns_watched:
        trials = (_tried(book, rules, before, after)[0] for rules in _variants(book.rules))
        best = max([book, *trials], key=lambda trial: trial.turns_explained)
        if best is book:
            break
        book = best
    return book


def _pruned(book: Rulebook, before: Tables, after: Tables) -> Rulebook:
    """Drop each condition that the order of play makes needless, such as that no like card lies further left."""
    for number, found in enumerate(book.rules):
        for condition in found.conditions:
            rules = list(book.rules)
            rules[number] = Rule(tuple(kept for kept in rules[number].conditions if kept != condition), found.action)
            shorter, _ = _tried(book, tuple(rules), before, after)
            if shorter.turns_explained >= book.turns_explained:
                book = shorter
    return book


def find_rules(before: Tables, after: Tables) -> Rulebook:
    ranks = np.unique(rank_of(before.cards))
    book, stalled = _tried(Rulebook((), len(before.heights), len(before), 0), (), before, after)
    while len(book.rules) < _MOST_RULES and not book.explains_all:
        cards = _top_cards(stalled, after)
        leaves = _leaves(cards) if cards.went.any() else []
        candidates = [_rule(leaf, action, ranks) for leaf in leaves for action in ACTIONS]
        candidates.sort(key=lambda rule: len(rule.conditions))
        trials = [(book, stalled), *(_tried(book, (*book.rules, rule), stalled, after) for rule in candidates)]
        best, stalled = max(trials, key=lambda trial: trial[0].turns_explained)
        if best is book:
            break
        book = best
    return _pruned(_mended(book, before, after), before, after)
