"""Careful play, advice, mistakes, users' policies and graded deals."""

import random
import threading
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

import patience_ml as pm
from patience_ml.games.catalogue import game_named
from patience_ml.games.patience import policies, solver
from patience_ml.games.patience.cards import Rules
from patience_ml.games.patience.policies import _plan, read_position
from tests.conftest import DEAL_1, reference
from tests.naive import no_deal
from tests.naive import patience as naive
from tests.naive.shuffle import Stream, shuffled

ACES_UP = (True, False, True)


def turns(moves):
    return " ".join(moves).split("deal")[1:]


def test_careful_never_sees_the_order_of_the_stock():
    generator, choices = random.Random(1), 0
    for game in pm.play(seed=1, count=20, game="aces-up", policy="careful").itertuples():
        deck, deals = game.deck.split(), generator.randint(1, 11)
        assert naive.replay(deck, game.moves, *ACES_UP) == game.score
        reordered = deck[: 4 * deals] + generator.sample(deck[4 * deals :], 52 - 4 * deals)
        first, second = (
            turns(pm.play([cards], "aces-up", policy="careful")["moves"][0]) for cards in (deck, reordered)
        )
        assert first[:deals] == second[:deals]
        choices += "".join(first[:deals]).count("move")
    assert choices > 20


@pytest.mark.parametrize(("game", "pack"), [("patience", {}), ("aces-up-app", {}), ("aces-up", {"ranks": 9})])
def test_discards_only_moves_no_card_and_is_compared_deck_by_deck(game, pack):
    policies = ["standard", "discards-only"]
    first, second = (pm.play(seed=3, count=150, game=game, policy=policy, **pack) for policy in policies)
    assert {move.split()[0] for moves in second["moves"] for move in moves} == {"deal", "discard"}
    _, row = pm.simulate(game, 150, policy=policies, seed=3, **pack).itertuples()
    assert row.distribution == second["score"].value_counts().to_dict()
    assert row.same == (first["score"] == second["score"]).mean()
    assert row.variance_explained == pytest.approx(first["score"].corr(second["score"]) ** 2)


def test_careful_beats_standard_and_best_beats_careful():
    table = pm.simulate("aces-up", 100, policy=["careful", "standard", "best"], seed=2)
    assert table["difference_low"][1] > 0 > table["difference_high"][2]


def late_position():
    """Return a table with two gaps and eight cards to come, which are in the order of their codes."""
    piles, unseen = "AS KH 7H QD 3C / AD 9C 8S 5D / - / -", ["4C", "KC", "AC", "6D", "9H", "AH", "2S", "TS"]
    seen = [card for card in DEAL_1.split() if card not in unseen]
    return read_position(game_named("aces-up").pack, Rules(*ACES_UP), piles, seen), unseen


def test_the_contest_of_turns_matches_its_twin():
    position, unseen = late_position()

    def ranked(effort):
        for end, counts in policies.careful_ends(position, 7, 2, effort):
            table = tuple(tuple(pile.replace("-", "").split()) for pile in end.piles_text().split("/"))
            yield table, {left: count for left, count in enumerate(counts) if count}

    tables = [table for table, _ in ranked(effort=0)]
    stream = Stream(1, 7, 16 * 2 + position.deals)
    expected = naive.contest(tables, unseen, lambda cards: shuffled(cards, stream))
    assert len({len(results) for _, results in expected}) >= 3  # There were that many rounds.
    assert list(ranked(effort=1)) == [(table, Counter(results)) for table, results in expected]


def test_advice_gives_the_mean_the_middle_80_percent_and_the_wins():
    position, _ = late_position()
    counts = np.zeros(53)
    counts[4:13] = [4, 4, 7, 15, 40, 15, 7, 4, 4]  # Four of the cards left are Aces.
    plan = _plan(position, position, counts)
    assert [plan[name] for name in ("score_low", "score_predicted", "score_high", "win_chance")] == [2, 4, 6, 0.04]


