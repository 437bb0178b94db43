"""The board's review of a whole game, and of a saved one."""

import json
from urllib.parse import urlencode

import pytest

import patience_ml as pm
from patience_ml.board import app, searching
from patience_ml.saves import MOST_BYTES
from tests.board.visitor import DEAL_2, button
from tests.conftest import HERE

pytestmark = pytest.mark.browser
pytest_plugins = ["tests.board.visitor"]

SAVES = HERE / "samples" / "saves"


def shows_the_review_of_solve(visitor):
    state = visitor.state
    mistakes = pm.solve(state["deck"], state["game"], moves=state["moves"])["mistakes"][0]
    words = {"poor": "poor play", "unlucky": "bad luck"}
    rows = visitor.page.locator(".mistake").all_text_contents()
    for row, mistake in zip(rows, mistakes, strict=True):
        assert row.startswith(f"{mistake['number']}. ")
        assert row.endswith(words[mistake["kind"]] + (f"cost {mistake['cost']}" if mistake["cost"] else "no cost"))
        visitor.sees(f".history button:nth-child({mistake['number']}).{mistake['kind']}", "")
    assert visitor.count(".history :is(.poor, .unlucky)") == len(mistakes)
    lost = {kind: sum(mistake["cost"] for mistake in mistakes if mistake["kind"] == kind) for kind in words}
    visitor.sees(".summary", f"Poor play added {lost['poor']} and bad luck {lost['unlucky']},")
    assert visitor.page.locator(".mistakes").evaluate("list => list.scrollHeight <= list.clientHeight")
    return mistakes


def test_every_mistake_is_listed_and_stays_listed(visit):
    visitor = visit("touch")
    visitor.open(view="game", game="aces-up-app", deal=5)
    visitor.press("d " * 12)
    visitor.sees(".status", "Score 48")
    mistakes = shows_the_review_of_solve(visitor)
    assert sum(mistake["kind"] == "poor" for mistake in mistakes) >= 6
    visitor.use(".mistake >> nth=0")
    visitor.sees(".step", f"{mistakes[0]['number'] - 1} / 13")
    assert visitor.has_in_sight(".piles")
    visitor.sees("[data-move=deal] .tag", "poor")
    assert visitor.page.locator("main").inner_text().count("judged without seeing the stock") == 1
    assert visitor.count(".mistakes .ahead ~ .mistake") == len(mistakes)
    visitor.use(button("Last move"))
    assert shows_the_review_of_solve(visitor) == mistakes


def test_after_undo_the_review_agrees_with_the_moves(player):
    player.open(view="game", game="aces-up-app", deal=5, moves="deal,deal,deal,deal")
    lefts = set()
    for _ in range(4):
        best = player.page.locator(".choice .keeps").first.inner_text()
        player.sees(".summary", f"the best that is left is {best}.")
        lefts.add(best)
        player.use(button("Undo"))
    assert len(lefts) > 1


def test_the_solvers_moves_are_not_called_poor(player):
    moves = pm.play(deal=2, game="aces-up", policy="best")["moves"][0]
    [first, *_] = pm.solve(deal=2, game="aces-up", moves=moves)["mistakes"][0]
    assert first["kind"] == "poor"
    player.open(view="game", game="aces-up", deal=2, play="best", step=500)
    player.sees(".status", "Won!")
    assert player.count(".poor") == 0
    player.use(f".history button:nth-child({first['number'] - 1})")
    assert player.count(".choice:has(.next)") == 1
    assert player.count(".choice:has(.next) .poor") == 0


def test_the_review_adds_up_to_the_score(visit):
    visitor = visit()
    visitor.open(view="game", game="aces-up", deal=8, moves=",".join(pm.play(deal=8, game="aces-up")["moves"][0]))
    visitor.sees(".summary", "This deck allows a score of 20. Poor play added 1 and bad luck 6, which makes your 27.")
    visitor.sees(".tip", "31 cards are left")


