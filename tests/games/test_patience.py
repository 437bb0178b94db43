import random
from itertools import pairwise, product

import numpy as np
import pytest

import patience_ml as pm
from patience_ml.games.catalogue import game_named
from patience_ml.games.patience import graders, lanes, packed, search, solver, spares
from patience_ml.games.patience.cards import CARD_OF, CODES
from patience_ml.games.patience.policies import play_standard
from patience_ml.games.patience.position import DEAL, Shift, moves_of
from patience_ml.games.players import Run
from patience_ml.games.position import texts
from tests.conftest import reference
from tests.naive import patience as naive

SWITCHES = list(product([False, True], repeat=3))
RULES = {"patience": (False, True, True), "aces-up": (True, False, True), "aces-up-app": (True, True, False)}


def options(switches):
    return dict(zip(("any_card_moves", "lone_moves", "compulsory_discards"), switches, strict=True))


@pytest.mark.parametrize("game", ["patience", "aces-up"])
def test_reference_decks(game):
    rows, prefix = reference("patience"), game.replace("-", "_")
    decks = [row["deck"] for row in rows]
    for row, played, solved in zip(
        rows, pm.play(decks, game).itertuples(), pm.solve(decks, game).itertuples(), strict=True
    ):
        deck = row["deck"].split()
        assert played.score == int(row[f"{prefix}_score"]) == naive.replay(deck, played.moves, *RULES[game])
        assert solved.best_score == int(row[f"{prefix}_best_score"]) == naive.replay(deck, solved.moves, *RULES[game])
        assert solved.proven
        assert game != "patience" or played.walk == [int(step) for step in row["patience_walk"].split()]


def test_reference_decks_of_the_apps():
    for row in reference("aces_up_app"):
        [solved] = pm.solve(row["deck"], "aces-up-app").itertuples()
        assert (
            solved.best_score
            == int(row["best_score"])
            == naive.replay(row["deck"].split(), solved.moves, True, True, False)
        )
        assert solved.proven
        narrow = pm.solve(row["deck"], "aces-up-app", compulsory_discards=True)
        assert narrow["best_score"][0] == int(row["best_score_if_discards_compulsory"])


@pytest.mark.parametrize(
    ("name", "ranks", "suits"), [("patience", 13, 4), ("aces-up", 13, 4), ("aces-up", 7, 3), ("patience", 2, 1)]
)
def test_lanes_match_their_twin(name, ranks, suits):
    game = game_named(name, ranks=ranks, suits=suits)
    decks = game.pack.shuffles(3, 0, 300)
    heights = lanes.cards_left(decks, CODES, game.solver.rules.any_card_moves, 4)
    for text, walk, piles in zip(game.pack.texts(decks), game.player(None).walks(decks), heights, strict=True):
        tables = naive.standard_tables(text.split(), game.solver.rules.any_card_moves)
        assert piles.tolist() == [list(map(len, table)) for table in tables]
        assert walk.tolist() == naive.walk(text.split(), game.solver.rules.any_card_moves)


@pytest.mark.parametrize("switches", SWITCHES)
def test_lists_and_packed_words_allow_the_same_moves(switches):
    game = game_named("patience", ranks=4, **options(switches))
    rules = game.solver.rules
    generator = random.Random(1)
    tables = packed.new_tables(1 << 14)
    seen = 0
    for deck in game.pack.shuffles(2, 0, 12):
        position = game.solver.first_deal(deck)
        while position.stock:
            position.push(position.due_move() or generator.choice(position.legal_moves()))
            if position.due_move() or not position.gaps():
                continue
            shifts = [move for move in position.legal_moves() if isinstance(move, Shift)]
            seen += len(shifts)
            grid, dealt, start = position.layout()
            table = packed.deal_on(grid, dealt, (dealt & packed.up_to(start), 0, 0), start)
            legal, _, _ = graders._movers(grid, table, rules)
            flagged = {pile[-1] for index, pile in enumerate(position.piles) if legal >> 16 * index + 8 & 1}
            assert flagged == {shift.card for shift in shifts}
            with np.errstate(over="ignore"):  # Words wrap round.
                end, _ = packed.list_turn(grid, tables, rules, False, 0, table)
            first_moves = moves_of(tables[:end][tables[:end, packed.PARENT] == 0, packed.ACTION])
            assert tables_after(position, first_moves) == tables_after(position, position.legal_moves())
    assert seen