def test_the_casual_player_matches_its_twin():
    found = pm.find(2, "aces-up", difficulty="medium", ranks=6)
    for row in found.itertuples():
        wins = sum(naive.casual_score(row.deck.split(), Stream(1, 0, game).below) == 0 for game in range(1000))
        assert row.win_rate == wins / 1000
        assert 0 < row.win_rate < 0.25


def test_advice_finds_the_win_in_the_last_deal():
    piles = "AS 2H / AH / AD AC / -"
    seen = [card for card in DEAL_1.split() if card not in piles.split()]
    [advice] = pm.advise(game="aces-up", piles=piles, seen=seen).to_dict("records")
    assert (advice["move"], advice["moves"][-1], advice["win_chance"], advice["score_predicted"]) == (
        "discard 2H",
        "stop",
        1,
        0,
    )


def test_advice_is_legal_and_ignores_the_order_of_the_cards_seen():
    first, second = (
        pm.advise(game="aces-up", piles="AS 7H / 9C / - / KD 4S", seen=seen) for seen in ("2H 3C 2D", "2d,2h,3c")
    )
    assert first.equals(second)
    assert first["move"][0] in naive.moves((("AS", "7H"), ("9C",), (), ("KD", "4S")), True, False)
    assert first["score_low"][0] < first["score_predicted"][0] < first["score_high"][0]


@pytest.mark.parametrize(
    ("piles", "seen", "cause"),
    [
        ("AS / 2C / 3D", "", "give 4 piles"),
        ("AS / 2C / 3D / -", "", "3 cards, not whole deals"),
        ("AS / AS / 3D / 4H", "", "AS is on the table twice"),
        ("KS / 2C / 3D / -", "AH", "an Ace is never discarded"),
        ("KS 2C / 3D / 4H / -", "", "cannot hold 2 cards"),
        ("KX / 2C / 3D / 4H", "", "pile 1: card 1, 'KX'"),
    ],
)
def test_impossible_tables(piles, seen, cause):
    with pytest.raises(pm.DeckError, match=cause):
        pm.advise(piles=piles, seen=seen)


def test_no_deal_advice_leads_to_the_longest_game_left():
    for deck in pm.read_decks(seed=4, count=10, game="no-deal", ranks=6)["deck"]:
        [advice] = pm.advise(deck, "no-deal", moves="back", ranks=6).to_dict("records")
        after = no_deal.begin([int(word) for word in deck.split()]).options()["B"]
        assert (
            advice["best_length"]
            == no_deal.solve(after)["best_length"]
            == no_deal.replay(after, advice["moves"]).length
        )


@pytest.mark.parametrize(("game", "rules", "ranks"), [("aces-up", ACES_UP, 5), ("aces-up-app", (True, True, False), 3)])
def test_the_first_mistake_is_the_first(game, rules, ranks):
    mistakes = 0
    for played in pm.play(seed=5, count=25, game=game, ranks=ranks).itertuples():
        deck = played.deck.split()
        [review] = pm.solve([deck], game, moves=", ".join(played.moves), ranks=ranks).to_dict("records")
        assert review["mistake_proven"]

        def left(moves, deck=deck):
            return naive.best_score(deck, *rules, *naive.follow(deck, moves, *rules))

        if (number := review["mistake_number"]) is None:
            assert left(played.moves) == review["best_score"]
            continue
        before = played.moves[: number - 1]
        assert left([*before, review["better_move"]]) == review["best_score"] < left([*before, review["mistake"]])
        mistakes += 1
    assert mistakes > 1


def test_a_short_win_by_flipping_is_no_mistake():
    rules = {"game": "no-deal", "ranks": 5, "suits": 2, "flip_rank": 1}
    review = pm.solve("4 1 3 5 1 5 3 2 4 2", moves="BFFFFBB", **rules)
    assert review["mistake_proven"][0]
    assert review["mistake"].isna().all()


