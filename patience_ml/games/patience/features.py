"""How a Patience deck is arranged: counts, and relations between cards at most a deal apart.

Nothing here carries a pile from deal to deal. A card is *beaten* if a higher card of its suit
comes in its own deal, and a *survivor* if it is neither beaten nor an Ace.
"""

import numpy as np

from patience_ml._jit import count_bits, expect_decks, inner_kernel, lazy_kernel, step
from patience_ml._types import Array, Deck, Decks, FeatureMatrix
from patience_ml.decks.pack import NAMES
from patience_ml.games.feature_set import Feature, FeatureSet
from patience_ml.games.patience.cards import ACE, CODES, PILES, beats, rank_of

DEALS, SIZE = 13, 52
_ALL_PLACES = (1 << SIZE) - 1
_LATE_PLACES = _ALL_PLACES >> 10 * PILES << 10 * PILES  # Those of the last three deals.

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
        "Beaten cards in deals 1 to 10",
        "cards beaten in their own deal, in deals 1-10",
    ),
    Feature(
        "beaten_late",
        "beaten in own deal",
        "Beaten cards in deals 11 to 13",
        "cards beaten in their own deal, in deals 11-13",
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
        "Unmet survivors in deals 11 to 13",
        "late cards with no higher card of their suit close by",
    ),
    Feature(
        "unmet_by_deal",
        "neighbouring deals",
        "Unmet survivors, each counted as 4 plus its deal's number, over 8",
        "cards with no higher card close by, late ones counting most",
    ),
    Feature("aces_late", "aces", "Aces in deals 11 to 13", "Aces in deals 11-13"),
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
_PLACES = [(deal, pile) for deal in range(1, DEALS + 1) for pile in range(1, PILES + 1)]
_CARD_GRID = tuple(tuple(f"{kind}_{deal}_{pile}" for deal, pile in _PLACES) for kind in _CARD_KINDS)
_COLUMNS = (
    *_TOTALS,
    *(
        Feature(f"{kind}_{deal}", family, meaning.format(deal))
        for kind, (family, meaning) in _DEAL_KINDS.items()
        for deal in range(1, DEALS + 1)
        if deal != {"met_by_next": DEALS, "covered": DEALS, "met_by_previous": 1}.get(kind)
    ),
    *(
        Feature(f"{kind}_{deal}_{pile}", "single cards", meaning.format(f"deal {deal}, pile {pile}"))
        for kind, meaning in _CARD_KINDS.items()
        for deal, pile in _PLACES
    ),
)
_column = [feature.name for feature in _COLUMNS].index
_WIDTH = len(_COLUMNS)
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


@inner_kernel
def _mark_cards(cards: Array, marks: Array) -> None:
    """Fill `marks[kind]` with the set of the places of each kind, a bit a place."""
    beaten = 0
    for place in range(SIZE):
        beaten |= (_beaters(cards, place, place >> 2) != 0) << place
    aces = stranded = by_next = by_previous = 0
    to_come = 0  # A bit for each card of the later deals, 16 bits to a suit.
    for deal in range(DEALS - 1, -1, -1):
        beaten_here = beaten >> PILES * deal
        dealt = 0
        for place in range(PILES * deal, PILES * (deal + 1)):
            card = int(cards[np.uint64(place)])
            suit = 16 * ((card >> 5) - 1)
            dealt |= 1 << suit + rank_of(card)
            aces |= (rank_of(card) == ACE) << place
            stranded |= ((to_come >> suit & 0xFFFF) >> rank_of(card) == 0) << place
            by_next |= (_beaters(cards, place, min(deal + 1, DEALS - 1)) != 0) << place
            by_previous |= (deal > 0) * (_beaters(cards, place, max(deal - 1, 0)) & beaten_here != 0) << place
        to_come |= dealt
    survivors = _ALL_PLACES & ~beaten & ~aces
    under_beaten = beaten >> PILES
    marks[_BEATEN] = beaten
    marks[_ACES] = aces
    marks[_STRANDED] = survivors & stranded
    marks[_MET_BY_NEXT] = survivors & under_beaten & by_next
    marks[_MET_BY_PREVIOUS] = survivors & by_previous
    marks[_COVERED] = survivors & ~under_beaten
    marks[_ALONE] = survivors & ~marks[_MET_BY_NEXT] & ~by_previous


@step
def _in_deal(places: int, deal: int) -> int:
    return count_bits(places >> PILES * deal & 15)


