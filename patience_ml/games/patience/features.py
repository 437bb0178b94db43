"""How a Patience deck is arranged. A feature is a short NumPy function of many decks, and none plays the game.

To add one, write a function under `@feature`. Its name is the column's, and its docstring is its meaning.
"""

import inspect
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, partial
from itertools import product

import numpy as np

from patience_ml._types import Array, Deck, Decks, FeatureMatrix
from patience_ml.decks.pack import ACE, NAMES, PILES, Pack
from patience_ml.games.patience.cards import CODES
from patience_ml.games.subject import Feature, FeatureSet, Term, stamp_of, with_terms

_TERMS = (
    Term(
        "deals and piles",
        "deals?|piles?",
        "Lay the deck out in rows of four: each row is a deal, and each column is a pile.",
    ),
    Term("rank", "higher|ranks?", "Aces are high."),
    Term("beaten cards", "beaten", "A card is beaten if its own deal has a higher card of its suit."),
    Term(
        "stranded cards",
        "stranded",
        "A card is stranded if it is not an Ace, and no higher card of its suit is in its deal or a later one.",
    ),
    Term(
        "met cards",
        "met",
        "A card that is not beaten is met by the deal just before or after its own if that deal has a higher card of "
        "its suit, and the earlier of those two cards has a beaten card next in its pile.",
    ),
    Term("unmet cards", "unmet", "A card is unmet if it is not an Ace, not beaten and not met."),
    Term(
        "obstacles",
        "obstacles?",
        "A card with 0 obstacles will probably be discarded. To count them, pair it with a higher card of its suit on "
        "another pile. Look at the cards that land on the earlier of the two, up to and including the later one's "
        "deal, and count those that are in the way. The card's obstacles are the lowest count of any pair. The "
        "counting is done three times. In round 1 every card that is not beaten is in the way. In each later round, a "
        "card is in the way unless it had 0 obstacles in the round before.",
    ),
)
_TOPICS = {
    "beaten in own deal": "discards within a deal",
    "stranded cards": "cards with no higher one to come",
    "neighbouring deals": "discards between neighbouring deals",
    "aces": "where the Aces lie",
    "order of ranks": "the order of ranks and suits",
    "single cards": "the cards one by one",
}
"""By family. The obstacles have a topic for each stage of the game."""
_WORDINGS = {
    "dead_deals": ("no deal has four suits", "four suits show in {value} of the deals, against {average} on average"),
    "last_dead_deal": ("no deal has four suits", "the last deal with four suits is deal {value}"),
}

_LATE_DEALS = 3
_ROUNDS = 3
"""Of obstacles. More would come close to playing the game."""
_NO_PAIR = np.uint8(255)
_CHUNK = 2048  # The arrays of more decks than this no longer fit in the processor's cache.
_STAMP = stamp_of(__file__)


def _beats(high: Array, low: Array) -> Array:
    """Tell where one code is a higher card of the other's suit. The codes are unsigned, and suits lie far apart."""
    return high - low - 1 < 12


def count(marks: Array) -> Array:
    """Return how many marks each deck has."""
    rows = marks.reshape(-1, marks.shape[-1])
    if len(rows) < 256:  # Bytes are added many at a time.
        return rows.view(np.uint8).sum(axis=0, dtype=np.uint8).astype(int)
    return rows.sum(axis=0)


