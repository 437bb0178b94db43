"""From tokens to a deck of one pack, or to a message that says why they are none."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from patience_ml._errors import DeckError, one_of
from patience_ml.decks.notation import ENCODINGS, Token
from patience_ml.decks.pack import NAMES, Pack


def _listed(items: Sequence[object], most: int = 8) -> str:
    words = [str(item) for item in items]
    if len(words) > most:
        words[most:] = [f"{len(words) - most} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


@dataclass(frozen=True)
class Reading:
    """What is to be read, and how."""

    pack: Pack
    encoding: str | None = None
    from_end: bool = False

    def __post_init__(self) -> None:
        if self.encoding is not None:
            one_of("encoding", self.encoding, ENCODINGS)

    @property
    def takes_numbers(self) -> bool:
        return self.encoding is not None or not self.pack.suited

    @cached_property
    def _sorted(self) -> list[int]:
        return list(self.pack.cards)

    def cards(self, tokens: Sequence[Token]) -> list[int]:
        """Return the cards of some tokens, which need not be a whole deck."""
        if self.encoding is not None:
            order = ENCODINGS[self.encoding]
            tokens = [
                Token(text, order[number] if text[0].isdigit() and number < 52 else None)
                if number is not None
                else Token(text, card)
                for text, card, number in tokens
            ]
        if self.pack.suited:
            cards = [token.card for token in tokens]
        else:
            cards = [number if card is None else card // 4 + 1 for _, card, number in tokens]
            suited = [token.card for token in tokens if token.card is not None]
            if len(self.pack) <= 52 and len(set(suited)) < len(suited):
                raise DeckError(_repeats(tokens, [token.card for token in tokens]))
        if None in cards:
            raise DeckError(self._unknown(tokens, cards.index(None)))
        return cards  # type: ignore[return-value]

    def deck(self, tokens: Sequence[Token]) -> list[int]:
        """Return a whole deck, first dealt card first."""
        cards = self.cards(tokens)
        if sorted(cards) != self._sorted:
            raise DeckError(self._mismatch(tokens, cards))
        return cards[::-1] if self.from_end else cards

    def _unknown(self, tokens: Sequence[Token], index: int) -> str:
        numbers = [token.number for token in tokens if token.number is not None]
        if self.encoding is None and 2 * len(numbers) > len(tokens) and self.pack.suited:
            if max(numbers) <= 13:
                return "these are bare ranks, a deck for no-deal: this game needs suits too, as in AS TD 7H"
            return _NAME_AN_ENCODING
        if tokens[index].number is not None and self.encoding is None:
            after = f" (it is followed by {tokens[index + 1].text[:20]!r})" if tokens[index + 1 :] else ""
            return f"card {index + 1}, {tokens[index].text!r}, has no suit{after}"
        text = tokens[index].text[:20]
        if not text:
            return "the deck is empty" if len(tokens) == 1 else f"card {index + 1} is empty"
        if text.upper().startswith(("JOKER", "JK")) or text in "\U0001f0bf\U0001f0cf\U0001f0df":
            return f"card {index + 1} is a joker ({text}), and these games use none"
        hint = f": {self.encoding} codes run from 0 to 51" if self.encoding and text.isdigit() else ""
        return f"card {index + 1}, {text!r}, is not a card{hint}"

    def _mismatch(self, tokens: Sequence[Token], cards: list[int]) -> str:
        pack, problems = self.pack, []
        strangers = [index for index, card in enumerate(cards) if card not in pack.cards]
        if not pack.suited and len(set(cards)) > 48 and max(cards) <= 52 and strangers:
            return _NAME_AN_ENCODING
        if len(cards) != len(pack):
            problems.append(f"{len(cards)} card{'s' * (len(cards) != 1)}, where a deck has {len(pack)}")
        if strangers:
            problems.append(f"card {strangers[0] + 1}, {tokens[strangers[0]].text!r}, is not in this pack")
        elif not pack.suited:
            wanted, given = Counter(pack.cards), Counter(cards)
            problems += [f"{rank} comes {given[rank]} times, not {wanted[rank]}" for rank in given - wanted][:3]
        elif len(set(cards)) < len(cards):
            problems.append(_repeats(tokens, cards))
        if missing := pack.missing_from(cards):
            problems.append(
                f"{_listed([pack.name(card) for card in missing])} {'are' if missing[1:] else 'is'} missing"
            )
        return "; ".join(problems)


_NAME_AN_ENCODING = (
    "the integers 0-51 have several encodings as cards, and any order is valid in each: "
    f"name yours with --encoding ({', '.join(ENCODINGS)})"
)


def _repeats(tokens: Sequence[Token], cards: Sequence[int | None]) -> str:
    counts, problems = Counter(card for card in cards if card is not None), []
    for card in [card for card, count in counts.items() if count > 1][:3]:
        places = [index for index, other in enumerate(cards) if other == card]
        spellings = list(dict.fromkeys(tokens[index].text for index in places))
        written = f", written {_listed(spellings)}" if len(spellings) > 1 else ""
        times = "twice" if len(places) == 2 else f"{len(places)} times"
        problems.append(f"{NAMES[card]} comes {times} (positions {_listed([index + 1 for index in places])}{written})")
    return "; ".join(problems)
