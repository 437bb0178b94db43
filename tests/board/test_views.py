"""Each view's job in Chromium: whole games by mouse, keyboard and touch, and addresses that are wrong."""

import re
from urllib.parse import urlencode

import pytest

import patience_ml as pm
from patience_ml.games.catalogue import GAMES, Listing
from patience_ml.games.catalogue import game_named as game_of
from patience_ml.learning.card import OURS
from tests.board.visitor import DEAL_2, button, link
from tests.conftest import DEAL_1
from tests.games import golf

pytestmark = pytest.mark.browser
pytest_plugins = ["tests.board.visitor"]


def test_the_deck_view(visitor):
    page = visitor.page
    visitor.open()
    shuffled = visitor.state["deck"]
    assert visitor.cards(".grid") == shuffled.split()

    visitor.use(button("Deal number"))
    page.keyboard.type("1")
    visitor.use(button("Use this deal"), "Enter")
    assert visitor.cards(".grid") == DEAL_1.split()

    page.locator(".grid .card").first.focus()
    visitor.use("[data-card=JD]", "Enter")
    visitor.use("[data-card='7H']", "ArrowRight ArrowDown Enter")
    swapped = DEAL_1.replace("JD", "*").replace("7H", "JD").replace("*", "7H")
    [expected] = pm.predict(swapped, "aces-up", explain=True).to_dict("records")
    predicted = [pm.predict(swapped, "aces-up", model=kind)["score_predicted"][0] for kind in OURS]
    for _ in ("as it is", "reloaded"):
        assert visitor.cards(".grid") == swapped.split()
        shown = [float(text) for text in page.locator("[data-target=score] b").all_inner_texts()]
        assert shown == pytest.approx([*predicted, expected["score"]], abs=0.051)
        shades = page.locator(".grid .card").evaluate_all("all => all.map(c => +c.style.getPropertyValue('--chance'))")
        assert shades == pytest.approx(expected["cards"], abs=0.00051)
        assert visitor.count(".was") > 0
        page.reload()
        visitor.settle()
    visitor.use(button("Swap back"))
    assert visitor.state["deck"] == DEAL_1

    visitor.use(button("Paste"))
    mistyped = DEAL_2.replace("QD", "<b>QX")
    page.keyboard.insert_text(mistyped)
    visitor.use(button("Use this deck"), "Tab Enter")
    visitor.sees("form #error", "QX")
    assert visitor.count("#error *") == 0
    assert page.locator("textarea").input_value() == mistyped
    page.locator("textarea").fill(DEAL_2.lower())
    visitor.use(button("Use this deck"), "Tab Enter")
    [grade] = pm.grade(DEAL_2, "aces-up").to_dict("records")
    visitor.sees(".grade", f"Level {grade['level']} of 5Harder than {grade['rating']}%")

    visitor.use(button("Shuffle"))
    assert visitor.state["deck"] not in (DEAL_2, shuffled)


def make_move(visitor, position, move):
    """Make a move on the table itself, never from the list."""
    view = position.view(())
    verb, *details = move.split()
    if verb == "deal":
        visitor.use(".stock", "d")
    elif verb in "FB":
        target = view.targets[[legal.text for legal in position.legal_moves()].index(move)]
        visitor.use(f"[data-place='{target}']", move)
    else:
        if verb == "move":
            visitor.use(button(f"Empty pile {details[1]}"), details[1])
        [pile] = [number for number, cards in enumerate(view.piles, 1) if details[0] in cards]
        visitor.use(f"[data-card='{details[0]}']", str(pile))


