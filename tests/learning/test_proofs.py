"""The proofs of learned rules, each way in which they should fail, and the forms of the engine that they trust."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

from patience_ml._workers import workers
from patience_ml.games.catalogue import game_named
from patience_ml.games.players import Run
from patience_ml.learning.rules import proof
from patience_ml.learning.rules.hops import Hops
from patience_ml.learning.rules.model import PilesModel
from patience_ml.learning.rules.rulebook import (
    ANY_GAP,
    LEFTMOST_GAP,
    OFF,
    RIGHTMOST_GAP,
    Choices,
    Condition,
    Rule,
    Rulebook,
)
from tests.naive import patience as naive

BEATEN = Rule((Condition("higher top cards of its suit", True, 0),), OFF)
IS_ACE = Condition("rank", True, 13)
COVERS = Condition("cards beneath it", True, 0)
ACE_MOVES = Rule((IS_ACE, COVERS), LEFTMOST_GAP)
PATIENCE = Rulebook((BEATEN, ACE_MOVES), piles=4, turns_watched=1, turns_explained=1)
CHOICES = Choices((BEATEN,), (Rule((IS_ACE,), ANY_GAP),), must_fill=False, piles=4)
AHEAD, BEHIND = (Condition(f"{way} by your card's rank", True, 0) for way in ("ahead", "behind"))


def checked(book, **pack):
    game = game_named("patience", **pack)
    with workers(1) as on:
        if isinstance(book, Choices):
            return proof.check_choices(book, game.subject.turns.legal, game.pack, on)
        return proof.check_policy(book, game.subject.turns.step, game.pack, on)


def test_the_proof_covers_every_arrangement_but_for_the_names_of_suits():
    def plain(cards):
        suits = list(dict.fromkeys(card % 4 for card in cards))
        return tuple((card // 4, suits.index(card % 4)) for card in cards)

    pack = game_named("patience", ranks=3, suits=3).pack
    ways = [len({plain(cards) for cards in permutations(pack.cards, showing)}) for showing in range(5)]
    shapes = [1, 8, 24, 32, 16]  # Each pile that is not empty has one card or more.
    found = checked(PATIENCE, ranks=3, suits=3)
    assert (found.verdict, found.arrangements) == ("proved", np.dot(ways, shapes))


def test_the_proof_catches_a_rule_that_is_wrong_in_one_rare_case():
    four_of_a_kind = Rule((Condition("equal top cards", True, 2), Condition("rank", False, 2)), OFF)
    wrong = replace(PATIENCE, rules=(*PATIENCE.rules, four_of_a_kind))
    sample = game_named("patience").pack.shuffles(3, 0, 500)
    assert (wrong.imagine(sample).walks == PATIENCE.imagine(sample).walks).all()
    found = checked(wrong)
    assert (found.verdict, found.arrangements, found.differing) == ("refuted", 6_186_129, 16)
    assert "On 2C / 2D / 2H / 2S it would discard 2C, and the engine would deal" in found.text


@pytest.mark.parametrize(
    "wrong",
    [
        replace(PATIENCE, rules=(BEATEN, replace(ACE_MOVES, action=RIGHTMOST_GAP))),
        replace(PATIENCE, rules=(ACE_MOVES, BEATEN)),
        replace(PATIENCE, rules=(BEATEN,)),
        replace(CHOICES, discards=()),
        replace(CHOICES, moves=()),
        replace(CHOICES, moves=(Rule((), ANY_GAP),)),
        replace(CHOICES, moves=(Rule((IS_ACE, COVERS), ANY_GAP),)),
        replace(CHOICES, must_fill=True),
    ],
    ids=["lands", "order", "no policy move", "no discard", "no move", "any card", "no lone Ace", "must fill"],
)
def test_each_wrong_rule_is_refuted(wrong):
    assert checked(CHOICES, ranks=4).verdict == checked(PATIENCE, ranks=4).verdict == "proved"
    found = checked(wrong, ranks=4)
    assert found.verdict == "refuted"
    assert found.example.model != found.example.engine


@pytest.mark.parametrize(
    "unseen",
    [
        Condition("cards beneath it", True, 8),
        Condition("higher top cards of its colour", True, 3),
        Condition("card beneath", True, 1),
    ],
)
def test_a_rule_that_looks_past_the_arrangements_is_not_called_proved(unseen):
    rule = Rule((unseen,), OFF)
    for wider in (replace(PATIENCE, rules=(*PATIENCE.rules, rule)), replace(CHOICES, discards=(BEATEN, rule))):
        found = checked(wider, ranks=4)
        assert (found.differing, found.verdict) == (0, "undecided")
        assert found.text.startswith("Not proved")


def test_rules_that_miss_a_test_deck_are_refuted():
    game = game_named("patience", ranks=6)
    tall = Rule((Condition("cards beneath it", True, 2),), OFF)
    policy = replace(PATIENCE, rules=(*PATIENCE.rules, tall))
    model = PilesModel(game.subject.turns, policy, replace(CHOICES, discards=(BEATEN, tall)), width=256)
    decks = game.pack.shuffles(1, 0, 50)
    with workers(1) as on:
        proofs = model.prove(game.pack, on, decks, game.subject.labels(decks, Run()))
    assert {(found.differing, found.verdict) for found in proofs.values()} == {(0, "refuted")}


@pytest.mark.parametrize(
    ("ways", "verdict"),
    [
        ([[AHEAD], [BEHIND]], "proved"),
        ([[AHEAD]], "refuted"),
        ([[AHEAD], [BEHIND], [Condition("ahead by 1", True, 0)]], "refuted"),
        ([[AHEAD], [BEHIND, Condition("of your card's rank", False, 0)]], "refuted"),
    ],
)
def test_hops_are_proved_only_if_they_are_the_engines(ways, verdict):
    game = game_named("no-deal")
    found = proof.check_hops(Hops(ways, 1, 1), game.subject.circle.leads_to, game.pack)
    assert (found.verdict, found.arrangements) == (verdict, 13 * 13 * 52)


@pytest.mark.parametrize("game", ["patience", "aces-up"])
def test_the_legal_moves_that_the_proof_trusts_are_those_of_the_rules(game):
    chosen = game_named(game, ranks=5)
    luck = np.random.default_rng(0)
    cards = chosen.pack.shuffles(4, 0, 400)[:, :4]
    heights = luck.integers(3, size=cards.shape).astype(np.int8)
    legal = chosen.subject.turns.legal(cards, heights)
    for table, text in enumerate(chosen.pack.texts(cards)):
        tops = text.split()
        piles = tuple(("2C", top)[2 - height :] for top, height in zip(tops, heights[table], strict=True))
        found = {
            f"discard {tops[pile]}" if place == 4 else f"move {tops[pile]} {place + 1}"
            for pile, place in np.argwhere(legal[..., table])
        }
        assert found == {*naive.discards(piles), *naive.moves(piles, game == "aces-up", lone=game == "patience")}


@pytest.mark.parametrize("game", ["patience", "aces-up"])
def test_the_step_that_the_proof_trusts_plays_the_games_that_label_decks(game):
    chosen = game_named(game)
    shuffles = chosen.pack.shuffles(4, 0, 40)
    for deck, walk in zip(shuffles.tolist(), chosen.player(None).walks(shuffles).tolist(), strict=True):
        piles = [[], [], [], []]
        for deal, expected in enumerate(walk):
            for pile, card in zip(piles, deck[4 * deal :], strict=False):
                pile.append(card)
            while True:
                tops = np.array([[pile[-1] if pile else 0 for pile in piles]], np.uint8)
                heights = np.array([[min(len(pile), 2) for pile in piles]], np.int8)
                [leaves], [joins] = chosen.subject.turns.step(tops, heights)
                if leaves < 0:
                    break
                card = piles[leaves].pop()
                if joins >= 0:
                    piles[joins].append(card)
            assert sum(map(len, piles)) - 4 == expected
