"""The board plays like a game."""

import pytest

import patience_ml as pm
from tests.board.visitor import BESIDE_A_GAP, DEAL_2, button, link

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
def test_a_lost_game_with_a_gap_is_over_and_no_card_glows_or_moves(player, game, deal):
    player.open(view="game", game=game, deal=deal, play="best", step=500)
    player.sees(".status", "Game over")
    assert player.count(".gap") > 0
    assert player.count(".playable") == 0
    state = player.state
    for pile in range(4):
        player.use(f".pile[role=group] > :last-child >> nth={pile}")
        player.sees(".tip", "The game is over")
    if player.by == "mouse":  # A finger scrolls the page.
        player.drag(".card:last-child >> nth=0", ".gap >> nth=0")
    assert player.state == state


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


def test_no_action_waits_for_a_search(player, withheld):
    player.open(view="game", game="aces-up", deck=DEAL_2)
    with withheld("line"):
        player.page.locator(button("Best")).click()
        player.page.wait_for_selector(".tip:has-text('Best is thinking')", timeout=10_000)
        assert player.count(".playable") == 0
        player.press("End 4")
        player.page.locator(button("New game")).click()
        player.page.wait_for_selector(".switcher [aria-pressed=true]:has-text('You')")
        state = player.state
    player.settle()
    assert player.state == state
    assert state["deck"] != DEAL_2
    assert not {"moves", "at", "step"} & state.keys()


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


def test_a_card_and_then_its_gap_is_one_move(player):
    moves = "deal,discard 3C"
    player.open(view="game", game="aces-up-app", deck=DEAL_2, moves=moves)
    gap = player.middle(".gap")
    player.use("[data-card=KC]")
    player.use_spot(gap)
    assert player.state["moves"] == f"{moves},move KC 4"
    assert player.count(".lifted") == 0


def test_while_a_gap_waits_a_click_is_a_move_to_it_or_a_refusal(player):
    player.open(**BESIDE_A_GAP)
    for target, reason in (("[data-card=QH]", "only an Ace may move"), (".stock", "cannot fill one gap")):
        player.use(button("Empty pile 4"))
        player.use(target)
        player.sees(".tip", reason)
        assert player.has_in_sight(".tip")
    player.page.locator("[data-card=AS]").click(position={"x": 9, "y": 9})
    player.sees(".tip", "Only the top card")
    assert player.state["moves"] == BESIDE_A_GAP["moves"]
    player.use(button("Empty pile 4"))
    player.use("[data-card=AH]")
    assert player.state["moves"].endswith("discard KH,move AH 4")


def test_a_gap_that_no_card_may_enter_says_so(player):
    player.open(view="game", game="aces-up", deck=DEAL_2, moves="deal,discard 3C")
    player.sees(".tip", "Only a top card that covers another may move")
    player.use(button("Empty pile 4"))
    player.sees(".tip", "No card may enter this gap")
    player.use("[data-card=QC]")
    player.sees(".tip", "it lies alone")


def test_a_refusal_goes_with_the_next_action(player):
    player.open(**BESIDE_A_GAP)
    for keys in ("Escape", "u r", "r", "4"):
        player.use("[data-card='6S']")
        player.sees(".tip.refused", "no higher card")
        player.press(keys)
        player.settle()
        assert player.count(".refused") == 0
    player.sees(".tip", "Choose a card for this gap")


@pytest.mark.parametrize("at", [1, 3])
def test_an_address_with_an_illegal_move_is_not_kept(player, at):
    player.open(view="game", deck=DEAL_2, moves="deal,discard 3C")
    player.open(view="game", deck=DEAL_2, moves="deal,discard 3C,discard QD", at=at)
    player.sees(".problem", "not legal")
    player.open(view="game", deck=DEAL_2)
    player.use(link("Continue: 2 moves"))
    assert player.count(".problem, .others") == 0


def test_no_deal_explains_itself_and_gives_no_random_advice(visit):
    visitor = visit()
    visitor.open(view="game", game="no-deal", deck=DEAL_2)
    visitor.sees(".colours", "you are hereyou may go hereface upturned")
    visitor.sees(".tip", "forward or back")
    assert visitor.count(".next") == 0
    visitor.use(button("Random"))
    visitor.sees(".next", "what random plays")
    visitor.sees(".players", "Tosses a coin")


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
    visitor.sees(".aim", "as many cards as you can")
    visitor.use("[data-place='26']")
    visitor.sees(".tip", "exactly 12 places")
    visitor.use(button("Forward 12"))
    visitor.use("[data-place='30']")
    assert visitor.state["moves"] == "F"
    visitor.open(view="game", game="no-deal", deck=DEAL_2, play="random", step=99)
    visitor.sees(".tip", "both turned already")
