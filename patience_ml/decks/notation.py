"""The ways in which people write cards."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from functools import lru_cache
from itertools import groupby, islice
from typing import NamedTuple

from patience_ml._errors import DeckError
from patience_ml.decks.pack import MAX_CARDS, NAMES, RANKS, SUITS


class Token(NamedTuple):
    """One thing written where a card should be. With neither a card nor a number, it is unknown."""

    text: str
    card: int | None = None
    number: int | None = None  # A bare rank, or an integer code.

    @property
    def rank(self) -> int | None:
        return self.number if self.card is None else self.card // 4 + 1


def _order(ranks: str, suits: str, *, by_suit: bool) -> dict[int, int]:
    names = [r + s for s in suits for r in ranks] if by_suit else [r + s for r in ranks for s in suits]
    return dict(enumerate(map(NAMES.index, names)))


# treys packs a card into one integer: a bit for its rank, a bit for its suit, its rank, and its rank's prime.
_TREYS = {
    1 << (16 + rank) | 0x8000 >> suit | rank << 8 | prime: 4 * ((rank + 1) % 13) + suit
    for rank, prime in enumerate((2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41))
    for suit in range(4)
}
ENCODINGS = {
    "microsoft": _order(RANKS, "CDHS", by_suit=False),
    "kpatience": _order(RANKS, "CDHS", by_suit=False),
    "pysol": _order(RANKS, "CSHD", by_suit=True),
    "rlcard": _order(RANKS, "SHDC", by_suit=True),
    "phevaluator": _order(RANKS[1:] + "A", "CDHS", by_suit=False),
    "treys": _TREYS,
}
"""For each program, the card that each integer stands for."""

NO_VALUE = "#FORMULA!"
"""What stands for a workbook's formula that has no stored value."""
SHEET_ERROR = "#(?:N/A|[A-Z/0]+[!?])"

