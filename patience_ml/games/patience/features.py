"""How a Patience deck is arranged: counts, and relations between cards at most a deal apart.

Nothing here carries a pile from deal to deal. A card is *beaten* if a higher card of its suit
comes in its own deal, and a *survivor* if it is neither beaten nor an Ace.
"""

from functools import cache, partial

import numpy as np

from patience_ml._kernels import inner_kernel, lazy_kernel, step
from patience_ml._kernels.words import count_bits
from patience_ml._types import Array, Deck, Decks, FeatureMatrix
from patience_ml.decks.pack import ACE, NAMES, PILES, Pack
from patience_ml.games.patience.cards import CODES, beats, rank_of
from patience_ml.games.subject import Feature, FeatureSet

DEALS, SIZE = 13, 52
_LATE_DEALS = 3

_CARD_KINDS = {
    "rank": "Rank of the card of {}, from 2 to 14 for an Ace",
    "suit": "Suit of the card of {}; suits are numbered from 0 as they first appear",
    "beaten": "1 if the card of {} has a higher card of its suit in its own deal",
}
_DEAL_KINDS = {
    "beaten": ("beaten in own deal", "Cards of deal {} with a higher card of their suit in the same deal"),
    "aces": ("aces", "Aces in deal {}"),
    "stranded": ("stranded cards", "Survivors of deal {} with no higher card of their suit still to come"),
    "met_by_next": (
        "neighbouring deals",
        "Survivors of deal {} that lie under a beaten card, with a higher card of their suit in the next deal",
    ),
    "met_by_previous": (
        "neighbouring deals",
        "Survivors of deal {} with a higher card of their suit in the deal before, under a beaten card",
    ),
    "covered": ("neighbouring deals", "Survivors of deal {} that lie under an unbeaten card of the next deal"),
}
_BEATEN, _ACES, _STRANDED, _MET_BY_NEXT, _MET_BY_PREVIOUS, _COVERED, _ALONE = range(len(_DEAL_KINDS) + 1)
"""The kinds of card that are counted deal by deal, and then the survivors that nothing meets."""
_TOTALS = (
    Feature(
        "beaten_early",
        "beaten in own deal",
        "Beaten cards in deals 1 to {early}",
        "cards beaten in their own deal, in deals 1-{early}",
    ),
    Feature(
        "beaten_late",
        "beaten in own deal",
        "Beaten cards in deals {late} to {last}",
        "cards beaten in their own deal, in deals {late}-{last}",
    ),
    Feature("dead_deals", "beaten in own deal", "Deals of four different suits", "deals of four different suits"),
    Feature(
        "last_dead_deal",
        "beaten in own deal",
        "Number of the last deal of four different suits, or 0",
        "deals up to the last one of four different suits",
    ),
    Feature(
        "stranded",
        "stranded cards",
        "Survivors with no higher card of their suit still to come",
        "cards with no higher card of their suit to come",
    ),
    Feature(
        "met",
        "neighbouring deals",
        "Survivors met by a higher card of the next or the previous deal",
        "cards met by a higher one in a neighbouring deal",
    ),
    Feature(
        "unmet",
        "neighbouring deals",
        "Survivors met in neither neighbouring deal",
        "cards with no higher card of their suit close by",
    ),
    Feature(
        "unmet_late",
        "neighbouring deals",
        "Unmet survivors in deals {late} to {last}",
        "late cards with no higher card of their suit close by",
    ),
    Feature(
        "unmet_by_deal",
        "neighbouring deals",
        "Unmet survivors, each counted as 4 plus its deal's number, over 8",
        "isolated cards, late ones counting most",
    ),
    Feature("aces_late", "aces", "Aces in deals {late} to {last}", "Aces in deals {late}-{last}"),
    Feature("ace_piles", "aces", "Piles that an Ace is dealt to", "piles that get an Ace"),
    Feature("ace_deals", "aces", "Sum of the numbers of the Aces' deals", "deals before the Aces come"),
    Feature(
        "rising_pairs",
        "order of ranks",
        "Pairs of one suit whose higher card comes later, over 4",
        "pairs of a suit with the higher card later",
    ),
    Feature(
        "suit_neighbours",
        "order of ranks",
        "Cards that follow a card of their own suit",
        "cards that follow their own suit",
    ),
    Feature(
        "rank_neighbours",
        "order of ranks",
        "Cards within one rank of the card before",
        "cards within one rank of the card before",
    ),
)
_REASONS = {
    "beaten_early": "the cards beaten within their own deal, in deals 1-{early}, number {value}",
    "beaten_late": "the cards beaten within their own deal, in deals {late}-{last}, number {value}",
    "met": "the cards met by a higher one in the deal before or after number {value}",
    "unmet_late": "the late cards with no higher card of their suit close by number {value}",
    "stranded": "the cards with no higher card of their suit to come number {value}",
    "last_dead_deal": "the last deal of four different suits is deal {value}",
    "aces_late": "the Aces in deals {late}-{last} number {value}",
    "ace_piles": "the piles that are dealt an Ace number {value}",
}
_CLUSTER_VIEWS = {
    "all totals": tuple(feature.name for feature in _TOTALS),
    "beaten, met and stranded": ("beaten_early", "beaten_late", "met", "stranded"),
    "unmet and stranded": ("unmet_by_deal", "stranded"),
    "unmet and dead deals": ("unmet", "unmet_by_deal", "dead_deals"),
}
_NEED_FOUR_SUITS = ("dead_deals", "last_dead_deal")