@inner_kernel
def _fill_totals(marks: Array, row: Array) -> None:
    dead_deals = last_dead_deal = weighted_unmet = ace_deals = ace_piles = 0
    for deal in range(DEALS):
        is_dead = _in_deal(marks[_BEATEN], deal) == 0
        dead_deals += is_dead
        last_dead_deal = max(last_dead_deal, is_dead * (deal + 1))
        weighted_unmet += _in_deal(marks[_ALONE], deal) * (deal + 5)
        ace_deals += _in_deal(marks[_ACES], deal) * (deal + 1)
        ace_piles |= marks[_ACES] >> PILES * deal & 15
    row[_BEATEN_EARLY] = count_bits(marks[_BEATEN] & ~_LATE_PLACES)
    row[_BEATEN_LATE] = count_bits(marks[_BEATEN] & _LATE_PLACES)
    row[_DEAD_DEALS] = dead_deals
    row[_LAST_DEAD_DEAL] = last_dead_deal
    row[_ALL_STRANDED] = count_bits(marks[_STRANDED])
    row[_MET] = count_bits(marks[_MET_BY_NEXT] | marks[_MET_BY_PREVIOUS])
    row[_UNMET] = count_bits(marks[_ALONE])
    row[_UNMET_LATE] = count_bits(marks[_ALONE] & _LATE_PLACES)
    row[_UNMET_BY_DEAL] = weighted_unmet // 8
    row[_ACES_LATE] = count_bits(marks[_ACES] & _LATE_PLACES)
    row[_ACE_PILES] = count_bits(ace_piles)
    row[_ACE_DEALS] = ace_deals


@inner_kernel
def _fill_order(cards: Array, row: Array) -> None:
    rising = same_suit = near_rank = 0
    dealt = 0  # A bit for each card so far, 16 bits to a suit.
    for place in range(SIZE):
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
    for place in range(SIZE):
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
    cards = np.empty(SIZE, np.uint8)
    marks = np.empty(_ALONE + 1, np.int64)
    for index in range(len(decks)):
        row = features[index]
        for place in range(SIZE):
            cards[place] = codes[decks[index, place]]
        _mark_cards(cards, marks)
        _fill_totals(marks, row)
        _fill_order(cards, row)
        _fill_deals(marks, row)
        _fill_cards(cards, marks[_BEATEN], row)
    return features


def compute(decks: Decks) -> FeatureMatrix:
    expect_decks(len(decks))
    return _compute(decks, CODES)


def counted_cards(deck: Deck) -> dict[str, list[str]]:
    """Name the cards behind each reason."""
    marks = [0] * (_ALONE + 1)
    _mark_cards(CODES[deck], marks)  # type: ignore[arg-type]
    dead = [deal for deal in range(DEALS) if not _in_deal(marks[_BEATEN], deal)]
    places = {
        "beaten_early": marks[_BEATEN] & ~_LATE_PLACES,
        "beaten_late": marks[_BEATEN] & _LATE_PLACES,
        "met": marks[_MET_BY_NEXT] | marks[_MET_BY_PREVIOUS],
        "unmet_late": marks[_ALONE] & _LATE_PLACES,
        "stranded": marks[_STRANDED],
        "last_dead_deal": 15 << PILES * dead[-1] if dead else 0,
        "aces_late": marks[_ACES] & _LATE_PLACES,
        "ace_piles": marks[_ACES],
    }
    return {
        name: [NAMES[card] for place, card in enumerate(deck) if chosen >> place & 1] for name, chosen in places.items()
    }


FEATURES = FeatureSet(
    _COLUMNS,
    compute,
    reasons={
        "beaten_early": "the cards beaten within their own deal, in deals 1-10, number {}",
        "beaten_late": "the cards beaten within their own deal, in deals 11-13, number {}",
        "met": "the cards met by a higher one in the deal before or after number {}",
        "unmet_late": "the late cards with no higher card of their suit close by number {}",
        "stranded": "the cards with no higher card of their suit to come number {}",
        "last_dead_deal": "the last deal of four different suits is deal {}",
        "aces_late": "the Aces in deals 11-13 number {}",
        "ace_piles": "the piles that are dealt an Ace number {}",
    },
    counted_cards=counted_cards,
    cluster_views={
        "all totals": tuple(feature.name for feature in _TOTALS),
        "beaten, met and stranded": ("beaten_early", "beaten_late", "met", "stranded"),
        "unmet and stranded": ("unmet_by_deal", "stranded"),
        "unmet and dead deals": ("unmet", "unmet_by_deal", "dead_deals"),
    },
    card_grid=_CARD_GRID,
)
