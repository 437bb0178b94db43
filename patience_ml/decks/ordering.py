"""Putting the rows of one deck in the order that their labels state."""

import re
from itertools import cycle, islice

from patience_ml._errors import DeckError
from patience_ml.decks.check import Reading
from patience_ml.decks.notation import parts_of
from patience_ml.decks.notes import DEAL_WORDS, PILE_WORDS, POSITION_WORDS, Row, note, pass_over
from patience_ml.decks.pack import PILES

PILES_AS_ROWS = "these rows are piles, and decks are read row by row: write one deal a row"

_NUMBER = re.compile(r"(?:(?<!\w)-)?[0-9]+(?:[.,][0-9]+)?(?:e[-+]?[0-9]+)?")
_DEAL = rf"^[\W_]*(?:{DEAL_WORDS})[\W_]*[0-9][^a-z]*(?:of [0-9]+)?$"
_POSITION = rf"^[\W_]*(?:{POSITION_WORDS}|cards?|no)?[\W_]*[0-9][^a-z]*(?:e[^a-z]+|st|nd|rd|th)?$"
_ONE_PILE = rf"^(?!(?:.*?(?:{PILE_WORDS})){{2}}).*(?:{PILE_WORDS})"  # A header names several.
_PILE = rf"{_ONE_PILE}[\W_]*(?:no|number)?[\W_]*(?:[0-9.]+|\b[a-d]|one|two|three|four)\W*$"
_INDEX = r"^index: [0-9]+$"
_TALON = r"\b(?:talon|stock)\W*(?:[0-9]+ cards\W*)?$"


def numbers_in(text: str) -> list[float]:
    return [float(number.replace(",", ".")) for number in _NUMBER.findall(text.lower())]


def _labels(rows: list[Row], kind: str) -> list[str]:
    """Return each row's label of one kind, or ""."""
    return [next((label for label in row.labels if re.search(kind, label.lower())), "") for row in rows]


def _check_piles(rows: list[Row], counts: list[int]) -> None:
    """Refuse labelled piles and talons, unless the rows run through them just as the cards are dealt."""
    piles = _labels(rows, _PILE)
    named = list(filter(None, piles))
    in_turn = list(islice(cycle(sorted(set(named), key=lambda pile: (numbers_in(pile), pile))), len(named)))
    if named and (piles[: len(named)] != in_turn or max(counts[: len(named)]) > 1):
        raise DeckError(PILES_AS_ROWS)
    talons = [index for index, label in enumerate(_labels(rows, _TALON)) if label]
    heads_the_deck = talons == [0] and counts[0] <= counts[1]
    if 0 < len(talons) < len(rows) and not heads_the_deck and sum(counts[: talons[0]]) != PILES:
        raise DeckError("this is a talon and its piles: list the first card of each pile, and then the talon")


def dealing_order(rows: list[Row], counts: list[int], reading: Reading) -> list[int]:
    """Return the indices of a deck's rows, by their deals, positions and piles. `counts` are of their cards."""
    order = list(range(len(rows)))
    parts = parts_of(rows[0].text) if len(rows) == 1 else {len(rows)}
    if reading.pack.suited and PILES in parts and sum(counts) > PILES**2 and not any(_labels(rows, _PILE)):
        reading.passed.setdefault("piles", f"a layout in four parts, which may be piles ({rows[0].place})")
    if len(rows) < 2 or not any(row.labels for row in rows):
        return order
    places = _labels(rows, _POSITION)
    indices = [label.removeprefix("index: ") for label in _labels(rows, _INDEX)]
    if all(indices) and indices == sorted(indices) and not any(places):  # Sorted as text, 10 comes before 2.
        places = indices
    stated = zip(_labels(rows, _DEAL), places, _labels(rows, _PILE), strict=True)
    positions = [numbers_in(f"{deal} {place} {pile}") if deal or place else [] for deal, place, pile in stated]
    if list(filter(None, positions)) != sorted(filter(None, positions)):
        if len(set(map(tuple, positions))) < len(rows) or len(set(map(len, positions))) > 1:
            raise DeckError("the positions are out of order, and some are repeated or missing: sort by position")
        if reading.from_end:
            raise DeckError("the positions are out of order, so --from-end has two meanings: sort by position")
        order.sort(key=positions.__getitem__)
        if rows[0].labels[0].isdecimal():  # Bare numbers may be counting something else, such as the cards left.
            note(reading, "sorted", f"{rows[0].place}: the rows were sorted by their numbers, the lowest dealt first.")
    _check_piles([rows[index] for index in order], [counts[index] for index in order])
    is_counted = all(indices) and sorted(indices, key=int) == [indices[index] for index in order]
    understood = "|".join([_DEAL, _POSITION, _PILE, *[_INDEX] * is_counted])
    for row in rows:
        for label in (label for label in row.labels if not re.search(understood, label.lower())):
            pass_over(reading, row.place, label, label.partition(": ")[0])
    return order