class Cards:
    """Some decks as they are dealt. Each array is `[deal, pile, deck]`, and a short last deal is filled with 0."""

    def __init__(self, decks: Decks) -> None:
        self.size = decks.shape[1]
        self._in_order = np.pad(CODES.take(decks.T), ((0, -self.size % PILES), (0, 0)))
        self._codes = self._in_order.reshape(-1, PILES, len(decks))
        self.present = self._codes > 0
        self.aces = self._codes & 15 == ACE
        self.deal = np.arange(1, len(self._codes) + 1)[:, None, None]
        self.late = self.deal > len(self._codes) - _LATE_DEALS

    @cached_property
    def rank(self) -> Array:
        """From 2, to 14 for an Ace. It is a wide integer, so that no arithmetic on it wraps."""
        return (self._codes & 15).astype(int)

    @cached_property
    def suit(self) -> Array:
        """From 0, in the order in which each deck's suits first appear, since their names do not matter."""
        places_left = np.arange(len(self._in_order), 0, -1, dtype=np.uint8)[:, None]
        suits = [self._in_order >> 5 == suit for suit in range(1, PILES + 1)]
        leads = [(marks * places_left).max(axis=0) for marks in suits]
        own_lead = sum(marks * lead for marks, lead in zip(suits, leads, strict=True))
        return np.sum([lead > own_lead for lead in leads], axis=0).reshape(self._codes.shape)

    def neighbours(self) -> tuple[Array, Array]:
        """Return the codes of all cards but the last, and of the cards after them, as `[place, deck]`."""
        codes = self._in_order[: self.size].view(np.int8)
        return codes[:-1], codes[1:]

    @cached_property
    def beaten(self) -> Array:
        return np.asarray(_beats(self._codes[:, None], self._codes[:, :, None]).any(axis=2))

    @cached_property
    def survivors(self) -> Array:
        return self.present & ~self.beaten & ~self.aces

    @cached_property
    def higher_to_come(self) -> Array:
        """How many higher cards of its suit come after each card, as bytes."""
        counts = np.zeros_like(self._in_order)
        for place in range(1, self.size):
            counts[:place] += _beats(self._in_order[place], self._in_order[:place]).view(np.uint8)
        return counts.reshape(self._codes.shape)

    @cached_property
    def stranded(self) -> Array:
        return self.survivors & (self.higher_to_come == 0)

    @cached_property
    def covered(self) -> Array:
        marks = np.zeros_like(self.present)
        marks[:-1] = self.present[1:] & ~self.beaten[1:]
        return marks & self.survivors

    @cached_property
    def met_by_next(self) -> Array:
        marks = np.zeros_like(self.present)
        marks[:-1] = self.beaten[1:] & _beats(self._codes[1:, None], self._codes[:-1, :, None]).any(axis=2)
        return marks & self.survivors

    @cached_property
    def met_by_previous(self) -> Array:
        uncovered = self._codes[:-1] * self.beaten[1:]
        marks = np.zeros_like(self.present)
        marks[1:] = _beats(uncovered[:, None], self._codes[1:, :, None]).any(axis=2)
        return marks & self.survivors

    @cached_property
    def unmet(self) -> Array:
        return self.survivors & ~self.met_by_next & ~self.met_by_previous

    @cached_property
    def obstacles(self) -> list[Array]:
        """For each round, each card's obstacles, as bytes: 255 if it has no pair."""
        deals = len(self._codes)
        same_pile = np.eye(PILES, dtype=bool)[:, :, None]
        pairs = []
        for distance in range(deals):
            earlier = self._codes[: deals - distance, :, None]
            later = self._codes[distance:, None]
            # Each is `[deal, earlier card's pile, later card's pile, deck]`, and 0 where the two make a pair.
            rising = (same_pile | ~_beats(later, earlier)).view(np.uint8) * _NO_PAIR
            falling = (same_pile | ~_beats(earlier, later)).view(np.uint8) * _NO_PAIR
            pairs.append((rising.min(axis=2), falling))
        rounds = []
        in_the_way = ~self.beaten
        for _ in range(_ROUNDS):
            blocks = (in_the_way & self.present).view(np.uint8)
            between = np.zeros_like(blocks)
            fewest = np.full_like(blocks, _NO_PAIR)
            for distance, (rising, falling) in enumerate(pairs):
                of_earlier = fewest[: deals - distance]
                of_later = fewest[distance:]
                np.minimum(of_earlier, between | rising, out=of_earlier)
                np.minimum(of_later, (between[:, :, None] | falling).min(axis=1), out=of_later)
                between = between[:-1] + blocks[distance + 1 :]
            rounds.append(fewest)
            in_the_way = fewest > 0
        return rounds


Function = Callable[[Cards], Array]
"""It returns a number for each deck, or marks with the deck as their last axis, which are then counted."""
Definition = tuple[Feature, Function]

_TOTALS: list[Definition] = []


def feature(family: str, title: str, *, is_count: bool = True, is_default: bool = True) -> Callable[[Function], None]:
    """Add a feature of the whole deck. In its words, {late} is the last three deals, and {early} the others."""

    def add(function: Function) -> None:
        meaning = " ".join((inspect.getdoc(function) or title).split())
        _TOTALS.append((Feature(function.__name__, family, title, meaning, is_count, is_default), function))

    return add


@feature("beaten in own deal", "beaten cards in {early}")
def beaten_early(cards: Cards) -> Array:
    """Beaten cards in {early}."""
    return cards.beaten & ~cards.late


@feature("beaten in own deal", "beaten cards in {late}")
def beaten_late(cards: Cards) -> Array:
    """Beaten cards in {late}."""
    return cards.beaten & cards.late


@feature("beaten in own deal", "four-suit deals")
def dead_deals(cards: Cards) -> Array:
    """Deals whose cards are of four different suits."""
    return cards.beaten.sum(axis=1, dtype=np.uint8) == 0


@feature("beaten in own deal", "deals up to the last four-suit deal")
def last_dead_deal(cards: Cards) -> Array:
    """Deals up to and including the last one whose cards are of four different suits, or 0 if none is."""
    return (cards.deal[:, 0] * ~cards.beaten.any(axis=1)).max(axis=0)


