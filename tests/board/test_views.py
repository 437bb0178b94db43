"""Each view's job in Chromium: by mouse and by keyboard, at desktop and phone widths."""

import os
import re
import shutil
import threading
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest

import patience_ml as pm
from patience_ml.board import app, serving
from tests.conftest import DEAL_1

pytestmark = pytest.mark.browser

DEAL_2 = pm.read_decks(deal=2, game="aces-up-app")["deck"][0]
PATIENT_MS = 180_000  # With an empty cache, a first answer waits for the compiler.


@pytest.fixture(scope="module")
def address():
    server = serving.listen(0)
    threading.Thread(target=server.run, daemon=True).start()
    return f"http://{serving.HOST}:{server.effective_port}/"


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert chromium, "install Chromium, or set CHROMIUM to its path"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


class Visitor:
    """Someone who uses only the mouse, or only the keyboard."""

    def __init__(self, page, address, by_keyboard):
        self.page = page
        self.address = address
        self.by_keyboard = by_keyboard

    def open(self, **state):
        self.page.goto(f"{self.address}#{urlencode(state)}")
        self.settle()

    def settle(self):
        self.page.wait_for_selector("main[aria-busy=false]", state="attached")
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    @property
    def state(self):
        return {
            name: value for name, [value] in parse_qs(urlsplit(self.page.evaluate("location.href")).fragment).items()
        }

    def use(self, target, keys=None):
        """Click something, or else press its shortcut, or Enter on it."""
        if not self.by_keyboard:
            self.page.locator(target).click()
        elif keys:
            for key in keys.split():
                self.page.keyboard.press(key)
        else:
            self.page.locator(target).press("Enter")
        self.settle()

    def sees(self, target, text):
        from playwright.sync_api import expect

        expect(self.page.locator(target)).to_contain_text(text, timeout=PATIENT_MS)
        self.settle()

    def cards(self, within):
        return self.page.locator(f"{within} .card").evaluate_all("cards => cards.map(card => card.dataset.card)")


def visit(browser, address, width, by_keyboard):
    page = browser.new_page(viewport={"width": width, "height": 800})
    page.set_default_timeout(PATIENT_MS)
    errors = []
    requests = []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: requests.append(request.url))
    yield Visitor(page, address, by_keyboard)
    page.close()
    assert not errors
    assert all(url.startswith(address) for url in requests)


@pytest.fixture(params=["desktop mouse", "desktop keyboard", "phone mouse", "phone keyboard"])
def visitor(request, browser, address):
    yield from visit(browser, address, 1280 if "desktop" in request.param else 360, "keyboard" in request.param)


@pytest.fixture
def one_visitor(browser, address):
    yield from visit(browser, address, 1280, by_keyboard=False)


def button(name):
    return f"role=button[name='{name}']"


def test_the_deck_view(visitor):
    page = visitor.page
    visitor.open()
    shuffled = visitor.state["deck"]
    assert visitor.cards(".grid") == shuffled.split()

    visitor.use(button("Deal number"))
    page.keyboard.type("1")
    visitor.use(button("Use this deal"), "Enter")
    visitor.sees(".grid", re.compile("^1J♦.*2♦.*9♥.*J♣"))
    assert visitor.state["deck"] == DEAL_1

    page.locator(".grid .card").first.focus()
    visitor.use("[data-card=JD]", "Enter")
    visitor.use("[data-card='7H']", "ArrowRight ArrowDown Enter")
    swapped = DEAL_1.replace("JD", "*").replace("7H", "JD").replace("*", "7H")
    [expected] = pm.predict(swapped, "aces-up", explain=True).to_dict("records")
    for _ in ("as it is", "reloaded"):
        visitor.sees("[data-target=score] .true b", str(expected["score"]))
        assert visitor.cards(".grid") == swapped.split()
        shown = [float(text) for text in page.locator("[data-target=score] b").all_inner_texts()]
        features = pm.predict(swapped, "aces-up", model="features")["score_predicted"][0]
        assert shown == pytest.approx([expected["score_predicted"], features, expected["score"]], abs=0.051)
        shades = page.locator(".grid .card").evaluate_all("all => all.map(c => +c.style.getPropertyValue('--chance'))")
        assert shades == expected["cards"]
        assert page.locator(".was").count() > 0
        page.reload()
    visitor.use(button("Swap back"))
    assert visitor.state["deck"] == DEAL_1

    visitor.use(button("Paste"))
    mistyped = DEAL_2.replace("QD", "<b>QX")
    page.keyboard.insert_text(mistyped)
    visitor.use(button("Use this deck"), "Tab Enter")
    visitor.sees("form #error", "QX")
    assert page.locator("#error *").count() == 0
    assert page.locator("textarea").input_value() == mistyped
    page.locator("textarea").fill(DEAL_2.lower())
    visitor.use(button("Use this deck"), "Tab Enter")
    visitor.sees(".grade", f"Rating {pm.grade(DEAL_2, 'aces-up')['rating'][0]}")

    visitor.use(button("Shuffle"))
    page.wait_for_selector(".grid .card:not([data-card=QD]):nth-child(2), .grid .card:not([data-card=QC]):nth-child(3)")
    assert visitor.state["deck"] not in (DEAL_2, shuffled)


