"""The reasons of a model that follows the cards: its own account of what becomes of them."""

from collections.abc import Iterator

import numpy as np

from patience_ml._types import Array, Deck
from patience_ml.decks.check import listed
from patience_ml.decks.pack import PILES, Pack

_UNSURE = (0.1, 0.9)
_NEVER = 0.01
_SELDOM = 0.1


def _cards(count: int) -> str:
    return f"{count or 'no'} card{'' if count == 1 else 's'}"


def _by_amount(amounts: Array) -> Iterator[tuple[int, str]]:
    """Yield each amount above 0, the greatest first, with the deals that have it."""
    for amount in np.unique(amounts[amounts > 0])[::-1].tolist():
        deals = [str(deal + 1) for deal in np.flatnonzero(amounts == amount)]
        yield amount, f"deal{'s' * (len(deals) > 1)} {listed(deals, most=len(deals))}"


def _of_piles(pack: Pack, deck: Deck, chances: Array, walk: Array | None) -> Iterator[str]:
    names = np.array(pack.text(deck).split())
    is_ace = np.char.startswith(names, "A")
    stays = (chances >= 0.5) & ~is_ace
    which = f": {', '.join(names[stays])}" if stays.any() else ""
    yield f"It expects {_cards(stays.sum())} to stay besides the Aces{which}."
    if walk is not None:
        steps = np.diff(walk, prepend=-pack.suits)
        for opening, amounts in ((f"From {-pack.suits} at the start, the score climbs", steps), ("It falls", -steps)):
            if changes := [f"by {amount} in {deals}" for amount, deals in _by_amount(amounts)]:
                yield f"{opening} {'; '.join(changes)}."
    elif stays.any():
        staying = np.bincount(np.flatnonzero(stays) // PILES)
        changes = [f"{amount} in {'each of ' * (' and ' in deals)}{deals}" for amount, deals in _by_amount(staying)]
        yield f"Each adds 1 to the final score, and they are dealt: {'; '.join(changes)}."
    is_unsure = (_UNSURE[0] < chances) & (chances < _UNSURE[1])
    if doubts := [f"{name} ({chance:.0%})" for name, chance in zip(names[is_unsure], chances[is_unsure], strict=True)]:
        yield f"It is unsure whether these stay: {', '.join(doubts)}."


def _of_circle(chances: Array) -> Iterator[str]:
    yield f"It expects {_cards((chances >= 0.5).sum())} to be reached often: each in half of the games or more."
    bands = {
        f"seldom reached, in {_NEVER:.0%} to {_SELDOM:.0%} of games": (chances >= _NEVER) & (chances < _SELDOM),
        f"never reached, or in under {_NEVER:.0%} of games": chances < _NEVER,
    }
    for how_often, is_so in bands.items():
        if positions := [str(position) for position in np.flatnonzero(is_so)]:
            where = f"position{'s' * (len(positions) > 1)} {listed(positions, most=len(positions))}"
            yield f"It expects {_cards(len(positions))} to be {how_often}: at {where}."


def account(pack: Pack, deck: Deck, chances: Array, walk: Array | None) -> list[str]:
    """Tell a deck's game from a model's chance for each card, and its score after each deal if it has those."""
    return list(_of_piles(pack, deck, chances, walk) if pack.suited else _of_circle(chances))
