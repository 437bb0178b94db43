"""The rules model: what it finds, how it says it, and the proof."""

import json
import pickle
import shutil
import subprocess
import sys
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

import patience_ml as pm
from patience_ml._workers import workers
from patience_ml.games.catalogue import game_named
from patience_ml.games.patience.players.policies import StandardPlayer
from patience_ml.learning.rules import proof, training
from patience_ml.learning.rules.questions import QUESTIONS
from patience_ml.learning.rules.rulebook import LEFTMOST_GAP, OFF, Condition, Rule, Rulebook
from patience_ml.learning.words import proof_words
from tests.conftest import rows, run
from tests.naive import patience as naive

DISCARD = "Take a top card off the table if a higher card of its suit is showing."
BEATEN = Condition("higher top cards of its suit", True, 0)
ACE_MOVES = Rule((Condition("rank", True, 13), Condition("cards beneath it", True, 0)), LEFTMOST_GAP)
PATIENCE = Rulebook((Rule((BEATEN,), OFF), ACE_MOVES), piles=4, turns_watched=1, turns_explained=1)


def decks(count, seed=1, **pack):
    return pm.read_decks(seed=seed, count=count, **pack)["deck"].tolist()


def rank(card):
    return "23456789TJQKA".index(card[0]) + 2


def play(deck, beats, may_move=lambda card: False, piles=4, gap=min):
    """Return a house rule's table after each turn."""
    cards = deck.split()
    table = [[] for _ in range(piles)]
    tables = []
    for start in range(0, len(cards), piles):
        for pile, card in zip(table, cards[start : start + piles], strict=False):
            pile.append(card)
        while True:
            tops = [pile[-1] for pile in table if pile]
            beaten = [pile for pile in table if pile and any(beats(top, pile[-1]) for top in tops if top != pile[-1])]
            movers = [pile for pile in table if len(pile) > 1 and may_move(pile[-1])]
            gaps = [number for number, pile in enumerate(table) if not pile]
            if beaten:
                beaten[0].pop()
            elif movers and gaps:
                table[gap(gaps)].append(movers[0].pop())
            else:
                break
        tables.append(" / ".join(" ".join(pile) or "-" for pile in table))
    return tables


def score(tables):
    return len(tables[-1].replace("/", "").replace("-", "").split()) - 4


def in_suit(one, other):
    return one[1] == other[1] and rank(one) > rank(other)


def in_colour(one, other):
    return (one[1] in "DH") == (other[1] in "DH") and rank(one) > rank(other)


@pytest.mark.parametrize(
    ("house", "sentence"),
    [
        ({"beats": lambda one, other: in_suit(other, one)}, "if a lower card of its suit is showing."),
        ({"beats": in_colour}, "if a higher card of its colour is showing."),
        ({"beats": lambda one, other: one[0] == other[0]}, "if a card of its rank is showing"),
        ({"beats": in_suit, "may_move": lambda card: rank(card) >= 12}, "if it is a Queen or higher and it covers"),
        ({"beats": in_suit, "may_move": lambda card: card[0] == "A", "gap": max}, "to the rightmost empty pile"),
        ({"beats": in_suit, "may_move": lambda card: card[0] == "A", "piles": 5}, "if it is an Ace"),
        ({"beats": in_suit, "piles": 3}, DISCARD),
    ],
)
def test_it_finds_house_rules_that_no_engine_plays(house, sentence):
    watched, unseen = decks(120), decks(150, seed=2)
    learner = pm.RuleLearner().fit(watched, tables=[play(deck, **house) for deck in watched])
    assert sentence in str(learner.rules_)
    assert learner.explained_ == 1
    assert learner.predict(unseen).tolist() == [score(play(deck, **house)) for deck in unseen]


@pytest.mark.parametrize(("ranks", "suits"), [(7, 3), (9, 2)])
def test_it_mends_a_rule_that_is_only_nearly_right(ranks, suits):
    """With fewer suits than piles, no card that covers another stays on top, so it seems to be discarded."""
    pack = {"game": "aces-up", "ranks": ranks, "suits": suits}
    learner = pm.RuleLearner(**pack).fit(decks(100, **pack))
    assert learner.explained_ == 1
    assert str(learner.rules_).startswith(DISCARD)


