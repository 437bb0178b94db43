"""The deck is a list that is really turned over: each card is (value, place at the start, face down, flipped)."""

from dataclasses import dataclass, replace
from itertools import permutations, product


@dataclass(frozen=True)
class Game:
    cards: tuple
    here: int = 0
    length: int = 0
    repeats: int = 0
    win_at: int | None = None
    flip_rank: int | None = None
    concede: bool = False
    conceded: bool = False

    @property
    def won(self):
        return self.length == self.win_at or all(down for _, _, down, _ in self.cards)

    def target(self, way):
        return (self.here + (1 if way == "F" else -1) * self.cards[self.here][0]) % len(self.cards)

    def turn(self, index):
        value, place, _, flipped = self.cards[index]
        cards = (*self.cards[:index], (value, place, True, True), *self.cards[index + 1 :])
        game = replace(self, cards=cards, here=index, length=self.length + 1)
        if value != self.flip_rank or flipped or game.won:
            return game
        over = tuple((value, place, not down, flipped) for value, place, down, flipped in reversed(cards))
        return replace(game, cards=over, here=len(cards) - 1 - index)

    def options(self):
        if self.won or self.conceded:
            return {}
        up = {way: self.turn(self.target(way)) for way in "FB" if not self.cards[self.target(way)][2]}
        down = [way for way in "FB" if way not in up]
        if self.repeats:
            return up | {way: replace(self, here=self.target(way), repeats=self.repeats - 1) for way in down}
        return up | {way: replace(self, conceded=True) for way in down if up and self.concede}

    def sensible(self):
        """Return the ways that a strategy chooses between."""
        options = self.options()
        conceding = {way: game for way, game in options.items() if game.conceded}
        return conceding or {way: game for way, game in options.items() if game.length > self.length} or options

    def less_visited(self):
        size, window = len(self.cards), range(1, max(card[0] for card in self.cards) + 1)
        ahead, behind = (sum(self.cards[(self.here + sign * k) % size][2] for k in window) for sign in (1, -1))
        return "F" if ahead < behind else "B"


def begin(deck, lose=None, **rules):
    cards = tuple((value, place, False, False) for place, value in enumerate(deck))
    return Game(cards, concede=lose == "concede", **rules).turn(0)


def endings(game):
    options = set(game.options().values())
    return [end for after in options for end in endings(after)] if options else [game]


def mean_length(game, forward):
    ways = game.sensible()
    if len(ways) == 2:
        return forward * mean_length(ways["F"], forward) + (1 - forward) * mean_length(ways["B"], forward)
    return mean_length(*ways.values(), forward) if ways else game.length


def play(game, choose):
    while ways := game.sensible():
        game = ways[choose(game) if len(ways) == 2 else min(ways)]
    return game


def solve(game):
    ends = endings(game)
    return {
        "best_length": max(end.length for end in ends),
        "shortest_length": min(end.length for end in ends),
        "winnable": any(end.won for end in ends),
        "cycle": any(end.won and any(end.cards[end.target(way)][1] == 0 for way in "FB") for end in ends),
    }


def replay(game, moves):
    for move in moves:
        game = game.options()[move]
    assert not game.options()
    return game


def orders(pack):
    return sorted(set(permutations(pack)))


def targets(deck, card):
    return {(card + deck[card]) % len(deck), (card - deck[card]) % len(deck)}


def hamiltonian_paths(deck, path):
    if len(path) == len(deck):
        return [path]
    return [found for card in targets(deck, path[-1]) - set(path) for found in hamiltonian_paths(deck, [*path, card])]


def loop_covers(deck):
    choices = product(*(targets(deck, card) - {card} for card in range(len(deck))))
    return sum(len(set(choice)) == len(deck) for choice in choices)