def test_bad_luck_is_told_from_poor_play(visit):
    games = pm.play(seed=8, count=3, game="aces-up", policy="careful")
    visitor = visit()
    kinds = set()
    for played in games.itertuples():
        visitor.open(view="game", game="aces-up", deck=played.deck, moves=",".join(played.moves))
        if visitor.count(".mistake"):
            kinds |= {mistake["kind"] for mistake in shows_the_review_of_solve(visitor)}
    assert "unlucky" in kinds


def test_an_undecided_review_offers_a_longer_search(visit, monkeypatch):
    monkeypatch.setitem(searching.EFFORTS, "short", 1e-7)
    [played] = pm.play(seed=79, game="aces-up").itertuples()
    visitor = visit()
    visitor.open(view="game", game="aces-up", deck=played.deck, moves=",".join(played.moves))
    visitor.sees(".review .undecided", "Undecided")
    visitor.use(button("Search longer"))
    assert visitor.count(".undecided") == 0
    assert shows_the_review_of_solve(visitor)


def test_reloads_during_a_long_search_leave_the_page_served(visit, endless_searches):
    visitor = visit()
    deck = pm.read_decks(seed=36)["deck"][0]
    visitor.page.goto(f"{visitor.address}#{urlencode({'view': 'game', 'deck': deck, 'search': 'long'})}")
    for _ in range(12):
        visitor.page.wait_for_selector(".forecast b")
        visitor.page.reload()
    assert len(endless_searches) == 2  # A short one for the moves, and a long one for the review.


def choose_file(visitor, file):
    with visitor.page.expect_file_chooser() as chooser:
        visitor.use(button("Open a save"))
    chooser.value.set_files(file)


@pytest.mark.parametrize(
    ("name", "deal", "by", "view"),
    [("pysol-2.pso", "PySolFC deal ms2", "touch", "deck"), ("mygame", "KPatience deal 725987112", "keyboard", "game")],
)
def test_a_save_opens_at_its_review(visit, name, deal, by, view):
    expected = json.loads((SAVES / "expected.json").read_text("utf-8"))[name]
    visitor = visit(by)
    visitor.open(view=view, game="patience", deal=1)
    choose_file(visitor, SAVES / name)
    visitor.sees(".piles", "Stock")
    visitor.sees("header", f"{name}, {deal}")
    state = visitor.state
    assert (state["game"], state["deck"]) == ("aces-up-app", expected["deck"])
    assert state["moves"].split(",") == expected["moves"].split(", ")
    assert visitor.has_in_sight(".summary")
    assert visitor.count(".summary") == 1


@pytest.mark.parametrize("view", ["deck", "game"])
def test_a_bad_save_is_explained_and_changes_nothing(visit, view):
    visitor = visit()
    visitor.open(view=view, game="aces-up", deck=DEAL_2, moves="deal,discard 3C")
    state = visitor.state
    for content, cause in ((b"<i>", "is damaged"), (b" " * 3 * MOST_BYTES, "is too large")):
        choose_file(visitor, {"name": "my<b>.kpat", "mimeType": "text/plain", "buffer": content})
        visitor.sees(".error:not(:empty)", f"my<b>.kpat {cause}")
    assert visitor.state == state
    visitor.choose_game("patience")
    assert visitor.count(".error") == 0
    visitor.page.go_back()
    visitor.settle()
    assert visitor.count(".error") == 0


@pytest.mark.parametrize("view", ["deck", "game"])
def test_no_deal_offers_no_save(player, view):
    player.open(view=view, game="no-deal", deal=2)
    assert player.count(button("Open a save")) == 0


def test_a_search_that_takes_many_requests_is_shown(visit, monkeypatch):
    monkeypatch.setattr(app, "_SECONDS_OF_WAITING", 0.001)
    visitor = visit()
    statuses = set()
    visitor.page.on("response", lambda response: statuses.add(response.status))
    [played] = pm.play(seed=80, game="aces-up").itertuples()
    visitor.open(view="game", game="aces-up", deck=played.deck, moves=",".join(played.moves[:12]))
    visitor.sees(".summary", "This deck allows")
    assert 202 in statuses