def test_rules_beyond_its_vocabulary_are_not_called_exact(caplog):
    watched = decks(40)
    tables = [play(deck, lambda one, other: one[1] != "S" and in_suit(one, other)) for deck in watched]
    learner = pm.RuleLearner().fit(watched, tables=tables)
    assert 0 < learner.explained_ < 1
    assert f"only {round(520 * learner.explained_)} of the 520 turns" in str(learner.rules_)
    assert "not exact" in caplog.text


def test_a_model_that_leaves_one_turn_unexplained_has_no_interval_of_zero_width(trained, monkeypatch):
    def with_one_slip(player, some, tables=StandardPlayer.tables):
        games = tables(player, some)
        games[0][-1].reverse()
        return games

    monkeypatch.setattr(StandardPlayer, "tables", with_one_slip)
    monkeypatch.setattr(training, "_CURVE_GAMES", ())
    printed = run("train", "--game", "aces-up", "--model", "rules", "--count", 600, "--data-dir", trained["data_dir"])
    assert "explains only 3,899 of the 3,900 turns" in " ".join(printed.stdout.split())
    table = pm.predict(seed=5, count=50, game="aces-up")
    assert (table["score_high"] > table["score_low"]).all()


@pytest.mark.parametrize("game", ["patience", "aces-up"])
def test_the_shipped_rules_imagine_the_true_walk_and_cards(game):
    table = pm.predict(seed=6, count=300, game=game, model="rules", explain=True)
    assert table["walk_predicted"].tolist() == pm.play(table, game, no_moves=True)["walk"].tolist()
    assert (table[["score_low", "score_predicted", "score_high"]].to_numpy() == table[["score"]].to_numpy()).all()
    assert table["rules"][0][0] == DISCARD
    for row in table.head(20).itertuples():
        left = sum(naive.standard_tables(row.deck.split(), game == "aces-up")[-1], ())
        assert row.cards == [card in left for card in row.deck.split()]


def test_it_watches_only_training_decks(monkeypatch):
    watched = set()

    def spying(player, some, tables=StandardPlayer.tables):
        watched.update(game_named("patience").pack.texts(some))
        return tables(player, some)

    monkeypatch.setattr(StandardPlayer, "tables", spying)
    table = pm.dataset("patience", 250)
    pm.train("patience", model="rules")
    assert watched == set(table.query("split == 'train'")["deck"])


def test_predicting_imports_no_scikit_learn_and_reads_no_pickle(trained):
    code = (
        "import sys, patience_ml as pm; "
        f"table = pm.predict(seed=1, game='aces-up', truth=False, models_dir={str(trained['models_dir'])!r}); "
        "print(table['model'][0], 'sklearn' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["rules", "False"]
    assert {path.suffix for path in (trained["models_dir"] / "aces-up.rules").iterdir()} == {".json", ".onnx"}


def test_the_estimator_clones_pickles_and_cross_validates():
    table = pm.label("aces-up", 120)
    learner = clone(pm.RuleLearner("aces-up"))
    assert cross_val_score(learner, table["deck"], table["score"], cv=2).tolist() == [1, 1]
    assert pickle.loads(pickle.dumps(learner.fit(table))).predict(table).tolist() == table["score"].tolist()
    tables = [play(deck, in_colour) for deck in table["deck"]]
    found = cross_val_score(learner, table["deck"], list(map(score, tables)), cv=2, params={"tables": tables})
    assert found.tolist() == [1, 1]
    with pytest.raises(pm.SettingError, match="use patience or aces-up"):
        pm.RuleLearner("no-deal").fit(table)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda game, deck: game.pop(), "deck 2, turn 13: there is no table"),
        (lambda game, deck: game.append(game[-1]), "deck 2, turn 14: the deck is all dealt"),
        (lambda game, deck: game.insert(2, "- / - / -"), "deck 2, turn 3: the table has 3 piles"),
        (lambda game, deck: game.insert(0, f"{deck[9]} / - / - / -"), "deck 2, turn 1: .* has not been dealt yet"),
        (lambda game, deck: game.insert(0, f"{deck[0]} / {deck[0]} / - / -"), "deck 2, turn 1: .* twice"),
        (lambda game, deck: game.__setitem__(0, "- / - / - / -"), "deck 2, turn 2: .* had left it"),
        (lambda game, deck: game.insert(4, "KX / - / - / -"), "deck 2, turn 5: pile 1.*KX"),
    ],
)
def test_tables_that_do_not_fit_name_the_deck_and_the_turn(change, cause):
    watched = decks(3)
    tables = [play(deck, lambda one, other: False) for deck in watched]
    change(tables[1], watched[1].split())
    with pytest.raises(pm.DeckError, match=cause):
        pm.RuleLearner().fit(watched, tables=tables)
    with pytest.raises(pm.DeckError, match="3 decks, and tables for 2"):
        pm.RuleLearner().fit(watched, tables=tables[:2])


