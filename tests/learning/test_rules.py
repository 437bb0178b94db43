"""The rules model of a game of piles: what it finds, and how it says it."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import patience_ml as pm
from patience_ml.games.catalogue import game_named
from patience_ml.games.patience import game as labels
from patience_ml.learning import store
from patience_ml.learning.card import RULES
from patience_ml.learning.rules import training
from tests.conftest import rows, run
from tests.naive import patience as naive

DISCARD = "Take a top card off the table if a higher card of its suit is showing."


def decks(count, seed=1, **pack):
    return pm.read_decks(seed=seed, count=count, **pack)["deck"].tolist()


def test_rules_that_are_not_proved_give_no_empty_interval(monkeypatch):
    monkeypatch.setattr(training, "GAMES_WATCHED", 1)
    pm.dataset("patience", 400, load=False)
    pm.train("patience", model="rules")
    table = pm.predict(seed=5, count=200)
    assert (table["score_predicted"] != table["score"]).any()
    assert all((table[f"{name}_high"] > table[f"{name}_low"]).all() for name in ("score", "best_score"))


@pytest.mark.parametrize("game", ["patience", "aces-up"])
def test_the_answers_agree_and_are_sure_only_where_they_are_right(game):
    table = pm.predict(seed=99, count=300, game=game, model="rules")
    assert (table["best_score"] <= table["best_score_predicted"]).all()
    assert (table["best_score_high"] <= table["score_predicted"]).all()
    assert ((table["winnable_predicted"] == 1) == (table["best_score_predicted"] == 0)).all()
    sure = table.query("best_score_low == best_score_high")
    assert (sure["best_score_predicted"] == sure["best_score"]).all()
    assert (len(sure) == len(table)) == (game == "patience")


@pytest.mark.parametrize("game", ["aces-up", "no-deal"])
def test_an_answer_depends_on_neither_its_batch_nor_the_jobs(game):
    some = decks(150, game=game)
    together = pm.predict(some, game, model="rules", truth=False, jobs=2).filter(regex="_(predicted|low|high)")
    backwards = pm.predict(some[:0:-1], game, model="rules", truth=False, jobs=1)[together.columns]
    assert backwards.to_numpy().tolist() == together.to_numpy().tolist()[:0:-1]


def test_one_target_has_only_its_fields_and_its_work(monkeypatch):
    monkeypatch.setattr("patience_ml.learning.rules.model.best_scores", None)
    [row] = rows("predict", "--seed", 1, "--model", "rules", "--target", "score")
    assert row["score_predicted"] == row["score"]
    assert not [name for name in row if name.startswith(("best_score", "winnable"))]
    assert "score, best_score, winnable" in run("predict", "--seed", 1, "--target", "length", code=2).stderr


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

    def spying(deck, rules, position=labels.PatiencePosition.of):
        watched.add(game_named("patience").pack.text(deck))
        return position(deck, rules)

    monkeypatch.setattr(labels.PatiencePosition, "of", spying)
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
    assert {path.suffix for path in (trained["models_dir"] / "aces-up.rules").glob("[!.]*")} == {".json"}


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
    assert all(row[f"{name}_predicted"] == row[name] for row in predicted for name in ("score", "best_score"))
    assert "deal    1    2    3    4    5    6\n" in run("predict", "--seed", 1, "--explain", *pack).stdout.replace(
        "  \n", "\n"
    )
    assert before == {path: path.read_bytes() for path in before}
    report = json.loads(Path("reports/aces-up.ranks-7.suits-3/evaluation.json").read_bytes())
    assert report["rows"][0]["differing"] == 0
    assert "minus 3" in Path("reports/report.html").read_text(encoding="utf-8")
    assert pm.load_pipeline("aces-up", ranks=7, suits=3).predict([predicted[0]["deck"]]).shape == (1,)


def test_a_question_that_this_release_lacks_is_named():
    game = game_named("patience")
    stored = store.open_shipped(game, RULES)
    folder = Path("models/patience.rules")
    rules = re.sub(rb'("question": ?")\w+', rb"\1is_lucky", stored.read("rules.json"), count=1)
    store.save(folder, stored.card, {"rules.json": rules})
    with pytest.raises(pm.ModelError, match="is_lucky"):
        pm.predict(seed=1)
