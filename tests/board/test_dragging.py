"""Dragging on the board: a drop is judged by the card, and one that does nothing says why."""

import pytest

from tests.board.visitor import BESIDE_A_GAP, DEAL_2

pytestmark = pytest.mark.browser
pytest_plugins = ["tests.board.visitor"]


def test_a_card_is_dragged_to_a_gap_or_off_the_table(player):
    off_the_table = {"x": 3, "y": 200}
    player.open(**BESIDE_A_GAP)
    for card, place, reason in (
        ("QH", ".gap", "only an Ace may move"),
        ("6S", off_the_table, "no higher card of its suit"),
        ("AH", "[data-card=QH]", "pile 1 is not empty"),
        ("QH", ".status", "went back"),
    ):
        player.drag(f"[data-card='{card}']", place)
        player.sees(".tip", reason)
    assert player.state["moves"] == BESIDE_A_GAP["moves"]
    player.drag("[data-card=AH]", ".gap")
    player.drag("[data-card=QH]", off_the_table)
    player.drag("[data-card='6S']", ".away")
    player.use("[data-card=AH]")
    player.use(".gap >> nth=-1")
    assert player.state["moves"] == BESIDE_A_GAP["moves"] + ",move AH 4,discard QH,discard 6S,move AH 3"


def test_a_drop_is_judged_by_the_card_and_not_by_the_pointer(player):
    player.open(**BESIDE_A_GAP)
    card = player.page.locator("[data-card=AH]").bounding_box()
    gap = player.page.locator(".gap").bounding_box()
    by_its_edge = {"x": card["x"] + 3, "y": card["y"] + 40}
    player.drag(by_its_edge, {"x": by_its_edge["x"] + 12, "y": by_its_edge["y"]})
    player.sees(".tip", "went back")
    player.drag(by_its_edge, {"x": gap["x"] + 3 - 0.15 * gap["width"], "y": gap["y"] + 40})
    assert player.state["moves"] == BESIDE_A_GAP["moves"] + ",move AH 4"


def test_what_cannot_be_dragged_says_so(visit):
    visitor = visit()
    visitor.open(**BESIDE_A_GAP)
    covered = visitor.page.locator("[data-card=AS]").bounding_box()
    for start, reason in (({"x": covered["x"] + 9, "y": covered["y"] + 9}, "Only the top"), (".stock", "not dragged")):
        visitor.drag(start, ".gap")
        visitor.sees(".tip.refused", reason)
    assert visitor.state["moves"] == BESIDE_A_GAP["moves"]


@pytest.mark.parametrize("keys", ["Shift", "Control", "Escape Shift"])
def test_a_key_during_a_drag_does_not_make_it_a_click(visit, keys):
    visitor = visit()
    visitor.open(view="game", game="aces-up", deck=DEAL_2, moves="deal")
    mouse = visitor.page.mouse
    start = visitor.middle("[data-card='3C']")
    mouse.move(**start)
    mouse.down()
    mouse.move(start["x"], start["y"] + 30, steps=3)
    visitor.press(keys)
    mouse.up()
    visitor.settle()
    assert visitor.state["moves"] == "deal"
    visitor.page.locator("[data-card='3C']").press("Enter")
    visitor.sees(".step", "2 / 2")
