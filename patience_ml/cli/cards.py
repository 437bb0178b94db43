"""Cards on a terminal: with suit symbols, and the red suits in red."""

import re

from rich.console import Console
from rich.text import Text

from patience_ml.cli.printing import wrapped
from patience_ml.decks.pack import RANKS, SUIT_SYMBOLS, SUITS

_CARD = re.compile(rf"\b([{RANKS}])([{SUITS}])\b")


def terminal() -> Console:
    return Console(highlight=False, soft_wrap=True)


def dressed(text: str, console: Console) -> Text:
    """Return text with its cards as people know them. Files and pipes keep the letters."""
    shown = Text(text)
    if console.is_terminal and console.encoding.startswith("utf"):
        shown = Text(_CARD.sub(lambda card: card[1] + SUIT_SYMBOLS[card[2]], text))
    for card in _CARD.finditer(text):
        if card[2] in "DH":
            shown.stylize("red", *card.span())
    return shown


def show(lines: str, label: str = "") -> None:
    """Print lines that hold cards, as they stand. A label may be a user's text, so it is left alone."""
    console = terminal()
    console.print(Text(label) + dressed(lines, console))


def tell(paragraph: str, indent: int = 0, hanging: int = 0) -> None:
    """Print a paragraph that holds cards."""
    show(wrapped(paragraph, indent, hanging))
