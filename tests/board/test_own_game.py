"""On the board, the visitor's own game is never lost."""

import pytest

import patience_ml as pm
from tests.board.visitor import DEAL_2, button, link

pytestmark = pytest.mark.browser
pytest_plugins = ["tests.board.visitor"]

OWN = ["deal", "discard 3C", "discard QC", "deal", "discard 4C", "discard 2C", "discard QD"]


def open_own_game(visitor):
    visitor.open(view="game", game="aces-up", deck=DEAL_2, moves=",".join(OWN))


def has_own_game(visitor, at=7):
    visitor.sees(".step", f"{at} / {len(OWN)}")
    visitor.sees(".switcher [aria-pressed=true]", "You")
    return visitor.state["moves"] == ",".join(OWN)


def test_it_is_kept_while_others_are_watched(visit):
    visitor = visit("touch")
    open_own_game(visitor)
    visitor.use(button("Undo"), "u")
    for watch in (button("Best"), button("Standard"), link("Best play from here")):
        visitor.use(watch)
        visitor.use(button("Last move"), "End")
        visitor.sees(".status", "Won!" if "Best" in watch else "Game over")
        visitor.use(button("You"))
        assert has_own_game(visitor, at=6)


def test_undone_moves_can_be_redone_even_after_another_move(visitor):
    open_own_game(visitor)
    visitor.use(button("First move"), "Home")
    visitor.use(button("Redo"), "r")
    visitor.use("[data-card='3C']", "4")
    visitor.use(button("Undo"), "u")
    assert has_own_game(visitor, at=1)
    visitor.use("[data-card=QC]", "2")
    assert visitor.state["moves"] == "deal,discard QC"
    visitor.page.reload()
    visitor.use(link("This deck, another way from move 2: 1 of 7 moves"))
    visitor.use(button("Last move"), "End")
    assert has_own_game(visitor)
    visitor.sees(".others", "another way from move 2: 2 moves")


def test_taking_over_from_a_policy_keeps_it_too(visit):
    visitor = visit()
    open_own_game(visitor)
    standard = pm.play(DEAL_2, "aces-up")["moves"][0]
    assert standard[1] != OWN[1]
    visitor.use(button("Standard"))
    visitor.use(f"[data-move='{standard[1]}']")
    assert visitor.state["moves"] == ",".join(standard[:2])
    visitor.use(".others a")
    assert has_own_game(visitor)


def test_it_outlasts_other_games_and_other_decks(visit):
    visitor = visit()
    open_own_game(visitor)
    visitor.page.locator("header select").focus()
    for key, game in (("ArrowUp", "patience"), ("ArrowDown", "aces-up")):
        visitor.press(key)
        visitor.settle()
        assert visitor.state["game"] == game
    assert has_own_game(visitor)

    for step in (link("Deck"), "[data-card=QD]", "[data-card=AS]", button("Swap back"), link("Game")):
        visitor.use(step)
    assert has_own_game(visitor)

    visitor.use(button("New game"))
    visitor.sees(".step", "1 / 1")
    visitor.use(".others a")
    assert has_own_game(visitor)


def test_a_deal_that_was_begun_offers_to_continue(visit):
    visitor = visit()
    open_own_game(visitor)
    visitor.open(view="game", game="aces-up", deal=2)
    assert visitor.count(".others") == 0
    visitor.use(link("Continue: 7 moves"))
    assert has_own_game(visitor)
    visitor.use(button("Best"))
    visitor.sees(".choices", "starts a new try")


def test_a_try_that_retraces_an_older_game_comes_back_at_its_own_move(player):
    open_own_game(player)
    player.open(view="game", game="aces-up", deck=DEAL_2)
    player.use("[data-card='3C']")
    player.use(button("New game"))
    player.sees(".others", "2 of 7 moves")
    player.use(".others a")
    assert has_own_game(player, at=2)


def test_the_arrows_step_the_game_while_the_menu_has_the_focus(visit):
    visitor = visit("keyboard")
    open_own_game(visitor)
    visitor.page.locator("header select").focus()
    visitor.press("ArrowLeft ArrowLeft ArrowRight")
    assert has_own_game(visitor, at=6)
    assert visitor.state["game"] == "aces-up"