def test_solutions_make_no_idle_moves():
    for moves in pm.solve(deal="1-6", game="aces-up-app", max_nodes=20_000)["moves"]:
        assert not moves[-1].startswith("move") or moves[-1].startswith("move A")
        assert not any(first[:7] == second[:7] != "deal" for first, second in pairwise(moves) if first[0] == "m")


def test_a_mistake_in_no_deal():
    deck = reference("no_deal")[2]["deck"]
    moves = pm.solve(deck, "no-deal")["moves"][0]
    assert pm.solve(deck, "no-deal", moves=moves)["mistake"].isna().all()
    review = pm.solve(deck, "no-deal", moves="F" if moves[0] == "B" else "B")
    assert (review["mistake_number"][0], review["better_move"][0]) == (1, moves[0])


@pytest.mark.parametrize(
    ("moves", "cause"),
    [
        ("deal, deal", "2D must be discarded first"),
        ("deal, discard 9H", "no higher card"),
        ("deal; hop", "move 1"),
        ("deal, discard 2D, move JD 2", "only an Ace"),
    ],
)
def test_illegal_moves_are_named(moves, cause):
    with pytest.raises(pm.DeckError, match=cause):
        pm.solve(DEAL_1, moves=moves)


def test_a_function_can_be_a_policy():
    def standard(view):
        covering = {pile[-1] for pile in view.piles if len(pile) > 1}
        moves = [move for move in view.moves if move.startswith("move") and move.split()[1] in covering]
        return max(moves, key=lambda move: naive.rank(move.split()[1]), default=view.moves[-1])

    def less_visited(view):
        ahead, behind = (
            sum((view.position + sign * k) % 52 in view.face_down for k in range(1, 14)) for sign in (1, -1)
        )
        return "F" if ahead < behind else "B"

    for game, name, function in (("aces-up", "standard", standard), ("no-deal", "less-visited", less_visited)):
        table = pm.simulate(game, 100, policy=[name, function])
        assert table["distribution"][0] == table["distribution"][1]
        with pytest.raises(pm.SettingError, match="the policy chose 'hop'"):
            pm.play(seed=0, count=5, game=game, policy=lambda view: "hop")


def test_found_deals_are_the_first_that_qualify():
    solved = pm.solve(seed=6, count=100, game="aces-up")
    found = pm.find(5, "aces-up", best=(2, 4), seed=6)
    assert found["deck"].tolist() == solved.query("2 <= best_score <= 4")["deck"].tolist()[:5]
    for row in pm.find(4, "aces-up-app", winnable=True, app="pysol").itertuples():
        assert row.deck == pm.read_decks(deal=row.deal)["deck"][0]
        assert naive.replay(row.deck.split(), row.moves, True, True, False) == 0


@pytest.mark.parametrize(
    "verb",
    [
        lambda: pm.find(2, "aces-up-app", ranks=4),
        lambda: pm.history(seed=1, game="aces-up-app", ranks=4, policy="best"),
    ],
)
def test_searches_leave_the_calling_thread_free_for_ctrl_c(verb, monkeypatch):
    threads, best_line = [], solver.best_line

    def watched(*args, **options):
        threads.append(threading.current_thread())
        return best_line(*args, **options)

    monkeypatch.setattr(solver, "best_line", watched)
    verb()
    assert threads
    assert threading.current_thread() not in threads


def test_finding_in_no_deal(caplog):
    for row in pm.find(2, "no-deal", winnable=True, ranks=9).itertuples():
        assert no_deal.replay(no_deal.begin([int(word) for word in row.deck.split()]), row.moves).won
    assert pm.find(3, "no-deal", best=(44, 46))["best_length"].between(44, 46).all()
    assert pm.find(1, "no-deal", best=50, limit=100).empty
    assert "Only 0 of 1 deals" in caplog.text