@pytest.mark.parametrize(("width", "by_keyboard"), [(360, False), (1280, True)])
def test_entering_a_real_pack(browser, address, width, by_keyboard):
    for visitor in visit(browser, address, width, by_keyboard):
        page = visitor.page
        visitor.open(game="no-deal", deck=DEAL_1)
        visitor.use(button("Real pack"))
        visitor.use("#pack [data-card=AC]", "Enter")
        visitor.use(button("Take back"), "Backspace")
        visitor.sees("#pack", "Which is card 1?")
        for card in DEAL_2.split():
            target = page.locator(f"#pack [data-card='{card}']")
            if by_keyboard:
                target.press("Enter")
            else:
                target.click(force=True)
        visitor.settle()
        assert visitor.cards(".grid") == visitor.state["deck"].split() == DEAL_2.split()


def test_the_game_view(visitor):
    page = visitor.page
    visitor.open(deck=DEAL_2, game="aces-up")
    visitor.use("role=link[name='Play this deck']")
    for policy in ("standard", "careful", "best"):
        visitor.use(button(policy.capitalize()))
        visitor.use(button("Last move"), "End")
        end = pm.history(DEAL_2, "aces-up", policy=policy).iloc[-1]
        visitor.sees(".status b", f"Score {end['score']}")
        assert visitor.cards(".piles") == " ".join(end[f"pile_{pile}"] for pile in range(1, 5)).split()
    visitor.sees(".status", "Won!")
    visitor.use(button("First move"), "Home")
    visitor.use(button("Next move"), "ArrowRight")
    visitor.use(button("Next move"), "ArrowRight")
    visitor.use(button("Previous move"), "ArrowLeft")
    assert visitor.cards(".piles") == ["QD", "QC", "KC", "3C"]

    visitor.use(button("You"))
    visitor.use("[data-card='3C']", "4")
    visitor.use("[data-move='discard QC']")
    visitor.use(".stock", "d")
    visitor.use(button("Undo"), "u")
    assert visitor.cards(".piles") == ["QD", "KC"]
    for target, key in ((".stock", "d"), ("[data-card='4C']", "1"), ("[data-card='2C']", "2"), ("[data-card=QD]", "1")):
        visitor.use(target, key)
    visitor.use("[data-card=KD]", "3")
    visitor.use("role=button[name='Empty pile 2']", "2")
    moves = "deal,discard 3C,discard QC,deal,discard 4C,discard 2C,discard QD,move KD 2"
    assert visitor.state["moves"] == moves
    page.reload()
    visitor.sees(".step", "8 / 8")
    best = pm.solve(DEAL_2, "aces-up", moves=f"{moves},discard 5C")["best_from_here"][0]
    visitor.sees("[data-move='discard 5C']", re.compile(rf"\d\.\d.*% win{best}$"))
    visitor.use(button("Best play from here"))
    visitor.use(button("Last move"), "End")
    visitor.sees(".status b", f"Score {best}")