def tables_after(position, moves):
    """Return the other tables of the turn that these moves lead to, once compulsory discards are made."""
    ends = [position.copy().play([move]) for move in moves if move != DEAL]
    for end in ends:
        if position.rules.compulsory_discards:
            end.discard_all()
    return {end.piles_text() for end in ends} - {position.piles_text()}


@pytest.mark.parametrize("name", ["patience", "aces-up"])
def test_lists_packed_words_and_lanes_play_the_same_standard_game(name):
    game = game_named(name)
    standard = game.player(None)
    decks = game.pack.shuffles(19, 0, 300)
    in_lanes = standard.heights(decks, 4).tolist()
    in_lists = game.subject.turns.standard(decks)
    assert in_lanes == [[list(map(len, table)) for table in tables] for tables in in_lists]
    for deck, in_words, tables in zip(decks, standard.games(decks, Run()), in_lists, strict=True):
        end = game.start(deck).play(in_words.moves)
        assert [[CARD_OF[code] for code in pile] for pile in end.piles] == tables[-1]


@pytest.mark.parametrize("switches", SWITCHES)
def test_solvers_match_their_twin(switches):
    for ranks, suits, count in (
        ((5, 2, 2), (3, 4, 2), (2, 4, 5)) if switches[1] else ((5, 2, 5), (3, 4, 10), (4, 4, 15))
    ):
        for solved in pm.solve(seed=4, count=count, ranks=ranks, suits=suits, **options(switches)).itertuples():
            deck = solved.deck.split()
            assert solved.best_score == naive.best_score(deck, *switches) == naive.replay(deck, solved.moves, *switches)


def unpruned(game, decks):
    """Search with the rules taken literally: no spares, bounds or shortcuts."""
    pruning = search.SearchPruning(remember=True, shortcuts=False, last_turn=False)
    left, proven = search.fewest_left(
        search.new_workspace(1 << 20), decks, CODES, game.solver.rules, pruning, game.solver.suits, 10**9
    )
    assert proven.all()
    return (left - game.solver.suits).tolist()


@pytest.mark.parametrize(
    ("ranks", "any_card", "count"), [(4, True, 1500), (5, True, 700), (6, True, 100), (7, False, 300)]
)
def test_both_searches_of_the_apps_match_the_plain_one(ranks, any_card, count, monkeypatch):
    monkeypatch.setattr(solver, "_WIDTHS", (*solver._WIDTHS, 65536))  # Wide enough to finish alone.
    game = game_named("aces-up-app", ranks=ranks, any_card_moves=any_card)
    decks = game.pack.shuffles(5, 0, count)
    scores = unpruned(game, decks)
    left, _ = search.fewest_left(
        search.new_workspace(), decks, CODES, game.solver.rules, search.SearchPruning(), 4, 10**9
    )
    assert (left - 4).tolist() == scores
    for deck, score in zip(decks, scores, strict=True):
        line = solver.best_line(game.solver.first_deal(deck), 10**8, stages=solver.Stages(depth_first=False))
        assert (
            line.value
            == line.bound
            == score
            == naive.replay(game.pack.text(deck).split(), ["deal", *texts(line.moves)], *game.solver.rules)
        )


def test_the_depth_first_search_gives_a_real_game_of_the_apps(monkeypatch):
    monkeypatch.setattr(solver, "_WIDTHS", ())
    game = game_named("aces-up-app", ranks=5)
    decks = game.pack.shuffles(13, 0, 200)
    for deck, score in zip(decks, unpruned(game, decks), strict=True):
        line = solver.best_line(game.solver.first_deal(deck), 10**8)
        assert (
            line.value
            == line.bound
            == score
            == naive.replay(game.pack.text(deck).split(), ["deal", *texts(line.moves)], *game.solver.rules)
        )


