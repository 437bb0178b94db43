"""A table as people write it: piles from the bottom up, with / between them, as in "AS 7H / 9C / - / KD"."""

import re
from collections.abc import Iterable
from typing import Any

from patience_ml._errors import DeckError
from patience_ml.decks.check import Reading
from patience_ml.decks.notation import tokenise
from patience_ml.decks.pack import NAMES, Pack


def read_cards(pack: Pack, where: str, cards: Any) -> list[int]:
    if not isinstance(cards, Iterable):
        raise DeckError(f"{where}: cards are text or a list, not {type(cards).__name__}")
    text = cards if isinstance(cards, str) else " ".join(map(str, cards))
    try:
        read = Reading(pack).cards(tokenise(text))
    except DeckError as error:
        raise DeckError(f"{where}: {error}") from None
    for card in read:
        if card not in pack.cards:
            raise DeckError(f"{where}: {NAMES[card]} is not in this pack")
    return read


def read_piles(pack: Pack, piles: Any) -> list[list[int]]:
    if not isinstance(piles, Iterable):
        raise DeckError(f"piles are text or a list, not {type(piles).__name__}")
    parts = re.split(r"[/|;\n]", piles.strip()) if isinstance(piles, str) else piles
    return [read_cards(pack, f"pile {number}", part) for number, part in enumerate(parts, 1)]
