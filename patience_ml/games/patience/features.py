"""How a Patience deck is arranged: counts, and relations between cards at most a deal apart.

Nothing here carries a pile from deal to deal. A card is *beaten* if a higher card of its suit
comes in its own deal, and a *survivor* if it is neither beaten nor an Ace.
"""

import numpy as np

from patience_ml._jit import count_bits, inner_kernel, kernel, step
from patience_ml._types import Array
from patience_ml.games.feature_set import Feature, FeatureSet
from patience_ml.games.patience.cards import ACE, CODES, PILES, beats, rank_of

DEALS, SIZE = 13, 52
_LATE = 10  # The last three deals are the late ones.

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
_BEATEN, _ACES, _STRANDED, _MET_BY_NEXT, _MET_BY_PREVIOUS, _COVERED = range(len(_DEAL_KINDS))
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
_WIDTH, _FIRST_DEAL_COLUMN, _FIRST_CARD_COLUMN = len(_COLUMNS), len(_TOTALS), len(_COLUMNS) - 3 * SIZE


@step
def _beaters(cards: Array, place: int, deal: int) -> int:
    """Flag the other piles whose card of a deal is a higher card of the suit of the card at `place`."""
    flags = 0
    for pile in range(PILES):
        flags |= beats(cards[np.uint64(PILES * deal + pile)], cards[np.uint64(place)]) << pile
    return flags & ~(1 << (place & 3))


@inner_kernel
def _describe_deals(cards: Array, counts: Array, unmet: Array) -> int:
    """Fill `counts[kind, deal]` and `unmet[deal]`, and return the set of beaten places."""
    beaten = 0
    for place in range(SIZE):
        beaten |= (_beaters(cards, place, place >> 2) != 0) << place
    to_come = 0  # A bit for each card of the later deals, 16 bits to a suit.
    for deal in range(DEALS - 1, -1, -1):
        here, after = beaten >> PILES * deal, beaten >> PILES * (deal + 1)
        is_beaten = aces = stranded = by_next = by_previous = covered = alone = dealt = 0
        for pile in range(PILES):
            place = PILES * deal + pile
            card = int(cards[np.uint64(place)])
            suit, ace = 16 * ((card >> 5) - 1), rank_of(card) == ACE
            survivor, open_above = (1 - (here >> pile & 1)) * (1 - ace), after >> pile & 1
            met_next = open_above * (_beaters(cards, place, min(deal + 1, DEALS - 1)) != 0)
            met_before = (deal > 0) * (_beaters(cards, place, max(deal - 1, 0)) & here != 0)
            is_beaten, aces, dealt = is_beaten + (here >> pile & 1), aces + ace, dealt | 1 << suit + rank_of(card)
            stranded += survivor * ((to_come >> suit & 0xFFFF) >> rank_of(card) == 0)
            by_next, by_previous = by_next + survivor * met_next, by_previous + survivor * met_before
            covered += survivor * (1 - open_above)
            alone += survivor * (1 - met_next) * (1 - met_before)
        to_come |= dealt
        counts[_BEATEN, deal], counts[_ACES, deal], counts[_STRANDED, deal] = is_beaten, aces, stranded
        counts[_MET_BY_NEXT, deal], counts[_MET_BY_PREVIOUS, deal] = by_next, by_previous
        counts[_COVERED, deal], unmet[deal] = covered, alone
    return beaten


@inner_kernel
def _fill_totals(cards: Array, counts: Array, unmet: Array, row: Array) -> None:
    early = late = dead = last_dead = stranded = alone = alone_late = weighted = aces_late = ace_deals = 0
    for deal in range(DEALS):
        is_late, is_dead = deal >= _LATE, counts[_BEATEN, deal] == 0
        early, late = early + counts[_BEATEN, deal] * (1 - is_late), late + counts[_BEATEN, deal] * is_late
        dead, last_dead = dead + is_dead, max(last_dead, is_dead * (deal + 1))
        stranded, alone = stranded + counts[_STRANDED, deal], alone + unmet[deal]
        alone_late, weighted = alone_late + unmet[deal] * is_late, weighted + unmet[deal] * (deal + 5)
        aces_late, ace_deals = aces_late + counts[_ACES, deal] * is_late, ace_deals + counts[_ACES, deal] * (deal + 1)
    ace_piles = rising = same_suit = near_rank = dealt = 0
    for place in range(SIZE):
        card, before = int(cards[place]), int(cards[max(place - 1, 0)])
        suit = 16 * ((card >> 5) - 1)
        ace_piles |= (rank_of(card) == ACE) << (place & 3)
        rising += count_bits(dealt >> suit & (1 << rank_of(card)) - 1)
        dealt |= 1 << suit + rank_of(card)
        same_suit += (place > 0) & (card >> 5 == before >> 5)
        near_rank += (place > 0) & (abs(rank_of(card) - rank_of(before)) <= 1)
    row[0], row[1], row[2], row[3], row[4] = early, late, dead, last_dead, stranded
    row[5], row[6], row[7], row[8] = SIZE - 4 - early - late - alone, alone, alone_late, weighted // 8
    row[9], row[10], row[11] = aces_late, count_bits(ace_piles), ace_deals
    row[12], row[13], row[14] = rising // 4, same_suit, near_rank


@kernel
def _compute(decks: Array, codes: Array) -> Array:
    features = np.empty((len(decks), _WIDTH), np.int8)
    cards, counts, unmet = np.empty(SIZE, np.uint8), np.empty((6, DEALS), np.int64), np.empty(DEALS, np.int64)
    for index in range(len(decks)):
        row = features[index]
        for place in range(SIZE):
            cards[place] = codes[decks[index, place]]
        beaten = _describe_deals(cards, counts, unmet)
        _fill_totals(cards, counts, unmet, row)
        column = _FIRST_DEAL_COLUMN
        for kind in range(len(counts)):
            for deal in range(int(kind == _MET_BY_PREVIOUS), DEALS - (kind in (_MET_BY_NEXT, _COVERED))):
                row[column], column = counts[kind, deal], column + 1
        numbers, suits = 0, 0  # Each suit's number plus 1, in 4 bits.
        for place in range(SIZE):
            shift = 4 * int(cards[place] >> 5)
            if not numbers >> shift & 15:
                suits += 1
                numbers |= suits << shift
            row[_FIRST_CARD_COLUMN + place] = rank_of(cards[place])
            row[_FIRST_CARD_COLUMN + SIZE + place] = (numbers >> shift & 15) - 1
            row[_FIRST_CARD_COLUMN + 2 * SIZE + place] = beaten >> place & 1
    return features


def compute(decks: Array) -> Array:
    return _compute(decks, CODES)


FEATURES = FeatureSet(
    _COLUMNS,
    compute,
    reasons=(
        "beaten_early",
        "beaten_late",
        "met",
        "unmet_late",
        "stranded",
        "last_dead_deal",
        "aces_late",
        "ace_piles",
    ),
    cluster_views={
        "all totals": tuple(feature.name for feature in _TOTALS),
        "beaten, met and stranded": ("beaten_early", "beaten_late", "met", "stranded"),
        "unmet and stranded": ("unmet_by_deal", "stranded"),
        "unmet and dead deals": ("unmet", "unmet_by_deal", "dead_deals"),
    },
    card_grid=_CARD_GRID,
)