def test_easier_games_never_score_above_the_real_one():
    game, tight = game_named("aces-up-app", ranks=8), 0
    for deck in game.pack.shuffles(6, 0, 150):
        table = game.solver.first_deal(deck)
        found = solver.best_line(table, 100_000, stages=solver.Stages(bounds=False)).value
        grid, dealt, start = table.layout()
        for skip in range(8):
            mode = spares.Mode(True, spares.SweepPruning(), True, skip)
            bound, _, complete, _ = spares.run_sweep(spares.new_sweep(grid, 512), dealt, start, mode, 0, 10**6)
            assert not complete or bound <= found
            tight += complete and bound == found > 0
    assert tight > 20


@pytest.mark.parametrize(
    "pruning",
    [
        solver.Stages(depth_first=False, bounds=False),
        solver.Stages(depth_first=False, bounds=False, sweep=spares.SweepPruning(drop_idle=False)),
        solver.Stages(depth_first=False, bounds=False, sweep=spares.SweepPruning(dominance=False)),
    ],
)
def test_each_rule_of_the_sweep_can_be_switched_off(pruning):
    game = game_named("aces-up-app", ranks=4)
    decks = game.pack.shuffles(7, 0, 150)
    assert [solver.best_line(game.solver.first_deal(deck), 10**9, stages=pruning).value for deck in decks] == unpruned(
        game, decks
    )


@pytest.mark.parametrize("rule", search.SearchPruning._fields)
@pytest.mark.parametrize(
    ("switches", "ranks"),
    [
        ((True, False, True), 8),
        ((False, True, True), 8),
        ((True, True, True), 5),
        ((True, True, False), 3),
        ((True, False, False), 4),
        ((False, True, False), 5),
    ],
)
def test_each_rule_of_the_search_can_be_switched_off(rule, switches, ranks):
    game, pruning = game_named("patience", ranks=ranks, **options(switches)), search.SearchPruning(**{rule: False})
    decks = game.pack.shuffles(8, 0, 300)
    scores = [
        search.fewest_left(search.new_workspace(), decks, CODES, game.solver.rules, rules, 4, 10**9)[0].tolist()
        for rules in (pruning, search.SearchPruning())
    ]
    assert scores[0] == scores[1]


def test_a_full_memory_changes_no_answer():
    game = game_named("aces-up")
    decks = game.pack.shuffles(9, 0, 200)
    left, _ = search.fewest_left(
        search.new_workspace(64), decks, CODES, game.solver.rules, search.SearchPruning(), 4, 10**9
    )
    assert (left - 4).tolist() == game.subject.labels(decks, Run())["best_score"].tolist()