@step
def _deals(size: int) -> int:
    return (size + PILES - 1) // PILES


@step
def _early_deals(size: int) -> int:
    return max(_deals(size) - _LATE_DEALS, 0)


def _worded(text: str, size: int) -> str:
    """Put a pack's own deals into a text."""
    early = _early_deals(size)
    return text.format(early=early, late=early + 1, last=_deals(size), value="{}")


def _card_grid(size: int) -> tuple[tuple[str, ...], ...]:
    return tuple(
        tuple(f"{kind}_{place // PILES + 1}_{place % PILES + 1}" for place in range(size)) for kind in _CARD_KINDS
    )


def _columns(size: int, suits: int) -> tuple[Feature, ...]:
    last = _deals(size)
    totals = [
        Feature(name, family, _worded(meaning, size), phrase and _worded(phrase, size))
        for name, family, meaning, phrase in _TOTALS
        if suits == PILES or name not in _NEED_FOUR_SUITS
    ]
    by_deal = [
        Feature(f"{kind}_{deal}", family, meaning.format(deal))
        for kind, (family, meaning) in _DEAL_KINDS.items()
        for deal in range(1, last + 1)
        if deal != {"met_by_next": last, "covered": last, "met_by_previous": 1}.get(kind)
    ]
    by_card = [
        Feature(name, "single cards", meaning.format(f"deal {place // PILES + 1}, pile {place % PILES + 1}"))
        for names, meaning in zip(_card_grid(size), _CARD_KINDS.values(), strict=True)
        for place, name in enumerate(names)
    ]
    return (*totals, *by_deal, *by_card)


# The kernel fills the full pack's columns, and a short pack keeps some of them.
_FULL_NAMES = [feature.name for feature in _columns(SIZE, PILES)]
_column = _FULL_NAMES.index
_WIDTH = len(_FULL_NAMES)
_BEATEN_EARLY = _column("beaten_early")
_BEATEN_LATE = _column("beaten_late")
_DEAD_DEALS = _column("dead_deals")
_LAST_DEAD_DEAL = _column("last_dead_deal")
_ALL_STRANDED = _column("stranded")
_MET = _column("met")
_UNMET = _column("unmet")
_UNMET_LATE = _column("unmet_late")
_UNMET_BY_DEAL = _column("unmet_by_deal")
_ACES_LATE = _column("aces_late")
_ACE_PILES = _column("ace_piles")
_ACE_DEALS = _column("ace_deals")
_RISING_PAIRS = _column("rising_pairs")
_SUIT_NEIGHBOURS = _column("suit_neighbours")
_RANK_NEIGHBOURS = _column("rank_neighbours")
_FIRST_OF_DEALS = _column("beaten_1")
_FIRST_RANK = _column("rank_1_1")
_FIRST_SUIT = _column("suit_1_1")
_FIRST_BEATEN = _column("beaten_1_1")