@feature("stranded cards", "stranded cards")
def stranded(cards: Cards) -> Array:
    """Stranded cards."""
    return cards.stranded


@feature("neighbouring deals", "met cards")
def met(cards: Cards) -> Array:
    """Met cards."""
    return cards.met_by_next | cards.met_by_previous


# With the Aces, the beaten cards and the met ones it makes up the pack, so a regression must not be given them all.
@feature("neighbouring deals", "unmet cards", is_default=False)
def unmet(cards: Cards) -> Array:
    """Unmet cards."""
    return cards.unmet


@feature("neighbouring deals", "unmet cards in {late}")
def unmet_late(cards: Cards) -> Array:
    """Unmet cards in {late}."""
    return cards.unmet & cards.late


@feature("neighbouring deals", "weighted index of unmet cards", is_count=False)
def unmet_by_deal(cards: Cards) -> Array:
    """For each unmet card add 4 and the number of its deal, then divide by 8 and round down."""
    return (4 + cards.deal.ravel()) @ cards.unmet.sum(axis=1, dtype=np.uint8) // 8


@feature("aces", "Aces in {late}")
def aces_late(cards: Cards) -> Array:
    """Aces in {late}."""
    return cards.aces & cards.late


@feature("aces", "piles dealt an Ace")
def ace_piles(cards: Cards) -> Array:
    """Piles that are dealt at least one Ace."""
    return cards.aces.any(axis=0)


@feature("aces", "sum of the Aces' deal numbers", is_count=False)
def ace_deals(cards: Cards) -> Array:
    """For each Ace add the number of its deal."""
    return cards.deal.ravel() @ cards.aces.sum(axis=1, dtype=np.uint8)


@feature("order of ranks", "index of rising pairs", is_count=False)
def rising_pairs(cards: Cards) -> Array:
    """Count the pairs of cards of one suit in which the higher comes later, then divide by 4 and round down."""
    return cards.higher_to_come.sum(axis=(0, 1), dtype=np.int16) // 4


@feature("order of ranks", "neighbours of one suit")
def suit_neighbours(cards: Cards) -> Array:
    """Cards of the same suit as the card before them in the deck."""
    before, after = cards.neighbours()
    return before >> 5 == after >> 5


@feature("order of ranks", "neighbours close in rank")
def rank_neighbours(cards: Cards) -> Array:
    """Cards whose rank is within one of that of the card before them in the deck."""
    before, after = cards.neighbours()
    return abs((before & 15) - (after & 15)) <= 1


_NEED_FOUR_SUITS = ("dead_deals", "last_dead_deal")
_OF_A_DEAL = {
    "beaten": ("beaten in own deal", "beaten cards", "Beaten cards in deal {}."),
    "aces": ("aces", "Aces", "Aces in deal {}."),
    "stranded": ("stranded cards", "stranded cards", "Stranded cards in deal {}."),
    "met_by_next": ("neighbouring deals", "cards met from ahead", "Cards of deal {} that are met by the next deal."),
    "met_by_previous": ("neighbouring deals", "cards met from behind", "Cards of deal {} met by the deal before."),
    "covered": (
        "neighbouring deals",
        "covered cards",
        "Cards of deal {}, neither Aces nor beaten, on which the next deal puts a card that is not beaten.",
    ),
}
_OF_A_CARD = {
    "rank": ("rank", "The rank of the card in {}, from 2 to 14."),
    "suit": ("suit number", "The suit of the card in {}. Suits are numbered from 0 in the order that they appear."),
    "beaten": ("beaten flag", "1 if the card in {} is beaten, and otherwise 0."),
}
"""In both, a key is an attribute of `Cards`."""


def _part(kind: str, where: tuple[int, ...], cards: Cards) -> Array:
    return getattr(cards, kind)[where]


def _with_obstacles(round_number: int, deals: range, obstacles: int, cards: Cards) -> Array:
    rows = slice(deals.start - 1, deals.stop - 1)
    marks = np.zeros_like(cards.present)
    marks[rows] = cards.obstacles[round_number - 1][rows] == obstacles
    return marks


def _in_words(deals: range) -> str:
    if len(deals) > 1:
        return f"deals {deals[0]}-{deals[-1]}"
    return f"deal {deals[0]}" if deals else "no deal"


def _totals(deals: range, suits: int) -> Iterator[Definition]:
    words = {"early": _in_words(deals[:-_LATE_DEALS]), "late": _in_words(deals[-_LATE_DEALS:])}
    for total, function in _TOTALS:
        if suits == PILES or total.name not in _NEED_FOUR_SUITS:
            yield total._replace(title=total.title.format(**words), meaning=total.meaning.format(**words)), function


