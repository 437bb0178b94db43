"""Running the board, for this computer alone."""

import errno
import logging
import socket
import threading
import webbrowser
from typing import Any

import waitress

from patience_ml import _progress
from patience_ml._errors import SettingError
from patience_ml.board import warming
from patience_ml.board.app import MOST_UPLOADED, create_app

HOST = "127.0.0.1"
USUAL_PORT = 8052
_THREADS = 12
"""A page asks each question only once at a time, so its slow searches leave threads for the rest."""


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
    threading.Thread(target=warming.warm_up, daemon=True).start()
    if open_browser:  # In a thread, as a browser for terminals does not return.
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    server.run()
