"""A drag and a paste in Firefox. Playwright drives only its own build, so these speak WebDriver BiDi."""

import json
import os
import shutil
import subprocess
import sys
from urllib.parse import urlencode

import pytest

from tests.board.visitor import BESIDE_A_GAP, DEAL_2, PATIENT_MS
from tests.conftest import DEAL_1

pytestmark = pytest.mark.browser
pytest_plugins = ["tests.board.visitor"]

SHIFT = "\ue008"
SHORTCUT = "\ue03d" if sys.platform == "darwin" else "\ue009"


class Firefox:
    def __init__(self, socket, address):
        self.socket = socket
        self.address = address
        self.send("session.new", capabilities={})
        self.tab = self.send("browsingContext.create", type="tab")["context"]

    def send(self, method, **parameters):
        self.socket.send(json.dumps({"id": 1, "method": method, "params": parameters}))
        reply = json.loads(self.socket.recv(PATIENT_MS / 1000))
        assert reply["type"] == "success", reply
        return reply["result"]

    def open(self, **state):
        url = f"{self.address}#{urlencode(state)}"
        self.send("browsingContext.navigate", context=self.tab, url=url, wait="complete")

    def find(self, selector):
        """Wait for an element and for the page to settle, and return its text and its box."""
        script = """async (selector) => {
          const found = () => document.querySelector("main[aria-busy=false]") && document.querySelector(selector);
          while (!found()) await new Promise((resolve) => setTimeout(resolve, 50));
          return JSON.stringify({ text: found().textContent, ...found().getBoundingClientRect().toJSON() });
        }"""
        expression = f"({script})({json.dumps(selector)})"
        reply = self.send("script.evaluate", expression=expression, target={"context": self.tab}, awaitPromise=True)
        return json.loads(reply["result"]["value"])

    def perform(self, device, *actions):
        self.send(
            "input.performActions", context=self.tab, actions=[{"type": device, "id": device, "actions": actions}]
        )

    def point_at(self, selector, across=0.5):
        box = self.find(selector)
        point = {"x": round(box["x"] + across * box["width"]), "y": round(box["y"] + box["height"] / 2)}
        self.perform("pointer", {"type": "pointerMove", **point})

    def mouse(self, *ways):
        self.perform("pointer", *({"type": f"pointer{way}", "button": 0} for way in ways))

    def click(self, selector):
        self.point_at(selector)
        self.mouse("Down", "Up")

    def press(self, *keys):
        """Press some keys together."""
        self.perform("key", *({"type": f"key{way}", "value": key} for way in ("Down", "Up") for key in keys))

    def type(self, text):
        self.perform("key", *({"type": f"key{way}", "value": key} for key in text for way in ("Down", "Up")))


@pytest.fixture
def firefox(board_address, tmp_path):
    from websockets.sync.client import connect

    program = os.environ.get("FIREFOX") or shutil.which("firefox-esr") or shutil.which("firefox")
    assert program, "install Firefox, or set FIREFOX to its path"
    command = [program, "--headless", "--no-remote", "--profile", tmp_path, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as browser:
        try:
            address = next(line.split()[-1] for line in browser.stderr if "BiDi listening" in line)
            with connect(f"{address}/session", proxy=None) as socket:
                yield Firefox(socket, board_address)
        finally:
            browser.kill()


def test_a_drag(firefox):
    firefox.open(**BESIDE_A_GAP)
    firefox.point_at("[data-card=QH]")
    firefox.mouse("Down")
    firefox.point_at("[data-card=QH]", across=0.8)
    firefox.press(SHIFT)
    firefox.mouse("Up")
    assert "went back" in firefox.find(".tip")["text"]

    firefox.point_at("[data-card=AH]", across=0.05)
    firefox.mouse("Down")
    firefox.point_at(".gap", across=-0.1)
    firefox.mouse("Up")
    assert firefox.find("[aria-label='Pile 4'] > :last-child")["text"].startswith("A♥")
    assert firefox.find(".step")["text"] == "6 / 6"


def test_a_paste(firefox):
    def paste(text):
        """Cut the text to the clipboard, and paste it back."""
        firefox.click("textarea")
        firefox.press(SHORTCUT, "a")
        firefox.type(text)
        for key in "axv":
            firefox.press(SHORTCUT, key)
        firefox.click("form .main")

    firefox.open(deck=DEAL_1, tool="read")
    firefox.click("textarea")
    firefox.type("\ue004" * 3 + "Dealt from the e")  # Tab, to the menu of orders.
    paste(DEAL_2.replace("QD", "QX"))
    assert "QX" in firefox.find("#error")["text"]
    paste(DEAL_2)
    assert firefox.find(".deal-name:not(:empty)")["text"] == "Read from its end"
    assert firefox.find(f"[data-card='{DEAL_2[-2:]}']") == firefox.find(".grid .card")
