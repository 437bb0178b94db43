"""Fixtures for the board's browser tests: a server, Chromium, and someone who uses one kind of input.

PYTEST_DONT_REWRITE, since the tests import it before pytest loads it as a plugin.
"""

import os
import shutil
import threading
from contextlib import contextmanager
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest

import patience_ml as pm
from patience_ml.board import app, searching, serving
from patience_ml.games.catalogue import game_named

DEAL_2 = pm.read_decks(deal=2, game="aces-up-app")["deck"][0]
BESIDE_A_GAP = {"view": "game", "game": "patience", "deal": 37, "moves": "deal,discard 2S,deal,discard 4H,discard KH"}
"""The top cards are QH, 6S and AH, and pile 4 is empty."""
PATIENT_MS = 90_000  # With an empty cache, a first answer waits for the compiler.
WIDTHS = {"mouse": 1280, "keyboard": 1280, "touch": 360}
SMALL_SCREENS = {"laptop": ("mouse", 1366, 625), "phone": ("touch", 375, 553), "on its side": ("touch", 844, 390)}


def button(name):
    return f"role=button[name='{name}']"


def link(name):
    return f"role=link[name='{name}']"


class Visitor:
    """Someone who uses only the mouse, only the keyboard, or only a finger."""

    def __init__(self, page, address, by):
        self.page = page
        self.address = address
        self.by = by

    def open(self, **state):
        self.page.goto("about:blank")
        self.page.goto(f"{self.address}#{urlencode(state)}")
        self.settle()

    def settle(self):
        self.page.wait_for_function(
            "() => document.querySelector('main')?.ariaBusy === 'false' && shownAddress === location.href"
        )
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    @property
    def state(self):
        fragment = urlsplit(self.page.evaluate("location.href")).fragment
        return {name: value for name, [value] in parse_qs(fragment).items()}

    def use(self, target, keys=None):
        """Click or tap something, or else press its shortcut, or Enter on it."""
        if self.by == "mouse":
            self.page.locator(target).click()
        elif self.by == "touch":
            self.page.locator(target).tap()
        elif keys:
            self.press(keys)
        else:
            self.page.locator(target).press("Enter")
        self.settle()

    def use_spot(self, point):
        click = self.page.touchscreen.tap if self.by == "touch" else self.page.mouse.click
        click(**point)
        self.settle()

    def use_in_place(self, target):
        """Click or tap something where it lies on the screen, and see that it is still there afterwards."""
        control = self.page.locator(target).element_handle()
        before = control.bounding_box()
        assert self.has_in_sight(target)
        self.use_spot(self.middle(target))
        assert control.bounding_box()["y"] == pytest.approx(before["y"], abs=1.5), target

    def scroll_to(self, target, block="center"):
        self.page.locator(target).evaluate("(element, block) => element.scrollIntoView({ block })", block)

    def drag(self, target, to):
        """Drag something, or what lies at a point, to the middle of something else or to a point."""
        start = self.middle(target) if isinstance(target, str) else target
        end = self.middle(to) if isinstance(to, str) else to
        if self.by == "mouse":
            self.page.mouse.move(**start)
            self.page.mouse.down()
            self.page.mouse.move(**end, steps=3)
            self.page.mouse.up()
        else:
            screen = self.page.context.new_cdp_session(self.page)
            for kind, points in (("touchStart", [start]), ("touchMove", [end]), ("touchEnd", [])):
                screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        self.settle()

    def middle(self, target):
        box = self.page.locator(target).evaluate("element => element.getBoundingClientRect()")
        return {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}

    def press(self, keys):
        for key in keys.split():
            self.page.keyboard.press(key)

    def choose_game(self, name):
        self.page.locator("header select").select_option(name)
        self.settle()

    def sees(self, target, text):
        from playwright.sync_api import expect

        expect(self.page.locator(target)).to_contain_text(text, timeout=PATIENT_MS)
        self.settle()

    def count(self, target):
        return self.page.locator(target).count()

    def cards(self, within):
        return self.page.locator(f"{within} .card").evaluate_all("cards => cards.map(card => card.dataset.card)")

    def has_in_sight(self, target):
        box = self.page.locator(target).bounding_box()
        return -1 <= box["y"] <= self.page.viewport_size["height"] - box["height"] + 1


@pytest.fixture(scope="session")
def board_address():
    server = serving.listen(0)
    threading.Thread(target=server.run, daemon=True).start()
    return f"http://{serving.HOST}:{server.effective_port}/"


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    program = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert program, "install Chromium, or set CHROMIUM to its path"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(chromium, board_address):
    """Return a maker of visitors. None may meet a script's error, or ask anything of another server."""
    pages = []
    errors = []
    requests = []

    def arrive(by="mouse", width=None, height=800, **options):
        viewport = {"width": width or WIDTHS[by], "height": height}
        page = chromium.new_page(viewport=viewport, has_touch=by == "touch", **options)
        page.set_default_timeout(PATIENT_MS)
        page.add_init_script("shownAddress = null; addEventListener('drawn', () => shownAddress = location.href)")
        if by == "touch":  # A script is quicker than a finger, and the browser would count its taps as double.
            page.add_init_script("Object.defineProperty(UIEvent.prototype, 'detail', { value: 1 })")
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: requests.append(request.url))
        pages.append(page)
        return Visitor(page, board_address, by)

    yield arrive
    for page in pages:
        page.close()
    assert not errors
    assert all(url.startswith(board_address) for url in requests)


@pytest.fixture(params=WIDTHS)
def visitor(request, visit):
    return visit(request.param)


@pytest.fixture(params=SMALL_SCREENS)
def player(request, visit):
    """Return a visitor whose window is as low as a laptop's, or a phone's either way up."""
    return visit(*SMALL_SCREENS[request.param])


@pytest.fixture
def endless_searches(monkeypatch):
    """Return the searches that have begun, of which none ends before the test does."""
    begun = []
    may_end = threading.Event()

    def search(solver, *arguments, **options):
        begun.append(arguments)
        may_end.wait()
        raise pm.PatienceError("the test is over")

    for method in ("best_line", "solve"):
        monkeypatch.setattr(type(game_named("aces-up-app").solver), method, search)
    monkeypatch.setattr(searching, "_jobs", {})
    yield begun
    may_end.set()
    for _ in range(searching.MOST_WAITING):  # The next test must not find this one's requests still waiting.
        searching._SEATS.acquire()
    searching._SEATS.release(searching.MOST_WAITING)


@pytest.fixture
def withheld(monkeypatch):
    """Return a context in which the server keeps back its answers to one question."""

    @contextmanager
    def withholding(question):
        may_answer = threading.Event()
        answer = app.ANSWERS[question]
        monkeypatch.setitem(app.ANSWERS, question, lambda ask: may_answer.wait() and answer(ask))
        try:
            yield
        finally:
            may_answer.set()

    return withholding
