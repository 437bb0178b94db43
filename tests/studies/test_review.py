"""Bad play or bad luck: forecasts, advice from a deck, and reviews."""

import json
import os
import random
import subprocess
import sys
from collections import namedtuple
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import patience_ml as pm
from patience_ml import playing
from patience_ml.games.catalogue import game_named
from patience_ml.games.game import Forecast
from patience_ml.games.patience import careful
from patience_ml.games.patience import policies as forecasting
from patience_ml.games.patience.cards import CODES, NAME_OF
from patience_ml.studies import mistakes
from patience_ml.studies.mistakes import is_poor
from tests.conftest import DEAL_1, rows, run
from tests.naive import no_deal
from tests.naive import patience as naive

ACES_UP = (True, False, True)


def after_deal(game, deck, deals):
    """Return the standard policy's moves, up to and with some deals."""
    moves = pm.play([deck], game)["moves"][0]
    return moves[: [index for index, move in enumerate(moves) if move == "deal"][deals - 1] + 1]


def position_of(game, deck, moves, **rules):
    game = game_named(game, **rules)
    return game.start(game.pack.decks_of([deck])[0]).play(game.moves_of(moves))


@pytest.mark.parametrize("any_card", [False, True])
@pytest.mark.parametrize("cards_left", [careful.cards_left, careful.cards_left.plain])
@pytest.mark.parametrize("size", [0, 11, 40])
def test_keen_play_matches_its_twin(cards_left, any_card, size):
    generator = np.random.default_rng(size)
    cards = generator.permutation(CODES)
    tables = np.zeros((2, 4, careful.DEPTH), np.uint8)
    tables[0, :3, :3] = cards[:9].reshape(3, 3)
    tables[1, :, 0] = cards[:4]
    stocks = np.array([generator.permutation(cards[9:])[:size] for _ in range(512)], np.uint8).T.copy()
    left = cards_left(tables, stocks, any_card)
    for table, found in zip(tables, left, strict=True):
        piles = tuple(tuple(NAME_OF[card] for card in pile[::-1] if card) for pile in table)
        ends = [naive.keen_piles(piles, [NAME_OF[card] for card in stock], any_card) for stock in stocks.T[::16]]
        assert found[::16].tolist() == [sum(map(len, end)) for end in ends]


def test_the_forecasts_stocks_are_fair_shuffles():
    orders = forecasting._orders(4)
    shuffles, counts = np.unique(orders, axis=1, return_counts=True)
    assert np.sort(shuffles, axis=0).T.tolist() == [[0, 1, 2, 3]] * 24
    assert counts == pytest.approx(np.full(24, orders.shape[1] / 24), rel=0.35)


@pytest.mark.parametrize("game", ["patience", "aces-up", "aces-up-app"])
def test_advice_and_forecasts_never_depend_on_the_order_of_the_stock(game):
    generator = random.Random(2)
    for deals, deck in zip((2, 5, 9), pm.read_decks(seed=2, count=3)["deck"], strict=True):
        cards = deck.split()
        other = " ".join(cards[: 4 * deals] + generator.sample(cards[4 * deals :], 52 - 4 * deals))
        moves = after_deal(game, deck, deals)
        advice = pm.advise(deck, game, moves=moves)
        assert advice.equals(pm.advise(other, game, moves=moves))
        position = position_of(game, deck, moves)
        assert forecasting.forecasts(position) == forecasting.forecasts(position_of(game, other, moves))
        assert advice.equals(pm.advise(game=game, piles=position.piles_text(), seen=cards[: 4 * deals]))


def test_advice_lists_other_ways_to_play_the_turn():
    arguments = "advise", "--game", "aces-up", "--piles", "AS 7H / 9C / - / KD 4S", "--seen", "2H 3C 2D"
    [advice] = rows(*arguments)
    plans = [advice, *advice["alternatives"]]
    assert len({plan["piles"] for plan in plans}) == len(plans) > 1
    for plan in plans:
        piles = (("AS", "7H"), ("9C",), (), ("KD", "4S"))
        for move in plan["moves"][:-1]:
            piles = (naive.discards(piles) | naive.moves(piles, True, False))[move]
        assert plan["piles"] == " / ".join(" ".join(pile) or "-" for pile in piles)
    [idle] = [plan for plan in plans if plan["moves"] == ["deal"]]
    assert idle["score_predicted"] > advice["score_predicted"] + 0.5
    assert f"{idle['score_predicted']:.1f}{idle['win_chance']:8.1%}  deal" in run(*arguments).stdout


