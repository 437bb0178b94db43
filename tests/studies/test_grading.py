"""Grades, ratings, and finding deals by them."""

import json

import numpy as np
import pytest
from scipy.stats import spearmanr

import patience_ml as pm
from patience_ml.games.catalogue import game_named
from patience_ml.games.patience.cards import ACES_UP, ACES_UP_APP, CODES, PATIENCE
from patience_ml.games.patience.graders import total_score
from patience_ml.studies import finding, grading
from tests.conftest import rows, run
from tests.naive import patience as naive
from tests.naive.shuffle import Stream


@pytest.mark.parametrize("rules", [PATIENCE, ACES_UP, ACES_UP_APP])
@pytest.mark.parametrize(("ranks", "suits"), [(13, 4), (5, 3)])
def test_the_persistent_player_matches_its_twin(rules, ranks, suits):
    pack = game_named("aces-up", ranks=ranks, suits=suits).pack
    for deck in pack.shuffles(1, 0, 4):
        cards = pack.text(deck).split()
        scores = [naive.persistent_scores(cards, rules, 12, Stream(1, 1, player).below) for player in range(2)]
        assert total_score(deck, CODES, rules, suits, 2, 12) == sum(map(sum, scores))


def test_grade_agrees_with_solve_and_find():
    graded = pm.grade(seed=3, count=30, game="aces-up")
    assert list(graded) == ["game", "deck", "winnable", "win_rate", "difficulty", "rating", "level"]
    assert graded["winnable"].equals(pm.solve(seed=3, count=30, game="aces-up")["winnable"])
    assert graded["rating"].notna().tolist() == graded["difficulty"].notna().tolist() == graded["winnable"].tolist()
    winnable = graded[graded["winnable"]]
    found = pm.find(len(winnable), "aces-up", winnable=True, seed=3)
    assert found[list(graded)].to_numpy().tolist() == winnable.to_numpy().tolist()


def test_a_search_that_ran_out_leaves_the_grade_undecided():
    arguments = "grade", "--game", "aces-up", "--deal", 2
    [cut_short] = rows(*arguments, "--max-nodes", 1)
    assert (cut_short["winnable"], cut_short["difficulty"], cut_short["rating"]) == (None, None, None)
    assert "undecided  " in run(*arguments, "--max-nodes", 1).stdout
    assert f" {rows(*arguments)[0]['rating']}" in run(*arguments).stdout


def test_a_variation_has_a_difficulty_and_no_rating(caplog):
    graded = pm.grade(seed=1, count=5, game="aces-up", ranks=4)
    assert graded["difficulty"].notna().any()
    assert graded[["rating", "level"]].isna().all(axis=None)
    assert "aces-up (ranks=4) has none" in caplog.text


@pytest.mark.parametrize("game", ["patience", "aces-up"])
def test_ratings_are_percentiles_that_part_hard_deals_and_foretell_plain_play(game):
    found = pm.find(120, game, winnable=True, seed=9)
    assert found["rating"].quantile([0.25, 0.5, 0.75]).tolist() == pytest.approx([25, 50, 75], abs=12)
    hard = found[found["difficulty"] == "hard"]
    assert hard["rating"].nunique() > 0.8 * len(hard) > 40
    scores = [naive.walk(deck.split(), game == "aces-up")[-1] for deck in found["deck"]]
    assert spearmanr(found["rating"], scores)[0] > 0.3


def test_the_stored_percentiles_are_of_todays_measure():
    """A change to the persistent player shows here: `python -m patience_ml.studies.grading` puts it right."""
    stored = json.loads(grading.PERCENTILES_FILE.read_text("utf-8"))
    assert {name: table["deals"] for name, table in stored.items()} == grading.DEALS
    for name, table in stored.items():
        assert (np.diff(table["resistance"]) > 0).all()
        assert grading.fingerprint(game_named(name)) == table["fingerprint"]


def test_percentiles_can_be_rebuilt(tmp_path, monkeypatch):
    monkeypatch.setattr(grading, "PERCENTILES_FILE", tmp_path / "percentiles.json")
    monkeypatch.setattr(grading, "DEALS", {"aces-up": 11})
    monkeypatch.setattr(game_named("aces-up").solver.__class__, "batch", 10)
    grading.store_percentiles()
    game = game_named("aces-up")
    decks = game.pack.decks_of(pm.find(11, "aces-up", winnable=True, seed=grading.SEED)["deck"])
    measured = json.loads(grading.PERCENTILES_FILE.read_text("utf-8"))["aces-up"]["resistance"]
    median = np.median([game.grader.resistance(deck) for deck in decks])
    assert measured[grading.PERCENTS.index(50)] == pytest.approx(median, abs=1e-5)


