"""A result stays with its deck: by index, by id, and in every output format."""

import csv
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import patience_ml as pm
from patience_ml import inputs
from patience_ml.cli.printing import bars
from tests.conftest import HERE, rows, run

DECKS = pm.read_decks(seed=1, count=4)["deck"].tolist()


@pytest.mark.parametrize("bad", [None, float("nan"), "", "  ", "AS KD"])
@pytest.mark.parametrize(("verb", "field"), [(pm.play, "score"), (pm.solve, "best_score"), (pm.read_decks, "deck")])
def test_results_keep_the_index_past_a_skipped_deck(bad, verb, field):
    table = pd.DataFrame({"deck": [DECKS[0], bad, *DECKS[1:]]}, index=[9, 7, 5, 3, 1])
    for decks in (table, table["deck"]):
        found = verb(decks, skip_invalid=True)[field]
        assert found.to_dict() == dict(zip([9, 5, 3, 1], verb(DECKS)[field], strict=True))


def test_a_skipped_deck_leaves_the_random_choices_of_the_others_alone():
    whole = pm.play(DECKS, "no-deal")
    assert pm.play([DECKS[0], "junk", *DECKS[2:]], "no-deal", skip_invalid=True)["moves"].tolist() == [
        whole["moves"][row] for row in (0, 2, 3)
    ]


def late_id(count):
    return f"{json.dumps({'deck': DECKS[0]})}\n" * count + json.dumps({"id": "late", "deck": DECKS[1]})


def test_csv_keeps_an_id_that_comes_late(monkeypatch):
    written = list(csv.DictReader(io.StringIO(run("play", "-", "--format", "csv", stdin=late_id(1200)).stdout)))
    assert [row["id"] for row in written] == [""] * 1200 + ["late"]
    assert written[-1]["deck"] == DECKS[1]
    monkeypatch.setattr(inputs, "_MOST_AHEAD", 500)
    assert "use --format jsonl" in run("play", "-", "--format", "csv", stdin=late_id(1200), code=2).stderr


def test_a_return_in_an_id_breaks_no_row_and_starts_no_formula():
    trap = HERE / "samples" / "traps" / "return-in-id.jsonl"
    output = run("play", trap, "--format", "csv").stdout_bytes.decode()
    _, row = csv.reader(io.StringIO(output, newline=""))
    assert not any(cell.startswith(tuple("=+-@\t\r")) for cell in row if cell != row[3])
    assert pm.read_decks(output)["id"].tolist() == [json.loads(trap.read_text("utf-8"))["id"]]


@pytest.mark.parametrize("name", ["a;=1+1", "a;=1+1;", "a\t@x", 'a;"=1"', "a;'=1", "a\n-1; +2", "'=1", "a;b", "it's"])
def test_no_locale_splits_an_id_into_a_formula(name):
    output = run("play", "-", "--format", "csv", stdin=json.dumps({"id": name, "deck": DECKS[0]})).stdout
    for delimiter in ",;\t":
        cells = [cell for row in csv.reader(io.StringIO(output), delimiter=delimiter) for cell in row]
        assert not any(cell.lstrip(' "').startswith(tuple("=+-@")) for cell in cells)
    assert (',"' + name[0] in output) == (name[0] == "a")
    assert pm.read_decks(output)["id"].tolist() == [name]


@pytest.mark.parametrize(("charset", "bar"), [("cp1252", "#"), ("utf-8", "█")])
def test_a_histogram_has_bars_in_any_locale(charset, bar, monkeypatch):
    screen = io.TextIOWrapper(io.BytesIO(), charset, errors="replace", write_through=True)
    monkeypatch.setattr(sys, "stdout", screen)
    bars("score", {"share": {0: 0.25, 1: 0.75}})
    lines = screen.buffer.getvalue().decode(charset).splitlines()
    assert [line.count(bar) for line in lines[-2:]] == [16, 48]
    assert "?" not in "".join(lines)


@pytest.mark.parametrize("command", ["play --seed 1 --count 3", "features", "find --game no-deal --best 50 --limit 1"])
def test_json_is_one_array_of_the_records(command):
    code = int(command.startswith("find"))
    lines = run(*command.split(), "--format", "jsonl", code=code).stdout.splitlines()
    assert json.loads(run(*command.split(), "--format", "json", code=code).stdout) == list(map(json.loads, lines))


