"""From rows of cards to decks: where each deck starts and ends."""

from array import array
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby, pairwise

from patience_ml._errors import DeckError
from patience_ml.decks.check import Reading
from patience_ml.decks.holding import Packed
from patience_ml.decks.notation import Token, cards_in, plain_name, tokenise
from patience_ml.decks.ordering import ID_NAMES, Entry, Item, Part, Row, in_dealing_order
from patience_ml.decks.pack import PILES

Cards = Sequence[int]
"""Some of a block's cards, by their indices."""


class _Block:
    """Rows that nothing has yet parted into decks. They may be a whole file, so they are kept small."""

    def __init__(self) -> None:
        self.spellings: dict[Token, int] = {}
        self.spelt = array("I")  # For each card, the number of its spelling.
        self.rows = Packed()
        self.row_starts = array("I")
        self.paragraph_starts = array("I")
        self._tokens: list[Token] = []

    def __len__(self) -> int:
        return len(self.spelt)

    def add(self, row: Row, tokens: Sequence[Token], starts_paragraph: bool) -> None:
        if starts_paragraph or not self.spelt:
            self.paragraph_starts.append(len(self.spelt))
        self.row_starts.append(len(self.spelt))
        self.rows.append((row.place, row.id, row.marks, row.unclear_header))
        for token in tokens:
            if token not in self.spellings:
                self.spellings[token] = len(self._tokens)
                self._tokens.append(token)
            self.spelt.append(self.spellings[token])

    def tokens(self, cards: Cards) -> list[Token]:
        return [self._tokens[self.spelt[card]] for card in cards]

    def row_number(self, card: int) -> int:
        return bisect(self.row_starts, card) - 1

    def row(self, number: int) -> Row:
        place, *rest = self.rows[number]
        return Row(place, "", *rest)

    def parts(self, cards: Cards) -> list[Part]:
        return [Part(self.row(number), self.tokens(list(some))) for number, some in groupby(cards, self.row_number)]

    def spans(self, starts: Iterable[int]) -> Iterator[range]:
        return (range(*ends) for ends in pairwise(chain(starts, [len(self)])))

    def is_deck(self, cards: Cards, reading: Reading) -> bool:
        return len(cards) == len(reading.pack) and bool(reading.deck(self.tokens(cards)))

    def places(self, cards: Cards, between: str) -> str:
        """Name where some cards are, and their source only once."""
        first, *others = dict.fromkeys(self.row(self.row_number(card)).place for card in cards)
        return between.join([first, *(other.split(", ")[-1] for other in others)])


def _deck(block: _Block, cards: Cards, name: str | None, reading: Reading, near: Cards = ()) -> Entry | DeckError:
    """Make a deck of some cards, or say why they are none. A card that is `near` or beside them is not missing."""
    parts = block.parts(cards)
    name = name if parts[1:] else parts[0].row.id
    named = f" (id {name[:40]!r})" if name else ""
    span = block.places([cards[0], cards[-1]], " to ") + named
    if block.is_deck(cards, reading):
        try:
            return Entry(reading.deck(in_dealing_order(span, parts, reading)), name)
        except DeckError as error:
            return error
    marks = dict.fromkeys(mark for part in parts for mark in part.row.marks.values() if mark != name)
    beside = list(filter(cards_in, marks)) if len(cards) < len(reading.pack) else []
    aside = [*tokenise(" ".join(beside)), *block.tokens(near)]
    lines = []
    for mistake in reading.mistakes(block.tokens(cards), aside=aside):
        place = block.places([cards[index] for index in mistake.at], " and ") + named if mistake.at else span
        lines.append(f"{place}: {mistake.text}")
    headings = {part.row.marks.get("heading") for part in parts if len(cards) == len(reading.pack) - 1}
    lines += [f"{span}: {mark[:40]!r} stands beside the deck, not in it" for mark in [*beside, *headings][:3] if mark]
    return DeckError("\n".join(lines))