_WORDS = ["ACE", "TWO", "THREE", "FOUR", "FIVE", "SIX", "SEVEN", "EIGHT", "NINE", "TEN", "JACK", "QUEEN", "KING"]
_BARE_RANKS = {name: rank for names in (RANKS, _WORDS) for rank, name in enumerate(names, 1)}
_BARE_RANKS |= {"DEUCE": 2, "KNAVE": 11}
_RANKS = _BARE_RANKS | {f"{rank:0{width}}": rank for rank in range(1, 14) for width in (1, 2)} | {"0": 10, "14": 1}
_SUIT_NAMES = ("C ♣ ♧ CLUB CLUBS", "D ♦ ♢ DIAMOND DIAMONDS", "H ♥ ♡ ❤ HEART HEARTS", "S ♠ ♤ SPADE SPADES")
_SUITS = {name: suit for suit, names in enumerate(_SUIT_NAMES) for name in names.split()}
_CARDS = {
    spelling: 4 * (rank - 1) + suit
    for rank_name, rank in _RANKS.items()
    for suit_name, suit in _SUITS.items()
    for spelling in (rank_name + suit_name, suit_name + rank_name, f"{rank_name}OF{suit_name}")
    # A rank's word and a suit's letter would read "Aces" and "Kings" as spades.
    if len(rank_name) <= 2 or len(suit_name) > 1 or not suit_name.isascii()
}
# Unicode's card block runs spades, hearts, diamonds, clubs, with a Knight between Jack and Queen.
_CARDS |= {chr(0x1F0A1 + 16 * (3 - card % 4) + card // 4 + (card // 4 > 10)): card for card in range(52)}

LONGEST = 1 << 20
_SUIT_SIGNS = "".join(name for name in _SUITS if len(name) == 1)
_RANK_SIGN = "(?:10|[0-9TJQKA])"
_RUNS = list(map(re.compile, [f"{_RANK_SIGN}[{_SUIT_SIGNS}]", f"[{_SUIT_SIGNS}]{_RANK_SIGN}", "[🂠-🃿]"]))
_INVISIBLE = dict.fromkeys(map(ord, "\ufe0e\ufe0f\ufeff\u200b\u200c\u200d\u200e\u200f\u2060"))
_SEPARATORS = re.compile(
    r"""[\s,;|/_\[\](){}"'`\u2018\u2019\u201c\u201d\u2022]+|(?<=\S)[-\u2013]|[-\u2013](?!\d)|\.(?!\d)"""
)
_NUMBER = re.compile(r"[0-9]{1,9}(?:\.[0-9]+(?:E\+0[0-2])?)?")
_NEAR_MISS = re.compile(rf"JOKERS?|JKR?|(10|[0-9TJQKA])(\D|\1[CDHS]|([CDHS])\3)|[^0-9][{_SUIT_SIGNS}]|[🂠-🃿]+|.+ .+")
_WORD = re.compile(r"(?<![^\W_])[^\W\d_]{3,}(?![^\W_])")
_PLAIN = {name: Token(name, card) for card, name in enumerate(NAMES)}
_PLAIN |= {str(number): Token(str(number), number=number) for number in range(MAX_CARDS + 1)}
# What a letter adds to a card. Any other adds too much for a card, and too little to carry into the next byte.
_RANK_BYTES = bytes(4 * RANKS.index(chr(byte)) if chr(byte) in RANKS else 100 for byte in range(256))
_SUIT_BYTES = bytes(SUITS.index(chr(byte)) if chr(byte) in SUITS else 100 for byte in range(256))


def plain_cards(text: str) -> bytes:
    """Read "JD 2D 9H" without a loop over its cards. Other text gives no bytes, or some that are not cards."""
    letters = text.strip().encode(errors="replace")
    if len(letters) % 3 != 2 or letters[2::3].strip(letters[2:3]) or letters[2:3] not in b" ,\t":
        return b""
    ranks = letters[0::3].translate(_RANK_BYTES)
    suits = letters[1::3].translate(_SUIT_BYTES)
    return (int.from_bytes(ranks) + int.from_bytes(suits)).to_bytes(len(ranks))


@lru_cache(1024)
def _read_word(word: str) -> list[Token]:
    upper = word.upper()
    if upper in _CARDS or upper == "OF":
        return [Token(word, _CARDS[upper])] if upper in _CARDS else []
    if _NUMBER.fullmatch(upper) and float(upper).is_integer():  # Spreadsheets and NumPy write 5.0 and 5.0e+00.
        return [Token(word, number=int(float(upper)))]
    for pattern in _RUNS:
        run = pattern.findall(upper)
        if len(run) > 2 or (run and "".join(run) == upper):
            # What lies between the cards of a run is kept, so that a typo is named in its place.
            pieces = filter(None, re.split(f"({pattern.pattern})", upper))
            if 4 * len("".join(run)) >= 3 * len(upper) and not upper[1:].startswith(run[0]):
                return [Token(piece, _CARDS.get(piece)) for piece in pieces]
    return [Token(word, number=_BARE_RANKS.get(upper))]


@lru_cache(4096)
def _read_words(*words: str) -> Token | None:
    """Read a rank and a suit, and any "of". A mistyped card stays one token, so that it spoils no other."""
    first, *between, last = (word.upper() for word in words)
    rank, suit = (last, first) if first in _SUITS or (last in _RANKS and not between) else (first, last)
    parts = [(rank, _RANKS), (suit, _SUITS), *((word, {"OF": 0}) for word in between)]
    wrong = [(word, names) for word, names in parts if word not in names]
    if not wrong:
        return Token(" ".join(words), 4 * (_RANKS[rank] - 1) + _SUITS[suit])
    word, names = wrong[0]
    is_typo = len(wrong) == 1 and word.isalpha() and not any(word in known for known in (_RANKS, _SUITS, _CARDS))
    if between:  # "King fo Clubs" is a card, and "Queen Street club" is not.
        is_near = is_typo and len(between[0]) <= 3
    else:
        is_near = is_typo and len(word) > 2 and bool(get_close_matches(word, names, cutoff=0.7))
    return Token(" ".join(words)) if is_near else None


def tokenise(text: str) -> list[Token]:
    """Split text into cards, in any of the notations."""
    return _short_tokens(text) if len(text) < 2000 else _tokens(text)


def _tokens(text: str) -> list[Token]:
    if len(text) > LONGEST:
        raise DeckError(f"the text that starts {text[:20]!r} is longer than {LONGEST:,} characters")
    try:
        return [_PLAIN[word] for word in text.split()]
    except KeyError:
        text = unicodedata.normalize("NFKC", text).translate(_INVISIBLE)
    words = [word for word in _SEPARATORS.split(text) if word]
    tokens = []
    index = 0
    while index < len(words):
        some = words[index : index + 3]
        token = some[1:] and some[0].upper() not in _CARDS and (_read_words(*some[:2]) or _read_words(*some))
        tokens += [token] if token else _read_word(some[0])
        index += len(token.text.split()) if token else 1
    return tokens


_short_tokens = lru_cache(256)(_tokens)


def is_worded(text: str) -> bool:
    return bool(_WORD.search(text))


def is_suit(text: str) -> bool:
    return text.strip().rstrip("\ufe0f").upper() in _SUITS


def names_cards(cells: Sequence[str]) -> bool:
    """Tell a column that names ranks or cards, as "Jack" and "JD" do, from one of mere numbers, such as points."""
    tokens = [some[0] for some in map(tokenise, cells) if len(some) == 1]
    known = [token for token in tokens if token.card is not None or token.number is not None]
    names = {token.text for token in known if not token.text[0].isdigit() or token.card is not None}
    return 4 * len(known) > 3 * len(cells) and len(names) >= min(3, len(cells))


def is_sorted(tokens: Iterable[Token]) -> bool:
    """Tell a list of the pack's cards, suit by suit or rank by rank, from a deck that was dealt."""
    some = list(islice(tokens, 2 * MAX_CARDS))
    cards = [token.card for token in some if token.card is not None]
    ranks = [card // 4 for card in cards] or [token.number for token in some if token.number is not None]
    suits = [card % 4 for card in cards]
    return any(len(list(groupby(parts))) == len(set(parts)) for parts in (ranks, suits) if parts)


@lru_cache(1024)
def cards_in(text: str) -> int:
    """Count the cards with suits that some text holds."""
    return sum(token.card is not None for token in tokenise(text))


@lru_cache(1024)
def holds_cards(text: str, numbers_count: bool) -> bool:
    """Tell a line or a cell that is meant as cards, however mistyped, from titles, notes and row numbers."""
    tokens = tokenise(text)
    numbers = [token.number for token in tokens if token.number is not None]
    words = [token for token in tokens if token.number is None]
    alike = sum(token.card is not None or bool(_NEAR_MISS.fullmatch(token.text.upper())) for token in words)
    codes = sum(number <= MAX_CARDS or number in _TREYS for number in numbers)
    is_a_date = codes < len(numbers) or (alike < len(words) and codes < 3)  # Or a title, such as "Page 1 of 2".
    alike += codes if numbers_count and (codes > 8 or not is_a_date) else 0
    # Four numbers are meant as cards, whether or not this game can read them. So is a long line that is not prose.
    is_long = sum(token.card is not None or token.text[0].isdigit() for token in tokens) > 16
    return 2 * alike > len(tokens) or len(numbers) == len(tokens) > 3 or is_long or bool(re.match(SHEET_ERROR, text))


@lru_cache(1024)
def plain_name(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.lower())
