"""Running the board, for this computer alone, and getting its kernels compiled while it is already in use."""

import errno
import logging
import socket
import subprocess
import sys
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import waitress

from patience_ml import _progress
from patience_ml._errors import PatienceError, SettingError
from patience_ml._kernels import large_job
from patience_ml.board.answers import ANSWERS, deal
from patience_ml.board.app import MOST_UPLOADED, create_app
from patience_ml.board.asking import Ask, plain_game
from patience_ml.board.searching import MOST_WAITING, NotReadyError, Waiter
from patience_ml.games.catalogue import GAMES

HOST = "127.0.0.1"
USUAL_PORT = 8052
_THREADS = MOST_WAITING + 4
"""Requests that wait for searches leave some for the page."""


def listen(port: int | None) -> Any:
    """Return a server that is bound to a port: the one given, or else the usual one or any other."""
    try:  # Not left to Waitress, whose SO_REUSEADDR lets it take a busy port on Windows.
        listener = socket.create_server((HOST, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return listen(0)
        cause = "another program is using it" if error.errno == errno.EADDRINUSE else error.strerror
        raise SettingError(f"cannot listen on port {port}: {cause}. Give another with --port.") from None
    return waitress.create_server(
        create_app(), sockets=[listener], threads=_THREADS, max_request_body_size=MOST_UPLOADED
    )


def _questions() -> Iterator[tuple[str, dict[str, str]]]:
    """Yield questions that need every kernel. Deal 2 is quick to solve, and winnable, so its truth has a grade."""
    yield "shuffle", {}
    deck = deal(Ask({"number": "2"}, Waiter(0)))["deck"]
    for name in GAMES:
        for question in ("forecasts", "bests", "truth", "predictions"):
            yield question, {"game": name, "deck": deck}
        for policy in plain_game(name).players:
            yield "line", {"game": name, "deck": deck, "policy": policy}
    yield "clusters", {"game": next(iter(GAMES)), "on": "walk"}


def _ask_everything(aloud: bool) -> None:
    large_job.set()
    for question, fields in _questions():
        if aloud:  # Once the server has ended, however it ended, this fails on the closed pipe and ends us too.
            print(question, flush=True)
        with suppress(PatienceError, NotReadyError):  # The page will say what is wrong, or ask for itself.
            ANSWERS[question](Ask(fields, Waiter(seconds=600)))


def warm_up() -> None:
    """Compiling holds Python's lock for seconds, so another process fills numba's cache while we interpret."""
    command = [sys.executable, "-P", "-m", __name__]  # -P keeps the current folder's files from being imported.
    subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, check=False)
    _ask_everything(aloud=False)


def serve(port: int | None, open_browser: bool) -> None:
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    server = listen(port)
    address = f"http://{HOST}:{server.effective_port}/"
    _progress.explained.set()
    print(f"The board is at {address} (Ctrl-C stops it).", flush=True)
    if port is None and server.effective_port != str(USUAL_PORT):
        print(
            f"Port {USUAL_PORT} is busy. Your browser keeps games by address, so those kept there will not show here."
        )
    threading.Thread(target=warm_up, daemon=True).start()
    if open_browser:  # In a thread, as a browser for terminals does not return.
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    server.run()


if __name__ == "__main__":
    _ask_everything(aloud=True)