@pytest.mark.parametrize(
    ("condition", "clause"),
    [
        (("rank", False, 13), "it is not an Ace"),
        (("rank", False, 8), "it is an 8 or lower"),
        (("rank", True, 10), "it is a Jack or higher"),
        (("cards beneath it", False, 0), "it lies alone"),
        (("cards beneath it", True, 2), "its pile has more than 3 cards"),
        (("empty piles", True, 1), "at least 2 piles are empty"),
        (("lower top cards covering another", False, 0), "no lower card that covers another is showing"),
        (
            ("equal top cards of its colour to its right", True, 0),
            "a card of its rank and colour is showing to its right",
        ),
        (("top cards of its suit", False, 1), "at most one different card of its suit is showing"),
    ],
)
def test_a_sentence_is_built_from_its_conditions(condition, clause):
    assert str(Rule((Condition(*condition),), OFF)) == f"Take a top card off the table if {clause}."


def test_the_questions_count_what_they_say():
    tops = np.array([[4 * 9 + 1], [4 * 12 + 1], [0], [4 * 9 + 2]], np.int8)  # 9D, QD, a gap and 9H.
    heights = np.array([[3], [1], [0], [2]], np.int8)
    for name, counts in {
        "rank": [9, 12, 9],
        "cards beneath it": [2, 0, 1],
        "empty piles": [1, 1, 1],
        "higher top cards of its colour": [1, 0, 1],
        "lower top cards covering another to its right": [0, 1, 0],
        "equal top cards to its left": [0, 0, 1],
        "top cards of its suit covering another": [0, 1, 0],
    }.items():
        assert QUESTIONS[name].answer(tops, heights)[[0, 1, 3], 0].tolist() == counts, name


def checked(book, **pack):
    game = game_named("patience", **pack)
    with workers(1) as on:
        return proof.check(book, game.subject.turns.step, game.pack, on)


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
    assert "On 2C / 2D / 2H / 2S it would discard 2C, and the engine would deal" in proof_words(found)


def test_a_rule_that_looks_past_the_arrangements_is_not_called_proved():
    tall = Rule((Condition("cards beneath it", True, 8),), OFF)
    found = checked(replace(PATIENCE, rules=(*PATIENCE.rules, tall)), ranks=4)
    assert (found.differing, found.verdict) == (0, "undecided")
    assert proof_words(found).startswith("Not proved")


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


def test_a_short_pack_goes_through_the_main_job_beside_the_full_one(trained):
    shutil.copytree(trained["models_dir"], "models")
    before = {path: path.read_bytes() for path in Path("models").glob("*/*")}
    pack = ["--game", "aces-up", "--ranks", 7, "--suits", 3]
    message = run("predict", "--seed", 1, *pack, code=2).stderr
    assert all(f"patience-ml {verb} --game aces-up --ranks 7 --suits 3`" in message for verb in ("dataset", "train"))
    found = rows("dataset", "--count", 1500, *pack) + rows("train", *pack)
    judged = rows("evaluate", *pack)
    predicted = rows("predict", "--seed", 1, "--count", 50, *pack)
    assert {row["variation"] for row in found + judged + predicted + rows("clusters", *pack)} == {"ranks=7, suits=3"}
    assert (judged[0]["exact"], judged[0]["proof"]) == (1, "proved")
    assert all(row["score_predicted"] == row["score"] for row in predicted)
    assert "deal    1    2    3    4    5    6\n" in run("predict", "--seed", 1, "--explain", *pack).stdout.replace(
        "  \n", "\n"
    )
    assert before == {path: path.read_bytes() for path in before}
    assert json.loads(Path("reports/aces-up.ranks-7.suits-3/evaluation.json").read_text())["proof"]["differing"] == 0
    assert "minus 3" in Path("reports/report.html").read_text()
    assert pm.load_pipeline("aces-up", ranks=7, suits=3).predict([predicted[0]["deck"]]).shape == (1,)
