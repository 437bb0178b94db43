import numpy as np
import pytest

import patience_ml as pm
from patience_ml.games.catalogue import game_named
from patience_ml.games.no_deal import expectation, longest_game, solver
from patience_ml.games.players import Run
from patience_ml.games.position import texts
from tests.conftest import reference
from tests.naive import no_deal as naive
from tests.naive.shuffle import Stream

VARIATIONS = [
    {},
    {"lose": "stuck"},
    {"lose": "concede"},
    {"win_at": 4},
    {"repeats": 2},
    {"flip_rank": 2},
    {"flip_rank": 1, "repeats": 1},
    {"repeats": 1, "lose": "concede", "win_at": 5, "flip_rank": 3},
]


def cards(text):
    return [int(word) for word in text.split()]


def test_reference_decks():
    rows = reference("no_deal")
    decks = [row["deck"] for row in rows]
    means = [
        pm.solve(decks, "no-deal", policy=policy)["expected_length"] for policy in ("forward-biased", "less-visited")
    ]
    for row, solved, biased, careful in zip(rows, pm.solve(decks, "no-deal").itertuples(), *means, strict=True):
        assert (solved.best_length, solved.shortest_length) == (int(row["best_length"]), int(row["shortest_length"]))
        assert (solved.cycle, solved.winnable, solved.proven) == (
            row["cycle"] == "true",
            solved.best_length == 52,
            True,
        )
        expected = [
            float(row[name]) for name in ("expected_length", "expected_length_forward_biased", "length_less_visited")
        ]
        assert [solved.expected_length, biased, careful] == pytest.approx(expected, abs=2e-9)
        assert naive.replay(naive.begin(cards(row["deck"])), solved.moves).length == solved.best_length


def check(game, deck, rules, index=0):
    start, array = naive.begin(deck, **rules), np.array(deck, np.uint8)
    [(solved, moves)] = game.solver.solve(array[None], "forward-biased", 10**8, True)
    expected = naive.solve(start)
    assert {name: solved[name] for name in expected} == expected
    assert solved["proven"]
    assert solved["expected_length"] == pytest.approx(naive.mean_length(start, 2 / 3))
    end = naive.replay(start, texts(moves))
    if "lose" in rules:
        assert end.length == expected["shortest_length"]
    else:
        assert end.won if expected["winnable"] else end.length == expected["best_length"]
    coin = Stream(1, 5, index)
    for policy, choose in (("random", lambda _: "BF"[coin.below(2)]), ("less-visited", naive.Game.less_visited)):
        [played] = game.player(policy).games(array[None], Run(5, index))
        end = naive.play(start, choose)
        assert naive.replay(start, texts(played.moves)) == end
        assert [value[0] for value in game.player(policy).outcomes(array[None], Run(5, index))[:2]] == [
            end.length,
            end.won,
        ]


@pytest.mark.parametrize("rules", VARIATIONS, ids=str)
def test_every_order_of_short_decks(rules):
    for ranks, suits in ((3, 2), (5, 1)):
        game = game_named("no-deal", ranks=ranks, suits=suits, **rules)
        for index, deck in enumerate(naive.orders(game.pack.cards)):
            check(game, deck, rules, index)


@pytest.mark.parametrize("rules", VARIATIONS, ids=str)
def test_shuffles_of_a_middling_deck(rules):
    game = game_named("no-deal", ranks=5, suits=3, **rules)
    for deck in game.pack.shuffles(1, 0, 6).tolist():
        check(game, deck, rules)


@pytest.mark.parametrize(
    "pack", [{"pack": "uno"}, {"pack": "rook"}, {"ranks": 16, "suits": 4}, {"ranks": 32, "suits": 4}], ids=str
)
def test_large_decks(pack):
    game = game_named("no-deal", win_at=9, **pack)
    for deck in game.pack.shuffles(2, 0, 4).tolist():
        check(game, deck, {"win_at": 9})
    flipping = game_named("no-deal", flip_rank=3, repeats=2, **pack)
    for deck in flipping.pack.shuffles(3, 0, 20):
        end = naive.play(naive.begin(deck.tolist(), flip_rank=3, repeats=2), naive.Game.less_visited)
        [played] = flipping.player("less-visited").games(deck[None], Run())
        assert played.outcome == flipping.start(deck).play(played.moves).outcome == end.length


@pytest.mark.parametrize(
    "rules", [{"ranks": 7}, {"ranks": 5, "repeats": 2}, {"ranks": 5, "flip_rank": 2}, {"pack": "uno"}], ids=str
)
def test_pruning_changes_no_answer(rules):
    game = game_named("no-deal", **rules)
    for deck in game.pack.shuffles(4, 0, 25):
        start = game.start(deck)
        for aim in (solver.LONGEST, solver.SHORTEST, solver.WIN):
            values = {
                solver.explore(start.state, deck, start.targets, start.rules, aim, prune, 10**9).value
                for prune in (True, False)
            }
            assert len(values) == 1


@pytest.mark.parametrize(("ranks", "suits"), [(9, 4), (1, 1), (1, 2), (4, 5), (14, 1), (21, 2), (3, 8)])
def test_the_fast_solver_matches_the_plain_search(ranks, suits):
    game = game_named("no-deal", ranks=ranks, suits=suits)
    decks = game.pack.shuffles(5, 0, 200)
    lengths, means = longest_game.best_lengths(decks, 10**9), expectation.mean_lengths(decks, 0.5, 10**9)
    for deck, length, mean in zip(decks, lengths, means, strict=True):
        start = game.start(deck)
        assert (
            length == solver.explore(start.state, deck, start.targets, start.rules, solver.LONGEST, False, 10**9).value
        )
        assert mean == pytest.approx(solver.mean_length(start.state, deck, start.targets, start.rules, 0.5, 10**9))
    middling = int(np.median(lengths))
    assert (longest_game.can_reach(decks, middling) == (lengths >= middling)).all()


def test_a_spent_budget_leaves_nulls_and_a_real_game():
    [row] = pm.solve(reference("no_deal")[2]["deck"], "no-deal", max_nodes=10).to_dict("records")
    assert not row["proven"]
    assert row["winnable"] is row["cycle"] is row["expected_length"] is row["shortest_length"] is None
    assert naive.replay(naive.begin(cards(row["deck"])), row["moves"]).length == row["best_length"] < 52


def test_uno_cannot_be_won(caplog):
    solved = pm.solve(seed=1, count=3, game="no-deal", pack="uno")
    assert "No deck of this pack can be won" in caplog.text
    assert solved["winnable"].tolist() == [False] * 3
    assert sorted(cards(solved["deck"][0])) == [0] * 4 + [rank for rank in range(1, 10) for _ in range(8)]


def test_turned_shares_match_their_twin():
    game = game_named("no-deal")
    decks = game.pack.shuffles(7, 0, 2)
    shares = game.subject.lessons(decks, Run(3, 10))["turned"]
    for index, deck in enumerate(decks.tolist()):
        turned = np.zeros(52)
        for number in range(255):
            stream = Stream(1, 3, (10 + index) * 255 + number)
            end = naive.play(naive.begin(deck), lambda _, stream=stream: "BF"[stream.below(2)])
            turned += [down for _, _, down, _ in end.cards]
        assert shares[index] == pytest.approx(turned / 255, abs=1e-4)
