"""Running the board, for this computer alone."""

import logging
import threading
import webbrowser
from typing import Any

import waitress

from patience_ml import _waiting
from patience_ml._errors import SettingError
from patience_ml.board import warming
from patience_ml.board.app import MOST_BYTES, create_app

HOST = "127.0.0.1"
USUAL_PORT = 8052
_THREADS = 8
"""A page asks each question only once at a time, so its slow searches leave threads for the rest."""


def listen(port: int | None) -> Any:
    """Return a server that is bound to a port: the one given, or else the usual one or any other."""
    try:
        return waitress.create_server(
            create_app(),
            host=HOST,
            port=USUAL_PORT if port is None else port,
            threads=_THREADS,
            max_request_body_size=64 * MOST_BYTES,  # Below this, the application explains its own limit.
        )
    except OSError as error:
        if port is None:
            return listen(0)
        raise SettingError(f"cannot listen on port {port}: {error.strerror}. Give another with --port.") from None


def serve(port: int | None, open_browser: bool) -> None:
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    server = listen(port)
    address = f"http://{HOST}:{server.effective_port}/"
    _waiting.explained.set()
    print(f"The board is at {address} (Ctrl-C stops it).", flush=True)
    threading.Thread(target=warming.warm_up, daemon=True).start()
    if open_browser:  # In a thread, as a browser for terminals does not return.
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    server.run()
