"""Telling a user, once, why nothing is happening yet."""

import logging
import threading

explained = threading.Event()
"""Set once a note or a display of progress has accounted for the wait."""
_given: set[str] = set()


def announce(reason: str) -> None:
    explained.set()
    if reason not in _given:
        _given.add(reason)
        logging.getLogger("patience_ml").info(reason)