@pytest.mark.parametrize(
    ("name", "by", "ending"),
    [
        ("patience", "keyboard", "Game over"),
        ("aces-up", "mouse", "Won!"),
        ("aces-up-app", "touch", "Won!"),
        ("no-deal", "touch", "Game over"),
    ],
)
def test_a_whole_game(visit, name, by, ending):
    game = game_of(name)
    deck = pm.read_decks(DEAL_2, game=name)["deck"][0]
    position = game.start(game.pack.decks_of([deck])[0])
    moves = pm.play(DEAL_2, name, policy="best")["moves"][0]
    visitor = visit(by)
    visitor.open(game=name, deck=DEAL_2)
    visitor.use(link("Play this deck"))
    for number, move in enumerate(moves, 1):
        if (number, move) != (1, "deal"):  # A game opens on its first deal.
            make_move(visitor, position, move)
        position.play(game.moves_of(move))
        if number == len(moves) // 2:
            for detour in (button("Best"), link("Clusters"), link("Deck"), link("Game"), button("You")):
                visitor.use(detour)
    assert visitor.state["moves"] == ",".join(moves)
    visitor.sees(".status", f" {position.outcome}{ending}")


def test_policies_are_watched(visit):
    visitor = visit("keyboard")
    visitor.open(view="game", deck=DEAL_2, game="aces-up")
    for policy in ("standard", "careful", "best"):
        visitor.use(button(policy.capitalize()))
        visitor.use(button("Last move"), "End")
        end = pm.history(DEAL_2, "aces-up", policy=policy).iloc[-1]
        visitor.sees(".status b", f"Score {end['score']}")
        assert visitor.cards(".piles") == " ".join(end[f"pile_{pile}"] for pile in range(1, 5)).split()
    visitor.use(button("First move"), "Home")
    visitor.use(button("Next move"), "ArrowRight")
    assert visitor.cards(".piles") == ["QD", "QC", "KC", "3C"]
    best = pm.solve(DEAL_2, "aces-up", moves="deal,discard QC")["best_from_here"][0]
    visitor.sees("[data-move='discard QC']", re.compile(rf"\d\.\d.*% win{best}$"))


def test_a_slow_search_fills_its_answer_in_later(visit, withheld):
    visitor = visit()
    page = visitor.page
    with withheld("bests"):
        page.goto(f"{visitor.address}#{urlencode({'view': 'game', 'game': 'aces-up-app', 'deck': DEAL_2})}")
        page.locator("[data-card='3C']").click()
        page.wait_for_selector("[data-card='3C']", state="detached")
        page.wait_for_selector("[data-move='discard QC'] .forecast b")
        assert visitor.count(".choice .best b") == 0
    visitor.sees("[data-move='discard QC'] .best", "0")


def test_a_bad_address_is_explained_and_stays_text(visit):
    visitor = visit()
    visitor.open(deck="<i>AS</i>")
    visitor.use(link("Shuffle a new deck"))
    visitor.sees(".prompt", "Choose two cards")
    visitor.open(view="game", deck=DEAL_2, moves="<i>hop</i>")
    visitor.sees(".problem", "'<i>hop</i>', is not deal")
    visitor.use(link("Start the game again"))
    visitor.sees(".step", "1 / 1")
    visitor.open(game="<i>spider</i>", deck=DEAL_2)
    visitor.sees("main", "no game called “<i>spider</i>”")
    visitor.choose_game("patience")
    assert visitor.cards(".grid") == DEAL_2.split()


def test_a_game_with_only_rules_and_a_policy_can_be_played(visit, monkeypatch):
    monkeypatch.setitem(GAMES, "golf", Listing(golf.make))
    [played] = pm.play(DEAL_2, "golf").to_dict("records")
    visitor = visit()
    visitor.open(deck=DEAL_2)
    visitor.choose_game("golf")
    visitor.sees("aside", "Golf has no models")
    visitor.use(link("Clusters"))
    visitor.sees("main", "no clusters")
    visitor.use(link("Game"))
    for move in played["moves"][:3]:
        visitor.use(f"[data-move='{move}']")
    assert visitor.state["moves"] == ",".join(played["moves"][:3])
    visitor.use(button("Greedy"))
    visitor.use(button("Last move"))
    visitor.sees(".status", f"Score {played['score']}Game over")
    assert visitor.count(".problem") == 0