@pytest.mark.parametrize("form", ["csv", "jsonl", "json"])
def test_data_is_utf_8_in_any_locale(form):
    Path("decks.csv").write_text(f"id,deck\n田中,{DECKS[0]}\n", encoding="utf-8")
    command = [sys.executable, "-m", "patience_ml", "play", "decks.csv", "--format", form]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert pm.read_decks(output.decode("utf-8"))["id"].tolist() == ["田中"]


@pytest.mark.parametrize("command", ["play", "play --policy best", "solve", "solve --max-nodes 40"])
@pytest.mark.parametrize("game", ["aces-up", "aces-up-app --ranks 6", "no-deal"])
def test_no_moves_changes_nothing_else(command, game):
    arguments = f"{command} --game {game} --seed 2 --count 20".split()
    expected = [{name: value for name, value in row.items() if name != "moves"} for row in rows(*arguments)]
    assert rows(*arguments, "--no-moves") == expected


def test_the_apps_numbers_reach_every_command():
    [kpatience] = rows("solve", "--game", "aces-up-app", "--deal", 1000000005, "--app", "kpatience")
    assert (kpatience["deal"], kpatience["deck"][:11], kpatience["winnable"]) == ("ms1000000005", "9H 4C AS 2H", True)
    assert "--app kpatience" in run("play", "--deal", 1000000005, code=2).stderr
    [found] = rows("find", "--game", "aces-up", "--winnable", "--app", "kpatience")
    assert found["deal"].startswith("ms")
    assert pm.read_decks(deal=found["deal"])["deck"][0] == found["deck"]


@pytest.mark.parametrize("command", ["play", "solve", "grade", "advise --moves deal", "predict --no-truth"])
def test_a_deal_number_means_the_apps_rules(command):
    assert rows(*command.split(), "--deal", 2)[0]["game"] == "aces-up-app"


def test_a_named_game_wins_over_a_deal_number():
    assert pm.solve(deal=2)["winnable"][0]
    assert not pm.solve(deal=2, game="patience")["winnable"][0]


@pytest.mark.parametrize("game", ["aces-up-app", "no-deal", "aces-up --ranks 6", "no-deal --repeats 2"])
@pytest.mark.parametrize("form", ["csv", "json", "jsonl"])
def test_records_are_played_by_the_game_that_they_name(game, form):
    arguments = f"play --game {game} --seed 1 --count 3".split()
    output = run(*arguments, "--format", form).stdout
    assert rows("play", "-", stdin=output) == rows(*arguments)
    assert rows("play", "-", stdin=output.encode("utf-16")) == rows(*arguments)


def test_a_dataframe_is_followed_unless_it_mixes_games():
    table = pd.DataFrame({"deck": DECKS, "Game": "Aces Up"})
    assert set(pm.play(table)["game"]) == {"aces-up"}
    assert set(pm.play(table.assign(Game=range(4)))["game"]) == {"patience"}
    table.loc[3, "Game"] = "patience"
    for source in (table, table.to_csv(), table.to_json(orient="records")):
        with pytest.raises(pm.DeckError, match=r"mix aces-up and patience.*--game"):
            pm.play(source, skip_invalid=True)
        assert set(pm.play(source, "no-deal")["game"]) == {"no-deal"}


@pytest.mark.parametrize(
    "call",
    [
        lambda: pm.play(seed=1, game=["patience"]),
        lambda: pm.play(seed=1, policy=3),
        lambda: pm.play(seed="1"),
        lambda: pm.solve(seed=1, moves=5),
        lambda: pm.history(seed=1, moves=5),
        lambda: pm.advise(piles=5),
        lambda: pm.advise(piles=[1, 2, 3, 4]),
        lambda: pm.advise(piles="AS / 9C / - / KD", seen=5),
        lambda: pm.find(best=[]),
        lambda: pm.find(best="3"),
        lambda: pm.find(winnable="no"),
        lambda: pm.train(game=5),
        lambda: pm.train(model=pm.Normaliser()),
        lambda: pm.train(data_dir=5),
        lambda: pm.evaluate(reports_dir=5),
        lambda: pm.predict(seed=1, models_dir=5),
        lambda: pm.dataset(data_dir=None),
        lambda: pm.simulate(count=10, figure=5),
    ],
)
def test_a_wrong_type_gives_our_exception(call):
    with pytest.raises((pm.DeckError, pm.SettingError)):
        call()