@pytest.mark.parametrize("name", ["patience", "aces-up"])
def test_labels_keep_their_invariants(name):
    game = game_named(name)
    decks = game.pack.shuffles(10, 0, 500)
    renamed = (decks // 4 * 4 + np.array([2, 0, 3, 1])[decks % 4]).astype(np.uint8)
    labels, others = game.subject.labels(decks, Run()), game.subject.labels(renamed, Run())
    assert all((labels[label] == others[label]).all() for label in labels)
    assert (labels["best_score"] <= labels["score"]).all()
    assert (game.subject.features.compute(decks) == game.subject.features.compute(renamed)).all()


@pytest.mark.parametrize("game", ["aces-up", "aces-up-app"])
def test_a_spent_budget_is_never_a_loss(game):
    hurried = pm.solve(seed=11, count=40, game=game, max_nodes=20).to_dict("records")
    narrow = pm.solve(seed=11, count=40, game="aces-up")
    assert sum(not row["proven"] for row in hurried) > 20
    for row, winnable in zip(hurried, narrow["winnable"], strict=True):
        assert naive.replay(row["deck"].split(), row["moves"], *RULES[game]) == row["best_score"]
        assert not (winnable and row["winnable"] is False)
        assert row["proven"] or row["winnable"] is not True


def test_history_gives_the_table_after_every_deal():
    row = reference("patience")[0]
    table = pm.history(row["deck"])
    piles = table[[f"pile_{number}" for number in range(1, 5)]].map(lambda text: tuple(text.split()))
    assert list(map(tuple, piles.to_numpy())) == naive.standard_tables(row["deck"].split(), any_card=False)


@pytest.mark.parametrize(("name", "ranks", "suits"), [("patience", 13, 4), ("aces-up", 13, 4), ("aces-up", 7, 3)])
def test_transcripts_match_the_game_played_move_by_move(name, ranks, suits):
    game = game_named(name, ranks=ranks, suits=suits, lone_moves=ranks < 13 or None)
    decks = game.pack.shuffles(14, 0, 150)
    for deck, standard, solved in zip(
        decks, game.player(None).games(decks, Run()), game.solver.games(decks, Run()), strict=True
    ):
        position = game.start(deck)
        play_standard(position)
        assert (standard.moves, standard.walk) == (position.moves, position.walk)
        shifts = [move.text[:7] if move.text.startswith("move") else None for move in solved.moves]
        assert not any(first and first == second for first, second in pairwise(shifts))
        assert solved.moves == game.solver.best_line(game.start(deck), 10**9).moves


def test_lessons_match_their_twin():
    game = game_named("aces-up")
    decks = game.pack.shuffles(15, 0, 20)
    lessons = game.subject.lessons(decks, Run())
    solved = pm.solve(seed=15, count=20, game="aces-up")
    for row, text in enumerate(game.pack.texts(decks)):
        deck = text.split()
        tables = [set().union(*piles) for piles in naive.standard_tables(deck, any_card=True)]
        stays = [sum(card in table for table in tables) + place // 4 for place, card in enumerate(deck)]
        assert lessons["standard_discards"][row].tolist() == stays
        turns = " ".join(solved["moves"][row]).split("deal")[1:]
        goes = [next((n for n, turn in enumerate(turns) if f"discard {card}" in turn), 13) for card in deck]
        assert lessons["best_discards"][row].tolist() == goes
        assert lessons["best_walk"][row, -1] == solved["best_score"][row]
        for deals in (1, 4):
            aces = sum(card[0] == "A" for card in deck[: 4 * deals])
            fewest = naive.best_score(deck[: 4 * deals], *RULES["aces-up"]) + aces
            assert lessons["best_walk"][row, deals - 1] == fewest - 4


@pytest.mark.parametrize("policy", ["standard", "careful", "best"])
def test_a_win_under_the_apps_rules_ends_with_an_ace_on_each_pile(policy):
    wins = pm.play(seed=16, count=80, game="aces-up-app", ranks=4, policy=policy).query("score == 0")
    assert len(wins) > 3
    for row in wins.itertuples():
        end = pm.history(row.deck, "aces-up-app", moves=row.moves, ranks=4).iloc[-1]
        assert sorted(end[f"pile_{n}"] for n in range(1, 5)) == ["AC", "AD", "AH", "AS"]


def test_advice_under_the_apps_rules_finishes_a_win():
    seen = [rank + suit for rank in "23456789TJQK" for suit in "CDHS"]
    advice = pm.advise(game="aces-up-app", piles="AC AS / - / AD / AH", seen=seen).iloc[0]
    assert (advice["moves"], advice["piles"]) == (["move AS 2", "stop"], "AC / AS / AD / AH")


def test_tidying_keeps_the_score_and_saves_moves():
    game = game_named("aces-up-app")
    raw = tidied = 0
    for deck in game.pack.shuffles(17, 0, 25):
        found = solver.best_line(game.solver.first_deal(deck), 50_000)
        line = game.solver.best_line(game.start(deck), 50_000)
        assert naive.replay(game.pack.text(deck).split(), texts(line.moves), True, True, False) == found.value
        raw += solver.count_shifts(found.moves)
        tidied += solver.count_shifts(line.moves)
    assert tidied < 0.8 * raw
