"""Each feature as its printed meaning tells a reader to work it out, with cards as text."""

from collections import Counter
from math import inf

import numpy as np
from scipy.optimize import linear_sum_assignment

from tests.naive.no_deal import targets
from tests.naive.patience import beats, rank


class Layout:
    """A Patience deck in rows of four."""

    def __init__(self, deck):
        self.deck = deck
        self.deal = {card: place // 4 + 1 for place, card in enumerate(deck)}
        self.pile = {card: place % 4 + 1 for place, card in enumerate(deck)}

    def of(self, *deals):
        return [card for card in self.deck if self.deal[card] in deals]

    def higher(self, card):
        return [other for other in self.deck if beats(other, card)]

    def dealt_on(self, card, up_to):
        deals = range(self.deal[card] + 1, up_to + 1)
        return [other for other in self.of(*deals) if self.pile[other] == self.pile[card]]

    def beaten(self, card):
        return any(self.deal[other] == self.deal[card] for other in self.higher(card))

    def met_by(self, card, step):
        for other in self.higher(card):
            if self.deal[other] == self.deal[card] + step and not self.beaten(card):
                earlier = min(card, other, key=self.deal.get)
                if any(map(self.beaten, self.dealt_on(earlier, self.deal[earlier] + 1))):
                    return True
        return False

    def met(self, card):
        return self.met_by(card, 1) or self.met_by(card, -1)

    def unmet(self, card):
        return card[0] != "A" and not self.beaten(card) and not self.met(card)

    def stranded(self, card):
        return card[0] != "A" and not any(self.deal[other] >= self.deal[card] for other in self.higher(card))

    def covered(self, card):
        next_cards = self.dealt_on(card, self.deal[card] + 1)
        return card[0] != "A" and not self.beaten(card) and any(not self.beaten(other) for other in next_cards)

    def obstacles(self, card, in_the_way):
        counts = []
        for other in self.higher(card):
            if self.pile[other] != self.pile[card]:
                earlier, later = sorted([card, other], key=self.deal.get)
                counts.append(len(in_the_way.intersection(self.dealt_on(earlier, self.deal[later]))))
        return min(counts, default=inf)


def patience(deck, stages):
    """`stages` has the deals of the early, the middle and the late counts of obstacles."""
    layout = Layout(deck)
    deals = sorted(set(layout.deal.values()))
    early, late = layout.of(*deals[:-3]), layout.of(*deals[-3:])
    aces = [card for card in deck if card[0] == "A"]
    suits = list(dict.fromkeys(card[1] for card in deck))
    found = {
        "beaten_early": sum(map(layout.beaten, early)),
        "beaten_late": sum(map(layout.beaten, late)),
        "stranded": sum(map(layout.stranded, deck)),
        "met": sum(map(layout.met, deck)),
        "unmet": sum(map(layout.unmet, deck)),
        "unmet_late": sum(map(layout.unmet, late)),
        "unmet_by_deal": sum(4 + layout.deal[card] for card in deck if layout.unmet(card)) // 8,
        "aces_late": sum(ace in late for ace in aces),
        "ace_piles": len({layout.pile[ace] for ace in aces}),
        "ace_deals": sum(layout.deal[ace] for ace in aces),
        "rising_pairs": sum(beats(later, card) for at, card in enumerate(deck) for later in deck[at:]) // 4,
        "suit_neighbours": sum(deck[at][1] == deck[at - 1][1] for at in range(1, len(deck))),
        "rank_neighbours": sum(abs(rank(deck[at]) - rank(deck[at - 1])) <= 1 for at in range(1, len(deck))),
    }
    if len(suits) == 4:
        four_suits = [deal for deal in deals if len({card[1] for card in layout.of(deal)}) == 4]
        found |= {"dead_deals": len(four_suits), "last_dead_deal": max(four_suits, default=0)}
    for deal in deals:
        cards = layout.of(deal)
        found[f"beaten_{deal}"] = sum(map(layout.beaten, cards))
        found[f"aces_{deal}"] = sum(card in aces for card in cards)
        found[f"stranded_{deal}"] = sum(map(layout.stranded, cards))
        if deal < deals[-1]:
            found[f"met_by_next_{deal}"] = sum(layout.met_by(card, 1) for card in cards)
            found[f"covered_{deal}"] = sum(map(layout.covered, cards))
        if deal > 1:
            found[f"met_by_previous_{deal}"] = sum(layout.met_by(card, -1) for card in cards)
    for card in deck:
        place = f"{layout.deal[card]}_{layout.pile[card]}"
        found[f"rank_{place}"] = rank(card)
        found[f"suit_{place}"] = suits.index(card[1])
        found[f"beaten_{place}"] = layout.beaten(card)
    in_the_way = {card for card in deck if not layout.beaten(card)}
    for number in (1, 2, 3):
        obstacles = {card: layout.obstacles(card, in_the_way) for card in deck}
        for stage, some in zip(("early", "middle", "late"), stages, strict=False):
            having = Counter(obstacles[card] for card in layout.of(*some))
            found |= {f"obstacles_{count}_{stage}_round_{number}": having[count] for count in (0, 1, 2)}
        in_the_way = {card for card in deck if obstacles[card] != 0}
    return found


def reachable(deck, avoiding=None):
    reached, waiting = {0}, [0]
    while waiting:
        new = targets(deck, waiting.pop()) - reached - {avoiding}
        reached |= new
        waiting += new
    return reached


def matching(arrows):
    owner = {}

    def place(card, tried):
        for target in arrows[card] - tried:
            tried.add(target)
            if target not in owner or place(owner[target], tried):
                owner[target] = card
                return True
        return False

    return sum(place(card, set()) for card in arrows)


def graph_features(deck):
    cards, reached = range(len(deck)), reachable(deck)
    passed = {card: {0} | {o for o in reached - {card} if card not in reachable(deck, o)} for card in reached}
    useful = {card: targets(deck, card) - passed[card] for card in reached}
    fed = [sum(card in targets(deck, other) for other in cards) for card in cards]
    pairs = [(a, b) for a in cards for b in targets(deck, a)]
    return useful, {
        "matching_bound": 1 + matching({card: targets(deck, card) - {0} for card in reached}),
        "useful_bound": 1 + matching(useful),
        "reachable": len(reached),
        "dead_ends": sum(not arrows for arrows in useful.values()),
        "useless_arrows": sum(2 - len(arrows) for arrows in useful.values()),
        "bottlenecks": len(set().union(*passed.values()) - {0}),
        "mutual_pairs": sum(a in targets(deck, b) for a, b in pairs) // 2,
        "triangles": sum(a in targets(deck, c) for a, b in pairs for c in targets(deck, b)) // 3,
        "top_feeders": fed[0],
        "orphans": fed.count(0),
        "fed_once": fed.count(1),
        "fed_twice": fed.count(2),
        "hubs": sum(count >= 4 for count in fed),
        "rank_neighbours": sum(abs(deck[card] - deck[card - 1]) <= 1 for card in cards[1:]),
    }


def cover(useful):
    costs = np.full((52, 52), 999)
    np.fill_diagonal(costs, 1)
    costs[:, 0] = 0
    for card, hops in useful.items():
        costs[card, list(hops)] = 0
    return 52 - costs[linear_sum_assignment(costs)].sum()


def diffusion(deck, useful, fade):
    """The measures of a wander by linear algebra, which defines the two estimates."""
    flows = np.zeros((52, 52))
    for card, hops in useful.items():
        flows[card, list(hops)] = fade / max(len(hops), 1)

    def green(without=None):
        cut = flows.copy()
        if without is not None:
            cut[:, without] = 0
        return np.linalg.inv(np.eye(52) - cut)

    whole, avoiding = green(), [green(card) for card in range(52)]

    def passage(start, end, without):
        return avoiding[without][start, end] / avoiding[without][end, end] if start != without else 0

    spread = cornered = looped = 0
    for card in useful:
        a, b = targets(deck, card)
        shares = [passage(0, one, card) * whole[one, card] / whole[0, card] for one in (a, b)]
        both = sum(
            min(passage(0, first, card), passage(0, first, second))
            * passage(first, second, card)
            * whole[second, card]
            / whole[0, card]
            for first, second in ((a, b), (b, a))
        )
        arriving = whole[0, card] / whole[card, card]
        spread, looped = spread + arriving, looped + arriving * sum(shares)
        cornered += arriving * min(max(both, sum(shares) - 1), *shares)
    return {
        "mass": whole[0].sum(),
        "spread": spread,
        "cornered": cornered,
        "cornered_share": cornered / spread,
        "looped": looped,
    }


def wander(deck, useful, fade, generator):
    """Take one, and count what it does."""
    visits = [0]
    looped = cornered = 0
    while generator.random() < fade and useful[visits[-1]]:
        card = generator.choice(sorted(useful[visits[-1]]))
        if card not in visits:
            back = len(targets(deck, card) & set(visits))
            looped += back
            cornered += back == 2
        visits.append(card)
    return {"mass": len(visits), "spread": len(set(visits)), "looped": looped, "cornered": cornered}