def _cut(block: _Block, cards: Cards, name: str | None, reading: Reading) -> Iterator[Entry | DeckError]:
    """Cut cards that nothing parts into decks. After a bad deck, nothing says where the next one starts."""
    size = len(reading.pack)
    count_is_out = len(cards) % size
    is_one_row = block.row_number(cards[0]) == block.row_number(cards[-1])
    if count_is_out and (4 * len(cards) <= 5 * size or is_one_row):
        yield _deck(block, cards, name, reading)
        return
    for start in range(0, len(cards), size):
        end = start + size
        entry = _deck(block, cards[start:end], name, reading, near=cards[end : end + PILES])
        if isinstance(entry, DeckError):
            lost = cards if count_is_out else cards[start:]
            if len(lost) > size:
                span = block.places([lost[0], lost[-1]], " to ")
                entry = type(entry)(f"{entry}\n{span}: no deck here has sure ends: put a blank line between decks")
            yield entry
            return
        if not count_is_out:  # If it is, even a deck that looks whole may have been filled from the next.
            yield entry


def _by_column(block: _Block, name: str, reading: Reading) -> Mapping[str, Cards]:
    """Return the cards of each value in a column, or nothing if there are far more values than decks."""
    most = 1000 + 2 * len(block) // len(reading.pack)
    found: dict[str, array[int]] = defaultdict(lambda: array("I"))
    value = ""
    for (_, _, marks, _), cards in zip(block.rows, block.spans(block.row_starts), strict=True):
        value = marks.get(name, value)  # An id may stand only on its deck's first row.
        found[value].extend(cards)
        if len(found) > most:
            return {}
    return found


def _decks(block: _Block, reading: Reading) -> Iterator[Entry | DeckError]:
    """Part some cards at sure boundaries: by any column that tells decks apart, by columns, or by paragraphs."""
    size = len(reading.pack)
    everything = range(len(block))
    is_id = {name: plain_name(name) in (*ID_NAMES, "deck") for name in block.row(0).marks if name != "heading"}
    for name in sorted(is_id, key=is_id.__getitem__, reverse=True):
        by_id = _by_column(block, name, reading)
        if (is_id[name] or len(by_id) > 1) and any(block.is_deck(cards, reading) for cards in by_id.values()):
            for value, cards in by_id.items():
                yield from _cut(block, cards, value.rstrip(":"), reading)
            return
    width = len(block) // size
    is_a_grid = len(block.row_starts) == size and set(map(len, block.spans(block.row_starts))) == {width}
    if is_a_grid and not block.is_deck(everything[:size], reading):
        columns = [everything[column::width] for column in range(width)]
        if any(block.is_deck(cards, reading) for cards in columns):
            yield from (_deck(block, cards, None, reading) for cards in columns)
            return
    has_long_paragraphs = all(reading.is_long(len(cards)) for cards in block.spans(block.paragraph_starts))
    for cards in block.spans(block.paragraph_starts if has_long_paragraphs else [0]):
        yield from _cut(block, cards, None, reading)


def group(items: Iterable[Item], reading: Reading) -> Iterator[Entry | DeckError]:
    """Yield each deck, or the error in its stead, so that a caller may go on past it."""
    size = len(reading.pack)
    block = _Block()
    heading: Mapping[str, str] = {}
    starts_paragraph = True
    for item in items:
        if isinstance(item, Row) and len(item.text) >= size and not item.unclear_header:
            cards = reading.plain_deck(item.text) or reading.deck(tokenise(item.text))
            item = Entry(cards, item.id) if cards else item
        if not isinstance(item, Row):
            if block:
                yield from _decks(block, reading)
                block = _Block()
            yield item
            heading = {}
            starts_paragraph = True
        elif tokens := tokenise(item.text):
            is_long = reading.is_long(len(tokens))  # A long row is a paragraph by itself.
            if is_long and len(block) == len(tokens) * size:  # The rows that wait may be a deck a column.
                yield from _decks(block, reading)
                block = _Block()
            block.add(item.beside(heading), tokens, starts_paragraph or is_long)
            starts_paragraph = is_long
        else:
            heading = item.marks or (heading if starts_paragraph else {})
            starts_paragraph = True
    if block:
        yield from _decks(block, reading)
