"""From tokens to a deck of one pack, or to every mistake that keeps them from being one."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise, repeat
from typing import Any, NamedTuple

from patience_ml._errors import DeckError, SettingError, one_of
from patience_ml.decks.notation import ENCODINGS, NO_VALUE, Token, plain_cards, tokenise
from patience_ml.decks.pack import MAX_CARDS, NAMES, Pack

_MOST_MISTAKES = 20
_PLAIN_RANKS = {str(rank): rank for rank in range(MAX_CARDS + 1)}
_JOKER = re.compile("joker|jk|[\U0001f0bf\U0001f0cf\U0001f0df]", re.IGNORECASE)


class Mistake(NamedTuple):
    text: str
    at: Sequence[int] = ()  # The indices of the tokens at fault. None are, if it is the deck as a whole.


def listed(items: Sequence[object], most: int = 8) -> str:
    words = [str(item) for item in items[:most]]
    if len(items) > most:
        words.append(f"{len(items) - most} more")
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


@dataclass(frozen=True)
class Reading:
    """What is to be read, and how."""

    pack: Pack
    encoding: str | None = None
    from_end: bool = False
    from_start: bool = False
    on_game: Callable[..., None] = lambda place, game, variation="": None
    """Is told of each record that has a `game`."""

    def __post_init__(self) -> None:
        if self.encoding is not None:
            one_of("encoding", self.encoding, ENCODINGS)
        if self.from_start and self.from_end:
            raise SettingError("give --from-start or --from-end, not both")

    @property
    def has_order(self) -> bool:
        return self.from_start or self.from_end

    def is_long(self, count: int) -> bool:
        """Tell whether so many cards are most of a deck."""
        return 4 * count > 3 * len(self.pack.cards)

    @property
    def takes_numbers(self) -> bool:
        return self.encoding is not None or not self.pack.suited

    def plain_deck(self, text: str) -> bytearray | None:
        """Return the deck if the text is one just as this package writes it. This is the quick way."""
        if len(text) < len(self.pack.cards):
            return None
        pack = self.pack.array.tobytes()
        if self.pack.suited:
            cards = plain_cards(text)
            is_deck = len(cards) == len(pack) and not pack.translate(None, cards)
        else:
            cards = bytes(map(_PLAIN_RANKS.get, text.split(), repeat(255)))
            is_deck = bytes(sorted(cards)) == pack
        return bytearray(cards[::-1] if self.from_end else cards) if is_deck and not self.encoding else None

    def cards(self, tokens: Sequence[Token]) -> list[int]:
        """Return the cards among some tokens."""
        return [card for card in map(self._card, tokens) if card is not None]

    def deck(self, tokens: Sequence[Token]) -> bytearray:
        """Return the deck that some tokens make, with the first dealt card first. It is empty if they make none."""
        cards = self.cards(tokens) if len(tokens) == len(self.pack) else []
        if self.pack.cards != tuple(sorted(cards)) or (not self.pack.suited and self._repeats(tokens)):
            return bytearray()
        return bytearray(cards[::-1] if self.from_end else cards)

    def holds_half(self, tokens: Iterable[Token]) -> bool:
        """Tell whether some tokens list half a deck or more. A card that stands alone among words is in no list."""
        kept = (token for token in tokens if token.text != "#" and (self.takes_numbers or token.number is None))
        pairs = pairwise(map(self._card, kept))
        found = Counter(card for before, card in pairs if before is not None and card is not None)
        of_pack = sum(found[card] for card in set(self.pack.cards))
        are_scores = self.takes_numbers and 4 * of_pack < 3 * found.total()
        return 2 * ((found & Counter(self.pack.cards)).total() + 1) >= max(len(self.pack), 4) and not are_scores

    def mistakes(self, tokens: Sequence[Token], whole: bool = True, aside: Sequence[Token] = ()) -> list[Mistake]:
        """Return what keeps some tokens from being a whole deck, or cards. A card that lies `aside` is not missing."""
        if any(token.text == NO_VALUE for token in tokens):
            return [Mistake("a formula has no stored value: open the workbook in a spreadsheet, and save it again")]
        numbers = {token.number for token in tokens if token.number is not None}
        if numbers == set(range(1, 53)) and not numbers <= set(self.pack.cards):
            return [Mistake("these run from 1 to 52, but an --encoding's codes run from 0 to 51: take 1 from each")]
        if self.encoding is None and 2 * sum(token.number is not None for token in tokens) > len(tokens):
            if numbers <= ENCODINGS["treys"].keys():
                return [Mistake("these are the packed integers of treys: read them with --encoding treys")]
            if self.pack.suited and max(numbers) <= 13:
                return [Mistake("these are bare ranks, a deck for no-deal: this game needs suits too, as in AS TD 7H")]
            if self.pack.suited or (len(numbers) > 48 and max(numbers) <= 52 and numbers - set(self.pack.cards)):
                advice = f"any order is valid in each: name yours with --encoding ({', '.join(ENCODINGS)})"
                return [Mistake(f"the integers 0-51 have several encodings as cards, and {advice}")]
        found = self._each_mistake(tokens, whole, aside)
        first = list(islice(found, _MOST_MISTAKES))
        return [*first, Mistake(f"there are more mistakes than these {_MOST_MISTAKES}")] if any(found) else first

    def _suited_card(self, token: Token) -> int | None:
        if self.encoding and token.number is not None and token.text[0].isdigit():
            return ENCODINGS[self.encoding].get(token.number)
        return token.card

    def _card(self, token: Token) -> int | None:
        if (card := self._suited_card(token) if self.encoding else token.card) is not None:
            return card if self.pack.suited else card // 4 + 1
        return None if self.encoding or self.pack.suited else token.number

    def _repeats(self, tokens: Sequence[Token]) -> dict[int, list[int]]:
        """Return the indices of each suited card that comes more than once. In a large pack, cards must."""
        indices = defaultdict(list)
        for index, card in enumerate(map(self._suited_card, tokens)):
            if card is not None and len(self.pack.cards) <= 52:
                indices[card].append(index)
        return {card: at for card, at in indices.items() if len(at) > 1}

    def _each_mistake(self, tokens: Sequence[Token], whole: bool, aside: Sequence[Token]) -> Iterator[Mistake]:
        cards = [self._card(token) for token in tokens]
        known = [card for card in cards if card is not None]
        near = self.cards([token for token in aside if token.card is not None])
        missing = self.pack.missing_from(known + near) if whole and self.is_long(len(tokens)) else []
        if whole and len(cards) != len(self.pack):
            yield Mistake(f"{len(cards)} card{'s' * (len(cards) != 1)}, where a deck has {len(self.pack)}")
        for index, card in enumerate(cards):
            if card not in self.pack.cards:
                yield Mistake(f"card {index + 1}{self._fault(tokens[index], missing)}", [index])
        repeats = self._repeats(tokens)
        for card, at in repeats.items():
            times = "twice" if len(at) == 2 else f"{len(at)} times"
            spellings = list(dict.fromkeys(tokens[index].text for index in at))
            written = f", written {listed(spellings)}" if len(spellings) > 1 else ""
            yield Mistake(f"{NAMES[card]} comes {times} (positions {listed([i + 1 for i in at])}{written})", at)
        wanted = Counter(self.pack.cards)
        for rank in Counter(known) - wanted:
            if whole and not repeats and rank in wanted:
                at = [index for index, card in enumerate(cards) if card == rank]
                positions = listed([index + 1 for index in at])
                yield Mistake(f"{rank} comes {len(at)} times, not {wanted[rank]} (positions {positions})", at)
        if missing:
            names = [self.pack.name(card) for card in missing]
            yield Mistake(f"{listed(names)} {'are' if names[1:] else 'is'} missing")

    def _fault(self, token: Token, missing: list[int]) -> str:
        """Say what is wrong with a token, and which card may have been meant."""
        text = token.text[:20]
        if _JOKER.match(text):
            return f" is a joker ({text}), and these games use none"
        if self.encoding and text.isdigit():
            limits = "" if self.encoding == "treys" else f": {self.encoding} codes run from 0 to 51"
            return f", {text!r}, is not a card of this pack{limits}"
        unknown = "is not a card" if token.number is None else "has no suit"
        fault = unknown if self._card(token) is None else "is not in this pack"
        # Letters typed for the digits of 10 say which card was meant. Otherwise it is a missing one that looks alike.
        mended = "".join(re.sub("[1IL][0O]", "10", text.upper()).split())
        meant = {card for card in map(self._card, tokenise(mended)) if card in self.pack.cards}
        if len(meant) != 1 or (missing and not meant <= set(missing)):
            letters = set(mended.replace("10", "T"))
            meant = {card for card in missing if letters & set(self.pack.name(card))} or set(missing)
        guesses = " or ".join(self.pack.name(card) for card in sorted(meant))
        return f", {text!r}, {fault}" + (f": did you mean {guesses}?" if 1 <= len(meant) <= 3 else "")


def read_cards(pack: Pack, where: str, cards: Any) -> list[int]:
    if not isinstance(cards, Iterable):
        raise DeckError(f"{where}: cards are text or a list, not {type(cards).__name__}")
    tokens = tokenise(cards if isinstance(cards, str) else " ".join(map(str, cards)))
    if mistakes := Reading(pack).mistakes(tokens, whole=False):
        raise DeckError(f"{where}: " + "\n".join(mistake.text for mistake in mistakes))
    return Reading(pack).cards(tokens)


def read_piles(pack: Pack, piles: Any) -> list[list[int]]:
    """Read a table as people write it: piles from the bottom up, as in "AS 7H / 9C / - / KD"."""
    if not isinstance(piles, Iterable):
        raise DeckError(f"piles are text or a list, not {type(piles).__name__}")
    parts = re.split(r"[/|;\n]", piles.strip()) if isinstance(piles, str) else piles
    return [read_cards(pack, f"pile {number}", part) for number, part in enumerate(parts, 1)]