@step
def _beaters(cards: Array, place: int, deal: int) -> int:
    """Flag the other piles whose card of a deal is a higher card of the suit of the card at `place`."""
    flags = 0
    for pile in range(PILES):
        flags |= beats(cards[np.uint64(PILES * deal + pile)], cards[np.uint64(place)]) << pile
    return flags & ~(1 << (place & 3))


@step
def _early_places(size: int) -> int:
    return (1 << PILES * _early_deals(size)) - 1


@inner_kernel
def _mark_cards(cards: Array, size: int, marks: Array) -> None:
    """Fill `marks[kind]` with the set of the places of each kind, a bit a place. Past `size`, the cards are 0."""
    beaten = 0
    for place in range(size):
        beaten |= (_beaters(cards, place, place >> 2) != 0) << place
    aces = stranded = by_next = by_previous = 0
    to_come = 0  # A bit for each card of the later deals, 16 bits to a suit.
    for deal in range(_deals(size) - 1, -1, -1):
        beaten_here = beaten >> PILES * deal
        dealt = 0
        for place in range(PILES * deal, min(PILES * (deal + 1), size)):
            card = int(cards[np.uint64(place)])
            suit = 16 * ((card >> 5) - 1)
            dealt |= 1 << suit + rank_of(card)
            aces |= (rank_of(card) == ACE) << place
            stranded |= ((to_come >> suit & 0xFFFF) >> rank_of(card) == 0) << place
            by_next |= (_beaters(cards, place, min(deal + 1, DEALS - 1)) != 0) << place
            by_previous |= (deal > 0) * (_beaters(cards, place, max(deal - 1, 0)) & beaten_here != 0) << place
        to_come |= dealt
    places = (1 << size) - 1
    survivors = places & ~beaten & ~aces
    under_beaten = beaten >> PILES
    marks[_BEATEN] = beaten
    marks[_ACES] = aces
    marks[_STRANDED] = survivors & stranded
    marks[_MET_BY_NEXT] = survivors & under_beaten & by_next
    marks[_MET_BY_PREVIOUS] = survivors & by_previous
    marks[_COVERED] = survivors & (places & ~beaten) >> PILES
    marks[_ALONE] = survivors & ~marks[_MET_BY_NEXT] & ~by_previous


@step
def _in_deal(places: int, deal: int) -> int:
    return count_bits(places >> PILES * deal & 15)


@inner_kernel
def _fill_totals(marks: Array, size: int, row: Array) -> None:
    early = _early_places(size)
    dead_deals = last_dead_deal = weighted_unmet = ace_deals = ace_piles = 0
    for deal in range(_deals(size)):
        is_dead = _in_deal(marks[_BEATEN], deal) == 0
        dead_deals += is_dead
        last_dead_deal = max(last_dead_deal, is_dead * (deal + 1))
        weighted_unmet += _in_deal(marks[_ALONE], deal) * (deal + 5)
        ace_deals += _in_deal(marks[_ACES], deal) * (deal + 1)
        ace_piles |= marks[_ACES] >> PILES * deal & 15
    row[_BEATEN_EARLY] = count_bits(marks[_BEATEN] & early)
    row[_BEATEN_LATE] = count_bits(marks[_BEATEN] & ~early)
    row[_DEAD_DEALS] = dead_deals
    row[_LAST_DEAD_DEAL] = last_dead_deal
    row[_ALL_STRANDED] = count_bits(marks[_STRANDED])
    row[_MET] = count_bits(marks[_MET_BY_NEXT] | marks[_MET_BY_PREVIOUS])
    row[_UNMET] = count_bits(marks[_ALONE])
    row[_UNMET_LATE] = count_bits(marks[_ALONE] & ~early)
    row[_UNMET_BY_DEAL] = weighted_unmet // 8
    row[_ACES_LATE] = count_bits(marks[_ACES] & ~early)
    row[_ACE_PILES] = count_bits(ace_piles)
    row[_ACE_DEALS] = ace_deals


