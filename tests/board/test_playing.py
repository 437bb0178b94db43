"""The board plays like a game."""

import pytest

import patience_ml as pm
from tests.board.visitor import DEAL_2, button

pytestmark = pytest.mark.browser
pytest_plugins = ["tests.board.visitor"]


def test_a_new_game_shows_only_its_first_deal(visit):
    visitor = visit("touch")
    visitor.open(view="game", deck=DEAL_2, play="best")
    decks = {DEAL_2}
    for _ in range(2):
        visitor.use(button("New game"))
        decks.add(visitor.state["deck"])
        assert visitor.cards("main") == visitor.state["deck"].split()[:4]
    assert len(decks) == 3
    visitor.sees(".switcher [aria-pressed=true]", "You")
    visitor.use(button("Standard"))
    assert visitor.page.locator(".history button").all_inner_texts() == ["Deal 1"]


@pytest.mark.parametrize(("game", "deal"), [("aces-up-app", 12), ("patience", 6)])
def test_a_lost_game_with_a_gap_is_over(visit, game, deal):
    visitor = visit()
    visitor.open(view="game", game=game, deal=deal, play="best", step=500)
    assert visitor.count(".gap.playable") > 0
    visitor.sees(".status", "Game over")


def test_the_apps_want_each_ace_on_its_own_pile(visit):
    *moves, last = pm.play(DEAL_2, "aces-up-app", policy="best")["moves"][0]
    assert last.startswith("move A")
    visitor = visit()
    visitor.open(view="game", game="aces-up-app", deck=DEAL_2, moves=",".join(moves))
    assert visitor.page.locator(".status").inner_text() == "Score 0"
    visitor.sees(".tip", "each Ace a pile of its own")
    visitor.use(f"[data-move='{last}']")
    visitor.sees(".status", "Won!")


def test_keys_wait_for_the_server(visit, withheld):
    visitor = visit("keyboard")
    visitor.open(view="game", game="aces-up", deck=DEAL_2)
    with withheld("table"):
        visitor.press("4 2 d 1 u 2")
    visitor.sees(".step", "5 / 5")
    assert visitor.state["moves"] == "deal,discard 3C,discard QC,deal,discard 2C"


def test_a_double_click_acts_once(visit):
    visitor = visit()
    visitor.open(view="game", game="aces-up-app", deck=DEAL_2)
    visitor.page.locator(".stock").dblclick(delay=100)
    visitor.settle()
    assert visitor.state["moves"] == "deal,deal"
    visitor.page.locator(button("Undo")).dblclick()
    visitor.sees(".step", "0 / 2")

    visitor.open(view="clusters", game="aces-up", deck=DEAL_2)
    dots = visitor.page.locator(".points circle").evaluate_all("all => all.map(dot => dot.getBoundingClientRect())")
    dot = min(dots, key=lambda box: abs(box["x"] - 310) + abs(box["y"] - 410))  # A card will lie there.
    visitor.page.mouse.dblclick(dot["x"], dot["y"], delay=100)
    visitor.sees(".prompt", "Choose two cards")
    assert visitor.page.evaluate("([x, y]) => !!document.elementFromPoint(x, y).closest('.card')", [dot["x"], dot["y"]])


def test_a_refusal_gives_its_reason(visitor):
    visitor.open(view="game", game="aces-up", deck=DEAL_2)
    visitor.use(".stock", "d")
    visitor.sees(".tip", "Q♣\ufe0e must be discarded first")
    visitor.use("[data-card=QD]", "1")
    visitor.sees(".tip", "no higher card of its suit")
    visitor.sees(".step", "1 / 1")


def test_a_card_that_could_be_discarded_can_be_moved(visitor):
    visitor.open(view="game", game="aces-up-app", deck=DEAL_2, moves="deal,discard 3C")
    visitor.sees(".tip", "To move it, choose the gap first")
    visitor.use(button("Empty pile 4"), "4")
    visitor.use("[data-card=QC]", "2")
    visitor.use("[data-card=QC]", "4")
    visitor.use("[data-card=KC]", "3")
    visitor.use(button("Empty pile 2"), "2")
    assert visitor.state["moves"] == "deal,discard 3C,move QC 4,discard QC,move KC 2"


def test_no_deal_explains_itself_and_gives_no_random_advice(visit):
    visitor = visit()
    visitor.open(view="game", game="no-deal", deck=DEAL_2)
    visitor.sees(".table", "you are hereyou may go hereface upturned")
    visitor.sees(".tip", "forward or back")
    assert visitor.count(".next") == 0
    visitor.use(button("Random"))
    visitor.sees(".next", "what random plays")


def test_patience_states_its_score_and_why_a_queen_cannot_move(visit):
    visitor = visit()
    visitor.open(view="game", game="patience", deck=DEAL_2, moves="deal,discard 3C,discard QC")
    visitor.sees(".aim", "Lower is better")
    visitor.sees(".tip", "Only an Ace may move")
    visitor.use("[data-card=QD]")
    visitor.sees(".tip", "only an Ace may move")


def test_on_a_phone_no_deal_shows_its_rule_and_moves_with_the_circle_and_gives_reasons(visit):
    visitor = visit("touch")
    visitor.open(view="game", game="no-deal", deck=DEAL_2)
    assert all(map(visitor.has_in_sight, (".tip", ".circle", ".both-ways")))
    visitor.sees(".tip", "as many cards as you can")
    visitor.use("[data-place='26']")
    visitor.sees(".tip", "exactly 12 places")
    visitor.use(button("Forward 12"))
    visitor.use("[data-place='30']")
    assert visitor.state["moves"] == "F"
    visitor.open(view="game", game="no-deal", deck=DEAL_2, play="random", step=99)
    visitor.sees(".tip", "both turned already")