def test_no_deal_is_played_on_its_circle(visitor):
    page = visitor.page
    deck = pm.read_decks(seed=1, game="no-deal")["deck"][0]
    visitor.open(view="game", game="no-deal", deck=deck, play="own")
    for place in pm.history(deck, "no-deal", moves="FFF")["position"][1:]:
        visitor.use(f"[data-place='{place}']", "f")
    assert visitor.state["moves"] == "F,F,F"
    assert [page.locator(part).count() for part in (".spot", ".spot.down", ".path path")] == [52, 4, 3]
    visitor.sees(".review", re.compile("bad play.*At move 2, Forward left a best length of 34"))
    visitor.use(button("Go to that move"))
    visitor.sees("[data-move=B] .keeps", "36")


def test_the_clusters_view(visitor):
    page = visitor.page
    visitor.open(game="aces-up-app", deck=DEAL_2)
    visitor.use("role=link[name='Clusters']")
    visitor.sees(".note", "the clusters of Aces Up")
    visitor.use(button("Kinds of game"))
    visitor.sees(".stage", "How each kind of game goes")
    assert page.locator(".walks polyline").count() == page.locator(".cluster").count() > 1
    page.locator("header select").select_option("patience")
    visitor.sees(".cluster >> nth=1", "Cluster 1")
    visitor.use(button("Cluster 1"))
    if visitor.by_keyboard:
        page.locator(".cloud").press("ArrowRight")
        page.keyboard.press("ArrowUp")
    else:
        page.locator(".cloud").hover()
    visitor.sees(".pointed", "cluster 1")
    score = page.locator(".pointed").inner_text().split()[-1]
    visitor.use(".cloud", "Enter")
    visitor.sees("[data-target=score] .true", score)
    assert pm.predict(visitor.state["deck"], model="features")["cluster"][0] == 1


def test_the_review_tells_bad_play_from_bad_luck(one_visitor):
    kinds = {}
    for policy in ("careful", lambda view: view.moves[-1]):
        for played in pm.play(seed=8, count=3, game="aces-up", policy=policy).itertuples():
            kinds[pm.solve(played.deck, "aces-up", moves=played.moves)["mistake_kind"][0]] = played
    for kind, words in (("poor", "bad play"), ("unlucky", "bad luck")):
        one_visitor.open(view="game", deck=kinds[kind].deck, play="own", moves=",".join(kinds[kind].moves))
        one_visitor.sees(".review h2", words)


def test_a_slow_search_fills_its_answer_in_later(one_visitor, monkeypatch):
    page = one_visitor.page
    may_answer = threading.Event()
    bests = app.ANSWERS["bests"]
    monkeypatch.setitem(app.ANSWERS, "bests", lambda ask: may_answer.wait() and bests(ask))
    try:
        page.goto(f"{one_visitor.address}#{urlencode({'view': 'game', 'game': 'aces-up-app', 'deck': DEAL_2})}")
        page.locator("[data-card='3C']").click()
        page.wait_for_selector("[data-card='3C']", state="detached")
        page.wait_for_selector("[data-move='discard QC'] .forecast b")
        assert page.locator(".choice .best b").count() == 0
    finally:
        may_answer.set()
    one_visitor.sees("[data-move='discard QC'] .best", "0")


def test_a_bad_address_is_explained_and_stays_text(one_visitor):
    page = one_visitor.page
    page.goto(f"{one_visitor.address}#{urlencode({'deck': '<i>AS</i>'})}")
    page.locator("role=link[name='Shuffle a new deck']").click()
    one_visitor.sees(".prompt", "Choose two cards")
    one_visitor.open(view="game", deck=DEAL_2, play="own", moves="<i>hop</i>")
    one_visitor.sees(".problem", "'<i>hop</i>', is not deal")
    one_visitor.use("role=link[name='Start the game again']")
    one_visitor.sees(".step", "0 / 0")
