"""Getting the kernels compiled while the board is already in use.

Compiling holds Python's lock for seconds at a time. So another process does it, into numba's cache,
and meanwhile the server interprets what it can.
"""

import os
import subprocess
import sys
import threading
from contextlib import suppress

from patience_ml._errors import PatienceError
from patience_ml._kernels.marks import expect_decks
from patience_ml.board import cluster_answers, deck_answers, game_answers
from patience_ml.board.asking import Ask
from patience_ml.games.catalogue import GAMES

_MANY_DECKS = 10**6
_DEAL = "2"
"""It is winnable, so its truth has a grade, and it is quick to solve."""


def _ask_everything() -> None:
    expect_decks(_MANY_DECKS)
    deck_answers.shuffle(Ask({}))
    deck = deck_answers.deal(Ask({"number": _DEAL}))["deck"]
    for name in GAMES:
        fields = {"game": name, "deck": deck}
        ask = Ask(fields)
        for answer in (game_answers.forecasts, game_answers.bests, deck_answers.truth, deck_answers.predictions):
            with suppress(PatienceError):  # The page will say what is wrong with a model.
                answer(ask)
        for policy in ask.game.players:
            game_answers.line(Ask({**fields, "policy": policy}))
    with suppress(PatienceError):
        cluster_answers.clusters(Ask({"game": "aces-up", "on": "walk"}))


def warm_up() -> None:
    command = [sys.executable, "-m", __name__]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet) as compiler:
        compiler.wait()
    _ask_everything()


def _leave_with_the_server() -> None:
    os.read(0, 1)  # The pipe closes when the server ends, however it ends.
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_leave_with_the_server, daemon=True).start()
    _ask_everything()