@inner_kernel
def _fill_order(cards: Array, row: Array) -> None:
    rising = same_suit = near_rank = 0
    dealt = 0  # A bit for each card so far, 16 bits to a suit.
    for place in range(len(cards)):
        card = int(cards[place])
        before = int(cards[max(place - 1, 0)])
        suit = 16 * ((card >> 5) - 1)
        rising += count_bits(dealt >> suit & (1 << rank_of(card)) - 1)
        dealt |= 1 << suit + rank_of(card)
        same_suit += (place > 0) & (card >> 5 == before >> 5)
        near_rank += (place > 0) & (abs(rank_of(card) - rank_of(before)) <= 1)
    row[_RISING_PAIRS] = rising // 4
    row[_SUIT_NEIGHBOURS] = same_suit
    row[_RANK_NEIGHBOURS] = near_rank


@inner_kernel
def _fill_deals(marks: Array, row: Array) -> None:
    column = _FIRST_OF_DEALS
    for kind in range(_ALONE):
        first = 1 if kind == _MET_BY_PREVIOUS else 0
        end = DEALS - 1 if kind in (_MET_BY_NEXT, _COVERED) else DEALS
        for deal in range(first, end):
            row[column] = _in_deal(marks[kind], deal)
            column += 1


@inner_kernel
def _fill_cards(cards: Array, beaten: int, row: Array) -> None:
    suits = 0
    numbers = 0  # Each suit's number plus 1, in 4 bits.
    for place in range(len(cards)):
        shift = 4 * int(cards[place] >> 5)
        if not numbers >> shift & 15:
            suits += 1
            numbers |= suits << shift
        row[_FIRST_RANK + place] = rank_of(cards[place])
        row[_FIRST_SUIT + place] = (numbers >> shift & 15) - 1
        row[_FIRST_BEATEN + place] = beaten >> place & 1


@lazy_kernel
def _compute(decks: Decks, codes: Array) -> FeatureMatrix:
    features = np.empty((len(decks), _WIDTH), np.int8)
    size = decks.shape[1]
    cards = np.zeros(SIZE, np.uint8)
    marks = np.empty(_ALONE + 1, np.int64)
    for index in range(len(decks)):
        row = features[index]
        for place in range(size):
            cards[place] = codes[decks[index, place]]
        _mark_cards(cards, size, marks)
        _fill_totals(marks, size, row)
        _fill_order(cards[:size], row)
        _fill_deals(marks, row)
        _fill_cards(cards[:size], marks[_BEATEN], row)
    return features


def compute(kept: Array, decks: Decks) -> FeatureMatrix:
    return _compute(decks, CODES).take(kept, axis=1)


def counted_cards(deck: Deck) -> dict[str, list[str]]:
    """Name the cards behind each reason."""
    marks = [0] * (_ALONE + 1)
    size = len(deck)
    early = _early_places(size)
    _mark_cards(np.pad(CODES[deck], (0, SIZE - size)), size, marks)  # type: ignore[arg-type]
    dead = [deal for deal in range(_deals(size)) if not _in_deal(marks[_BEATEN], deal)]
    places = {
        "beaten_early": marks[_BEATEN] & early,
        "beaten_late": marks[_BEATEN] & ~early,
        "met": marks[_MET_BY_NEXT] | marks[_MET_BY_PREVIOUS],
        "unmet_late": marks[_ALONE] & ~early,
        "stranded": marks[_STRANDED],
        "last_dead_deal": 15 << PILES * dead[-1] if dead else 0,
        "aces_late": marks[_ACES] & ~early,
        "ace_piles": marks[_ACES],
    }
    return {
        name: [NAMES[card] for place, card in enumerate(deck) if chosen >> place & 1] for name, chosen in places.items()
    }


@cache
def features_of(pack: Pack) -> FeatureSet:
    """Return the features whose meaning carries over to a pack. In any, the late deals are the last three."""
    size = len(pack)
    columns = _columns(size, pack.suits)
    names = [feature.name for feature in columns]
    return FeatureSet(
        columns,
        partial(compute, np.array([_column(name) for name in names])),
        reasons={name: _worded(clause, size) for name, clause in _REASONS.items() if name in names},
        counted_cards=counted_cards,
        cluster_views={view: tuple(name for name in some if name in names) for view, some in _CLUSTER_VIEWS.items()},
        reasons_at_zero={"last_dead_deal": "no deal is of four different suits (on average the last is deal {})"},
        card_grid=_card_grid(size),
    )