def test_find_takes_the_first_deals_of_a_rating():
    every = pm.find(30, "patience", winnable=True)
    found = rows("find", "--rating", "80-100", "--count", 3)
    assert [row["deck"] for row in found] == every.query("rating >= 80")["deck"].tolist()[:3]


def test_levels_are_fifths_of_the_rating():
    ratings = [0, 19.9, 20, 39.9, 40, 59.9, 60, 79.9, 80, 100]
    assert [grading.level(rating) for rating in ratings] == [1, 1, 2, 2, 3, 3, 4, 4, 5, 5]


def test_find_takes_the_first_deals_of_a_level():
    every = pm.find(30, "patience", winnable=True)
    found = rows("find", "--level", 2, "--count", 2)
    assert [row["deck"] for row in found] == every.query("20 <= rating < 40")["deck"].tolist()[:2]
    assert [row["level"] for row in found] == [2, 2]


def test_people_see_levels_and_notes_on_only_what_is_shown():
    found = run("find", "--level", 2).stdout
    won = run("grade", "--game", "aces-up", "--deal", 2).stdout
    lost = run("grade", "--game", "patience", "--deal", 1).stdout
    assert "level 2" in found
    assert "Each level" in won
    assert "difficulty" not in found + won
    assert "undecided" not in won
    assert "casual player" in lost
    assert not {"level", "rating"} & set(lost.split())


def test_a_ramp_rises_evenly_whatever_the_threads():
    ramp = pm.find(4, "patience", ramp=True, rating=(20, 100), jobs=1)
    assert ramp["rating"].tolist() == pytest.approx([30, 50, 70, 90], abs=1)
    assert ramp.equals(pm.find(4, "patience", ramp=True, rating=(20, 100), jobs=3))
    for row in ramp.itertuples():
        assert naive.replay(row.deck.split(), row.moves, *PATIENCE) == 0


def test_a_slow_solver_is_asked_only_about_deals_of_the_right_rating():
    [found] = rows("find", "--app", "pysol", "--rating", "0-20", "--max-nodes", 20_000)
    [graded] = rows("grade", "--game", "aces-up-app", "--deal", found["deal"])
    assert found["rating"] == graded["rating"] <= 20
    assert naive.replay(found["deck"].split(), found["moves"], *ACES_UP_APP) == 0


@pytest.mark.parametrize("count", [1, 7, 50, 51, 365])
def test_a_ramps_bands_are_even(count):
    places = [band for band in finding._ramp(0, 100, count) for _ in range(band.room)]
    ideal = (np.arange(count) + 0.5) * 100 / count
    assert np.abs([[band.low for band in places], [band.high for band in places]] - ideal).max() <= 3


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("find --rating 90-80", "a rising range within 0 to 100"),
        ("find --rating 90-101", "a rising range within 0 to 100"),
        ("find --rating 90", "a rising range within 0 to 100"),
        ("find --level 6", "level must be at most 5"),
        ("find --level 2 --rating 20-30", "--level or --rating, not both"),
        ("find --level 2 --ranks 5", "only for the plain games"),
        ("find --ramp --unwinnable", "only winnable deals"),
        ("find --ramp --difficulty easy", "narrow it with --rating"),
        ("find --ramp --ranks 5", "only for the plain games"),
        ("find --ramp --game no-deal", "need a hidden stock"),
        ("grade --seed 1 --game no-deal", "need a hidden stock"),
    ],
)
def test_impossible_requests(command, cause):
    assert cause in run(*command.split(), code=2).stderr


def test_an_apps_deals_are_searched_under_the_apps_rules_unless_a_game_is_named():
    [found] = rows("find", "--app", "pysol", "--winnable")
    assert (found["game"], found["deal"]) == ("aces-up-app", "2")
    assert pm.find(app="pysol")["game"][0] == "aces-up-app"
    assert rows("find", "--app", "pysol", "--game", "patience")[0]["game"] == rows("find")[0]["game"] == "patience"


@pytest.mark.parametrize("line", ["find --pysol", "find --score 0", "find --length 9", "forecast --deal 6 --score 9"])
def test_an_option_has_one_name(line):
    assert "No such option" in run(*line.split(), code=2).stderr
