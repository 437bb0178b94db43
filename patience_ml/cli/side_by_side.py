"""A process for each game of the main job, since numba compiles on only one thread of a process."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from functools import partial
from multiprocessing.connection import wait
from typing import Any

from patience_ml import _progress
from patience_ml._errors import PatienceError
from patience_ml._workers import threads_for
from patience_ml.cli.printing import Record

Results = tuple[list[Record], list[Record]]
"""A verb's records, and those further ones that only people are shown."""


def _leave_with_parent() -> None:
    """However the parent ended. Stored things survive any stop."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work(pipe: Any, job: Callable[..., Results], options: dict[str, Any]) -> None:
    """Do a job, and send its notes, its progress and at last its outcome to the parent."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    sending = threading.Lock()

    def send(*message: object) -> None:
        with sending:
            pipe.send(message)

    class Notes(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            send("note", record.getMessage())

    log = logging.getLogger("patience_ml")
    log.addHandler(Notes())
    log.setLevel(logging.INFO)
    try:
        send("outcome", job(progress=partial(send, "progress"), **options))
    except (PatienceError, OSError, ImportError) as error:
        send("outcome", error)


def _listen(pipes: dict[Any, str]) -> Results:
    """Show what the processes send, and gather their results in order. An error waits for the games before its own."""
    from patience_ml._progress import shown

    outcomes: dict[Any, Results | Exception] = {}
    results: Results = [], []
    with shown(True) as update:
        for awaited in pipes:
            while awaited not in outcomes:
                # On Windows, Ctrl-C cannot interrupt a wait that has no timeout.
                for pipe in wait([pipe for pipe in pipes if pipe not in outcomes], timeout=0.2):
                    kind, *details = _next_message(pipe, pipes[pipe])
                    if kind == "outcome":
                        outcomes[pipe] = details[0]
                    else:
                        (update if kind == "progress" else _progress.announce)(*details)
            outcome = outcomes[awaited]
            if isinstance(outcome, Exception):
                raise outcome
            for gathered, more in zip(results, outcome, strict=True):
                gathered += more
    return results


def _next_message(pipe: Any, game: str) -> tuple[Any, ...]:
    try:
        return tuple(pipe.recv())
    except (EOFError, OSError):
        return "outcome", PatienceError(f"the process for {game} ended early. If memory ran out, try --jobs 1")


def for_each_game(job: Callable[..., Results], options: dict[str, Any], apart: bool) -> Results:
    """Do a job for the games that `options` names: side by side, if they may be done `apart` and there are cores."""
    from patience_ml.games.catalogue import games_of

    pack = {name: options[name] for name in ("ranks", "suits", "pack")}
    games = list(dict.fromkeys(game.name for game in games_of(options["game"], **pack)))
    if not apart or not 1 < len(games) <= threads_for(options["jobs"]):
        return job(progress=True, **options)
    # Unless --jobs sets a limit, each process may use every core, so that the last to end has them all.
    jobs = options["jobs"] and options["jobs"] // len(games)
    context = multiprocessing.get_context("spawn")
    pipes = {}
    processes = []
    try:
        for game in games:
            receiving, sending = context.Pipe(duplex=False)
            processes.append(context.Process(target=_work, args=(sending, job, options | {"game": game, "jobs": jobs})))
            processes[-1].start()
            sending.close()  # So that the pipe ends when the process does.
            pipes[receiving] = game
        return _listen(pipes)
    finally:
        for process in processes:
            process.terminate()
            process.join()