def test_no_deal_advice_gives_the_other_way_its_due():
    deck = pm.read_decks(seed=4, game="no-deal", ranks=6)["deck"][0]
    [advice] = pm.advise(deck, "no-deal", ranks=6).to_dict("records")
    [other] = advice["alternatives"]
    after = no_deal.begin([int(word) for word in deck.split()]).options()[other["move"]]
    assert {advice["move"], other["move"]} == {"F", "B"}
    assert other["best_length"] == no_deal.solve(after)["best_length"] <= advice["best_length"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"deck": DEAL_1, "moves": ""}, "before the first deal"),
        ({"deck": DEAL_1, "moves": "deal", "piles": "AS / 2C / 3D / 4H"}, "either --piles and --seen, or a deck"),
        ({"piles": "AS / 2C / 3D / 4H", "peek": True}, "needs the stock's order"),
        ({"moves": "deal"}, "either --piles and --seen, or a deck"),
        ({"deck": DEAL_1, "moves": "deal, deal"}, "move 2, 'deal', is not legal"),
    ],
)
def test_advice_that_cannot_be_given(arguments, cause):
    with pytest.raises(pm.PatienceError, match=cause):
        pm.advise(**arguments)


def followed(deck, game, **rules):
    """Return the moves of a player who takes every hint, and the results that the hints promised."""
    game = game_named(game, **rules)
    moves, promised = [], set()
    while len(moves) < 150:
        hint = playing.hint(game, deck, game.moves_of(moves), 100_000)
        promised.add(hint["best_from_here"])
        if hint["best_move"] == "stop":
            return moves, promised
        moves.append(hint["best_move"])
    pytest.fail(f"the hints go round in circles: {moves[-6:]}")


def test_following_hints_ends_with_the_best_result():
    """On one of these decks, fresh searches send a card back and forth between two gaps."""
    game = game_named("aces-up-app", ranks=5)
    for deck in game.pack.shuffles(1, 0, 60):
        moves, promised = followed(deck, "aces-up-app", ranks=5)
        best = game.solver.best_line(game.start(deck), 100_000).value
        assert promised == {naive.replay(game.pack.text(deck).split(), moves, True, True, False)} == {best}


