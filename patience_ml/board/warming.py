"""Getting the kernels compiled while the board is already in use.

Compiling holds Python's lock for seconds at a time. So another process does it, into numba's cache,
and meanwhile the server interprets what it can.
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress

from patience_ml._errors import PatienceError
from patience_ml._kernels import large_job
from patience_ml.board import deck_answers
from patience_ml.board.app import ANSWERS
from patience_ml.board.asking import Ask, plain_game
from patience_ml.games.catalogue import GAMES

_DEAL = "2"
"""It is winnable, so its truth has a grade, and it is quick to solve."""


def _questions() -> Iterator[tuple[str, Ask]]:
    yield "shuffle", Ask({})
    deck = deck_answers.deal(Ask({"number": _DEAL}))["deck"]
    for name in GAMES:
        fields = {"game": name, "deck": deck}
        for question in ("forecasts", "bests", "truth", "predictions"):
            yield question, Ask(fields)
        for policy in plain_game(name).players:
            yield "line", Ask({**fields, "policy": policy})
    yield "clusters", Ask({"game": next(iter(GAMES)), "on": "walk"})


def _ask_everything(aloud: bool) -> None:
    large_job.set()
    for question, ask in _questions():
        if aloud:  # Once the server has ended, however it ended, this fails on the closed pipe and ends us too.
            print(question, flush=True)
        with suppress(PatienceError):  # The page will say what is wrong with a model, or which part a game lacks.
            ANSWERS[question](ask)


def warm_up() -> None:
    quiet = subprocess.DEVNULL
    subprocess.run([sys.executable, "-m", __name__], stdin=quiet, stdout=subprocess.PIPE, stderr=quiet, check=False)
    _ask_everything(aloud=False)


if __name__ == "__main__":
    _ask_everything(aloud=True)