def _by_deal(deals: range) -> Iterator[Definition]:
    never = {"met_by_next": deals[-1], "covered": deals[-1], "met_by_previous": 1}
    for (kind, (family, title, meaning)), deal in product(_OF_A_DEAL.items(), deals):
        if deal != never.get(kind):
            column = Feature(f"{kind}_{deal}", family, f"{title} in deal {deal}", meaning.format(deal))
            yield column._replace(is_default=False), partial(_part, kind, (deal - 1,))


def _by_card(kind: str, size: int) -> Iterator[Definition]:
    title, meaning = _OF_A_CARD[kind]
    for place in range(size):
        deal, pile = divmod(place, PILES)
        where = f"deal {deal + 1}, pile {pile + 1}"
        column = Feature(f"{kind}_{deal + 1}_{pile + 1}", "single cards", f"{title} in {where}", meaning.format(where))
        yield column._replace(is_count=False, is_default=False), partial(_part, kind, (deal, pile))


def _obstacle_counts(deals: range) -> Iterator[Definition]:
    third = len(deals) // 3
    early = len(deals) - 2 * third
    stages = {"early": deals[:early], "middle": deals[early : early + third], "late": deals[early + third :]}
    for number, stage, obstacles in product(range(1, _ROUNDS + 1), stages, range(3)):
        if stages[stage]:
            plural = "" if obstacles == 1 else "s"
            title = f"cards of {_in_words(stages[stage])} with {obstacles} obstacle{plural} in round {number}"
            name = f"obstacles_{obstacles}_{stage}_round_{number}"
            topic = f"how easily the cards of {_in_words(stages[stage])} are discarded"
            column = Feature(name, "obstacles", title, f"{title.capitalize()}.", is_costly=True, topic=topic)
            yield column, partial(_with_obstacles, number, stages[stage], obstacles)


@cache
def _definitions(pack: Pack) -> dict[str, Definition]:
    deals = range(1, (len(pack) + PILES - 1) // PILES + 1)
    by_card = [definition for kind in _OF_A_CARD for definition in _by_card(kind, len(pack))]
    definitions = [*_totals(deals, pack.suits), *_by_deal(deals), *by_card, *_obstacle_counts(deals)]
    by_name = {column.name: (column, function) for column, function in definitions}
    assert len(by_name) == len(definitions), "two features have one name"
    return by_name


def _values(functions: list[Function], decks: Decks) -> Array:
    """Return `[feature, deck]`, as small integers if that loses nothing."""
    cards = Cards(decks)
    columns = [function(cards) for function in functions]
    values = np.array([count(column) if column.dtype == bool else column for column in columns])
    small = values.astype(np.int16)
    return small if values.dtype.kind in "iu" and np.array_equal(small, values) else values


def compute(pack: Pack, decks: Decks, names: Sequence[str]) -> FeatureMatrix:
    if not len(decks) or not len(names):
        return np.empty((len(decks), len(names)), np.int16)
    definitions = _definitions(pack)
    functions = [definitions[name][1] for name in names]
    return np.hstack([_values(functions, decks[start : start + _CHUNK]) for start in range(0, len(decks), _CHUNK)]).T


def counted_cards(pack: Pack, deck: Deck, names: Sequence[str]) -> dict[str, list[str]]:
    cards = Cards(deck[None])
    definitions = _definitions(pack)
    results = {name: definitions[name][1](cards) for name in names}
    return {
        name: [NAMES[card] for card in deck[marks.ravel()[: len(deck)]]]
        for name, marks in results.items()
        if marks.shape == cards.present.shape
    }


def _described(column: Feature) -> Feature:
    topic = column.topic or _TOPICS.get(column.family, column.family)
    return with_terms(column._replace(topic=topic, wording=_WORDINGS.get(column.name)), _TERMS)


@cache
def features_of(pack: Pack) -> FeatureSet:
    """Return the features whose meaning carries over to a pack."""
    definitions = _definitions(pack)

    def known(*names: str) -> tuple[str, ...]:
        return tuple(name for name in names if name in definitions)

    return FeatureSet(
        pack,
        tuple(_described(column) for column, _ in definitions.values()),
        _TERMS,
        partial(compute, pack),
        _STAMP,
        counted_cards=partial(counted_cards, pack),
        cluster_views=(
            known("beaten_early", "beaten_late", "met", "stranded"),
            known("unmet", "stranded"),
            known("unmet", "dead_deals"),
            known("unmet", "unmet_late", "dead_deals"),
        ),
        card_grid=tuple(tuple(column.name for column, _ in _by_card(kind, len(pack))) for kind in _OF_A_CARD),
    )
