"""The rules model of a game of turning cards."""

from random import Random

import numpy as np
import pytest

import patience_ml as pm
from patience_ml.games.catalogue import game_named
from patience_ml.learning.rules import hops as lines
from patience_ml.learning.rules.finding import find_hops

HOUSES = {
    "ahead by its own rank": lambda deck, here, there: (there - here) % len(deck) == deck[there],
    "behind by twice your card's rank": lambda deck, here, there: (here - there - 2 * deck[here]) % len(deck) == 0,
    "ahead by 3 and it is not higher than your card": lambda deck, here, there: (
        (there - here) % len(deck) == 3 and deck[there] <= deck[here]
    ),
}


def ways(house, deck, line):
    """In each house a player may also go to the next card."""
    here = line[-1]
    face_up = [there for there in range(len(deck)) if there not in line]
    return [there for there in face_up if there == (here + 1) % len(deck) or house(deck, here, there)]


def every_line(house, deck, line=(0,), chance=1):
    open_ways = ways(house, deck, line)
    if not open_ways:
        yield line, chance
    for there in open_ways:
        yield from every_line(house, deck, (*line, there), chance / len(open_ways))


@pytest.mark.parametrize("name", HOUSES)
def test_it_finds_and_imagines_hops_that_no_engine_plays(name):
    house = HOUSES[name]
    pack = game_named("no-deal", ranks=5, suits=3).pack
    luck = Random(0)
    watched = pack.shuffles(1, 0, 300)
    orders = [[0] for _ in watched]
    for deck, line in zip(watched.tolist(), orders, strict=True):
        while open_ways := ways(house, deck, line):
            line.append(luck.choice(open_ways))
    hops = find_hops(watched, orders)
    assert set(hops.sentences()[:-1]) == {
        f"You may go to a face-up card if it is {way}." for way in (name, "ahead by 1")
    }

    unseen = pack.shuffles(2, 0, 20)
    arrows = hops.arrows(unseen)
    longest, is_whole = lines.longest_lines(arrows, 10**6)
    assert is_whole.all()
    for deck, turned, length in zip(unseen.tolist(), lines.turned_chances(arrows, 2**20), longest, strict=True):
        games = list(every_line(house, deck))
        assert length == max(len(line) for line, _ in games)
        assert turned == pytest.approx([sum(chance for line, chance in games if card in line) for card in range(15)])


def test_a_search_that_is_cut_short_says_so_and_errs_on_one_side():
    game = game_named("no-deal")
    decks = game.pack.shuffles(3, 0, 50)
    arrows = np.bitwise_or.reduce(1 << game.subject.circle.leads_to(decks).astype(np.int64), axis=2)
    longest, is_whole = lines.longest_lines(arrows, 50)
    true = pm.solve(seed=3, count=50, game="no-deal")["best_length"].to_numpy()
    assert (longest <= true).all()
    assert (longest < true).any()
    assert (longest == true)[is_whole].all()


def test_the_shipped_model_is_close_on_the_mean_and_right_on_the_best():
    table = pm.predict(seed=7, count=200, game="no-deal", model="rules", explain=True)
    assert (table["expected_length_predicted"] - table["expected_length"]).abs().mean() < 0.06
    assert (table["expected_length_low"] < table["expected_length_high"]).all()
    assert (table["best_length_predicted"] == table["best_length"]).all()
    assert table["cards"].map(sum).tolist() == pytest.approx(table["expected_length_predicted"].tolist(), abs=0.05)


def test_another_pack_has_a_rules_model():
    pack = {"ranks": 7, "suits": 3}
    pm.dataset("no-deal", 400, load=False, **pack)
    pm.train("no-deal", model="rules", **pack)
    table = pm.predict(seed=1, count=30, game="no-deal", **pack)
    assert (table["best_length_low"] == table["best_length"]).all()