def test_a_peek_adds_the_solvers_move_and_changes_nothing_else():
    for played in careless_games("aces-up", 6, 4).itertuples():
        deck, moves = played.deck.split(), played.moves[: len(played.moves) // 2]
        arguments = "advise", "--game", "aces-up", "--ranks", 6, "--deck", played.deck, "--moves", " ".join(moves)
        [plain], [peeked] = rows(*arguments), rows(*arguments, "--peek")
        move = peeked.pop("best_move")
        before, after = (
            naive.best_score(deck, *ACES_UP, *naive.follow(deck, made, *ACES_UP)) for made in (moves, [*moves, move])
        )
        assert before == after
        assert peeked == plain | {"best_from_here": after, "proven_from_here": True}
        assert f"'{move}'" in " ".join(run(*arguments, "--peek").stdout.split())


def test_a_peek_that_ran_out_says_so():
    [peeked] = rows("advise", "--game", "aces-up", "--deck", DEAL_1, "--moves", "deal", "--peek", "--max-nodes", 1)
    assert peeked["proven_from_here"] is False


def test_following_advice_is_bad_luck_at_worst():
    kinds = []
    for deck in pm.read_decks(seed=8, count=4)["deck"]:
        moves = ["deal"]
        while moves[-1] != "stop":
            moves += pm.advise(deck, "aces-up", moves=moves)["moves"][0]
        kinds += pm.solve(deck, "aces-up", moves=moves[:-1])["mistake_kind"].dropna().tolist()
    assert set(kinds) == {"unlucky"}


def test_leaving_gaps_empty_is_bad_play():
    def idle(view):
        return view.moves[-1]

    poor = 0
    for played in pm.play(seed=8, count=8, game="aces-up", policy=idle).itertuples():
        [review] = pm.solve(played.deck, "aces-up", moves=played.moves).to_dict("records")
        if review["mistake_kind"] == "poor":
            poor += 1
            assert review["mistake"] == "deal"
            assert review["sound_move"].startswith("move")
            assert review["sound_score_predicted"] < review["mistake_score_predicted"]
            shown = run("solve", "--game", "aces-up", "--deck", played.deck, "--moves", " ".join(played.moves)).stdout
            assert f"Bad play: by the cards that you had seen, '{review['sound_move']}'" in shown
    assert poor >= 3


def test_once_the_stock_is_gone_forecasts_are_exact():
    compared = 0
    for deck in pm.read_decks(seed=5, count=40)["deck"]:
        moves = after_deal("aces-up", deck, 13)
        position = position_of("aces-up", deck, moves)
        position.discard_all()
        forecasts = forecasting.forecasts(position)
        for move, forecast in forecasts.items():
            after = naive.follow(deck.split(), [made.text for made in (*position.moves, move)], *ACES_UP)
            assert forecast.score == naive.best_score(deck.split(), *ACES_UP, *after)
            assert is_poor(move, forecasts) == any(other.score < forecast.score for other in forecasts.values())
            compared += 1
    assert compared > 5


@pytest.mark.parametrize(("game", "rules", "ranks"), [("aces-up", ACES_UP, 6), ("aces-up-app", (True, True, False), 3)])
def test_the_continuation_is_the_best_from_there(game, rules, ranks):
    for played in pm.play(seed=5, count=8, game=game, ranks=ranks).itertuples():
        deck = played.deck.split()
        moves = played.moves[: len(played.moves) // 2]
        [review] = pm.solve([deck], game, moves=moves, ranks=ranks).to_dict("records")
        best = naive.best_score(deck, *rules, *naive.follow(deck, moves, *rules))
        assert review["best_from_here"] == naive.replay(deck, moves + review["continuation"], *rules) == best
        assert review["proven_from_here"]


@pytest.mark.parametrize(
    ("mine", "other", "poor"),
    [
        (Forecast(11.0, 0.001, 0.004), Forecast(10.68, 0.0, 0.003), True),
        (Forecast(11.0, 0.0, 0.003), Forecast(10.8, 0.01, 0.02), False),
        (Forecast(3.0, 0.10, 0.3), Forecast(3.1, 0.13, 0.29), True),
        (Forecast(3.0, 0.13, 0.3), Forecast(2.5, 0.10, 0.31), False),
    ],
)
def test_a_clear_gap_is_poor_whatever_the_noise_in_the_wins(mine, other, poor):
    assert is_poor("mine", {"mine": mine, "other": other}) == poor


@pytest.mark.parametrize("deal", ["5", "ms1000000005"])
def test_the_same_slip_gets_the_same_verdict(deal):
    [review] = rows("solve", "--game", "aces-up-app", "--deal", deal, "--moves", "deal deal", "--max-nodes", 2000)
    assert [(mistake["number"], mistake["kind"]) for mistake in review["mistakes"]] == [(2, "poor")]


def careless_games(game, ranks, count):
    generator = random.Random(1)
    return pm.play(seed=5, count=count, game=game, ranks=ranks, policy=lambda view: generator.choice(view.moves))


@pytest.mark.parametrize(("game", "rules", "ranks"), [("aces-up", ACES_UP, 6), ("aces-up-app", (True, True, False), 3)])
def test_every_mistake_is_listed_with_its_cost(game, rules, ranks):
    seen = set()
    plain_games = pm.play(seed=5, count=8, game=game, ranks=ranks)
    for played in (*careless_games(game, ranks, 6).itertuples(), *plain_games.itertuples()):
        deck, moves = played.deck.split(), played.moves
        bests = [
            naive.best_score(deck, *rules, *naive.follow(deck, moves[:n], *rules)) for n in range(1, len(moves) + 1)
        ]
        expected = []
        for number, cost in enumerate(np.diff(bests), 2):
            position = position_of(game, played.deck, moves[: number - 1], ranks=ranks)
            [move] = game_named(game).moves_of(moves[number - 1])
            kind = "poor" if is_poor(move, forecasting.forecasts(position)) else "unlucky"
            if cost or kind == "poor":
                expected.append({"number": number, "move": move.text, "kind": kind, "cost": cost})
                seen.add((kind, cost > 0))
        [review] = pm.solve([deck], game, moves=moves, ranks=ranks).to_dict("records")
        assert (review["mistakes"], review["mistakes_proven"]) == (expected, True)
    assert seen >= {("poor", True), ("poor", False), ("unlucky" if game == "aces-up" else "poor", True)}


def test_a_short_search_leaves_costs_undecided_and_never_gets_one_wrong():
    undecided = 0
    for played in careless_games("aces-up", 13, 3).itertuples():
        [full] = pm.solve(played.deck, "aces-up", moves=played.moves).to_dict("records")
        [short] = pm.solve(played.deck, "aces-up", moves=played.moves, max_nodes=10).to_dict("records")
        true = {mistake["number"]: mistake for mistake in full["mistakes"]}
        for mistake in short["mistakes"]:
            assert mistake in (true[mistake["number"]], true[mistake["number"]] | {"cost": None})
            undecided += mistake["cost"] is None
        assert short["mistakes_proven"] <= (short["mistakes"] == full["mistakes"])
    assert undecided


def test_a_win_found_from_a_later_position_places_the_first_mistake():
    deal = {"game": "aces-up-app", "deal": 34}
    [review] = pm.solve(moves=pm.play(**deal)["moves"][0], max_nodes=400_000, **deal).to_dict("records")
    assert review["winnable"] is None
    assert (review["mistake_number"], review["best_after_mistake"]) == (19, 11)
    assert review["mistakes"][0] == {"number": 19, "move": "move AS 4", "kind": "poor", "cost": 11}


def test_people_are_shown_every_mistake_and_their_sum():
    [played] = careless_games("aces-up", 13, 1).itertuples()
    arguments = "solve", "--game", "aces-up", "--deck", played.deck, "--moves", " ".join(played.moves)
    [review] = rows(*arguments)
    shown = " ".join(run(*arguments).stdout.split())
    lost = {"poor": 0, "unlucky": 0}
    for mistake in review["mistakes"]:
        assert " ".join(map(str, mistake.values())) in shown
        lost[mistake["kind"]] += mistake["cost"]
    assert sum(lost.values()) == review["best_from_here"] - review["best_score"] > 0
    assert (
        f"allows a score of {review['best_score']}. Poor play added {lost['poor']} and bad luck {lost['unlucky']},"
        in shown
    )
    assert "poor undecided" in " ".join(run(*arguments, "--max-nodes", 1).stdout.split())


def test_the_review_adds_up_to_the_score():
    moves = pm.play(deal=8, game="aces-up")["moves"][0]
    for played, ending in (
        (moves, "1 and bad luck 6, which makes your 27"),
        (moves[:9], "0 and bad luck 6, so the best"),
    ):
        shown = " ".join(run("solve", "--deal", 8, "--game", "aces-up", "--moves", " ".join(played)).stdout.split())
        assert f"This deck allows a score of 20. Poor play added {ending}" in shown


def test_in_no_deal_nothing_is_luck():
    [review] = rows("solve", "--seed", 1, "--game", "no-deal", "--moves", "FFF")
    end = no_deal.replay(
        no_deal.begin([int(word) for word in review["deck"].split()]), [*"FFF", *review["continuation"]]
    )
    assert (review["mistake_kind"], review["sound_move"]) == ("poor", review["better_move"])
    assert end.length == review["best_from_here"] < review["best_length"]
    assert {mistake["kind"] for mistake in review["mistakes"]} == {"poor"}
    assert sum(mistake["cost"] for mistake in review["mistakes"]) == review["best_length"] - end.length


def test_a_lost_win_costs_cards_even_where_a_win_outranks_every_length():
    rules = {"game": "no-deal", "ranks": 4, "flip_rank": 2}
    games = pm.play(seed=1, count=10, **rules)
    reviews = [pm.solve(row.deck, moves=row.moves, **rules).iloc[0] for row in games.itertuples()]
    costs = [mistake["cost"] for review in reviews if review["winnable"] for mistake in review["mistakes"]]
    assert 0 < min(costs) <= max(costs) < 100


def test_a_review_that_ran_out_blames_nobody():
    moves = " ".join(after_deal("aces-up", DEAL_1, 6))
    [review] = rows("solve", "--game", "aces-up", "--deck", DEAL_1, "--moves", moves, "--max-nodes", 1, "--no-moves")
    assert (review["mistake_proven"], review["mistake_kind"], review["proven_from_here"]) == (False, None, False)
    assert "continuation" not in review


@pytest.mark.parametrize("form", ["csv", "json", "jsonl"])
def test_a_review_reads_back_without_notes(form):
    written = run("solve", "--game", "aces-up", "--deck", DEAL_1, "--moves", "deal", "--format", form).stdout
    Path(f"review.{form}").write_text(written, encoding="utf-8")
    result = run("play", f"review.{form}", "--format", "jsonl")
    assert (json.loads(result.stdout)["deck"], result.stderr) == (DEAL_1, "")


def test_a_terminal_gets_suit_symbols_and_colour(monkeypatch):
    Path("decks.csv").write_text(f"id,deck\nAS_KD QH,{DEAL_1}\n", encoding="utf-8")
    assert "id AS_KD QH: JD 2D 9H JC" in run("play", "decks.csv").stdout
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    shown = run("play", "decks.csv").stdout
    assert "id AS_KD QH: \x1b[31mJ♦\x1b[0m \x1b[31m2♦\x1b[0m \x1b[31m9♥\x1b[0m J♣" in shown
    assert "discard \x1b[31m2♦" in shown


def test_a_small_review_compiles_nothing():
    script = (
        "import sys; from patience_ml import _kernels; _kernels.FEW_CALLS = 1000; import patience_ml as pm; "
        "played = pm.play(seed=5, count=8, game='aces-up', ranks=5); "
        "found = [pm.solve(row.deck, 'aces-up', moves=row.moves, ranks=5) for row in played.itertuples()]; "
        "print(any(row['mistake_score_predicted'].notna()[0] for row in found), 'numba' in sys.modules)"
    )
    root = {"PYTHONPATH": str(Path(pm.__file__).parent.parent)}
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=os.environ | root)
    assert done.stdout.split() == ["True", "False"], done.stderr


def test_the_sound_move_is_the_best_of_the_better_ones():
    forecasts = {"played": Forecast(20, 0, 1), "better": Forecast(15, 0, 2), "best": Forecast(10, 0, 3)}
    moves = {namedtuple("Move", "text")(name): forecast for name, forecast in forecasts.items()}
    game = SimpleNamespace(parts=SimpleNamespace(forecaster=lambda position: moves))
    assert mistakes._verdict(game, None, next(iter(moves)), None)["sound_move"] == "best"


@pytest.mark.parametrize(
    ("game", "deal", "move"),
    [("aces-up", 58, "move KH 2"), ("patience", 12, "discard 6D"), ("aces-up-app", 13, "discard 3H")],
)
def test_a_move_that_can_end_its_turn_as_the_better_one_does_is_not_poor(game, deal, move):
    [played] = pm.play(deal=deal, game=game).itertuples()
    before = played.moves[: played.moves.index(move) + 1]
    [review] = pm.solve(played.deck, game, moves=before, max_nodes=2000).to_dict("records")
    assert (len(before), "poor") not in [(mistake["number"], mistake["kind"]) for mistake in review["mistakes"]]
    assert (review["mistake"], review["mistake_kind"]) != (move, "poor")
