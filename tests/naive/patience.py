"""Cards are text such as "7H", and piles are tuples from the bottom up."""

from functools import cache

EMPTY = ((), (), (), ())


def rank(card):
    return "23456789TJQKA".index(card[0]) + 2


def beats(high, low):
    return high[1] == low[1] and rank(high) > rank(low)


def deal(piles, cards):
    return tuple(pile + tuple(cards[index : index + 1]) for index, pile in enumerate(piles))


def without_top(piles, source):
    return tuple(pile[:-1] if index == source else pile for index, pile in enumerate(piles))


def discards(piles):
    tops = [pile[-1] for pile in piles if pile]
    return {
        f"discard {pile[-1]}": without_top(piles, index)
        for index, pile in enumerate(piles)
        if pile and any(beats(top, pile[-1]) for top in tops)
    }


def moves(piles, any_card, lone):
    found = {}
    for source, pile in enumerate(piles):
        if len(pile) > (0 if lone else 1) and (any_card or pile[-1][0] == "A"):
            for gap in (index for index in range(4) if not piles[index]):
                after = list(without_top(piles, source))
                after[gap] = (pile[-1],)
                found[f"move {pile[-1]} {gap + 1}"] = tuple(after)
    return found


def score(piles, deck):
    return sum(map(len, piles)) - sum(card[0] == "A" for card in deck)


def standard_tables(deck, any_card):
    piles, tables = EMPTY, []
    for start in range(0, len(deck), 4):
        piles = deal(piles, deck[start : start + 4])
        while options := discards(piles) or moves(piles, any_card, lone=False):
            piles = options[max(options, key=lambda move: rank(move.split()[1]))]
        tables.append(piles)
    return tables


def walk(deck, any_card):
    return [score(piles, deck) for piles in standard_tables(deck, any_card)]


def best_score(deck, any_card, lone, compulsory, piles=EMPTY, dealt=0):
    """Try every legal action in every order."""

    @cache
    def from_turn(piles, dealt):
        reached, waiting = {piles}, [piles]
        while waiting:
            table = waiting.pop()
            new = {*discards(table).values(), *moves(table, any_card, lone).values()} - reached
            reached |= new
            waiting += new
        ends = [table for table in reached if not (compulsory and discards(table))]
        if dealt >= len(deck):
            return min(score(table, deck) for table in ends)
        return min(from_turn(deal(table, deck[dealt : dealt + 4]), dealt + 4) for table in ends)

    return from_turn(piles, dealt)


def follow(deck, played, any_card, lone, compulsory):
    piles, dealt = EMPTY, 0
    for move in played:
        if move == "deal":
            assert dealt < len(deck)
            assert not (compulsory and discards(piles))
            piles, dealt = deal(piles, deck[dealt : dealt + 4]), dealt + 4
        else:
            piles = (discards(piles) | moves(piles, any_card, lone))[move]
    return piles, dealt


def replay(deck, played, any_card, lone, compulsory):
    piles, dealt = follow(deck, played, any_card, lone, compulsory)
    assert dealt >= len(deck)
    assert not (compulsory and discards(piles))
    return score(piles, deck)


def casual_score(deck, below):
    piles = EMPTY
    for start in range(0, len(deck), 4):
        piles = deal(piles, deck[start : start + 4])
        while options := discards(piles) or moves(piles, any_card=True, lone=False):
            if discards(piles):
                piles = next(iter(options.values()))
                continue
            helpful = [move for move in options if discards(options[move])]
            cards = list(dict.fromkeys(move.split()[1] for move in helpful or options))
            card, gaps = cards[below(len(cards))], [index + 1 for index in range(4) if not piles[index]]
            piles = options[f"move {card} {gaps[below(len(gaps))]}"]
    return score(piles, deck)


def keenness(piles, card):
    [pile] = [pile for pile in piles if pile and pile[-1] == card]
    below, others = pile[-2], [other[-1] for other in piles if other and other != pile]
    goes = any(beats(top, below) for top in [card, *others])
    strikes = any(beats(below, top) for top in others)
    return rank(card) + 128 * beats(below, card) + 32 * goes + 48 * (goes and len(pile) == 2) + 24 * strikes


def keen_piles(piles, stock, any_card):
    for start in range(0, len(stock), 4):
        piles = deal(piles, stock[start : start + 4])
        while options := discards(piles) or moves(piles, any_card, lone=False):
            worth = {move: move.startswith("move") and keenness(piles, move.split()[1]) for move in options}
            piles = options[max(options, key=worth.get)]
    return piles


def contest(tables, unseen, shuffled):
    """Return the tables from the best to the worst, each with the cards that its rollouts left."""
    ranking, results = list(tables), {table: [] for table in tables}
    alive = len(ranking)
    for batches in (1, 1, 2, 2, 3, 3):
        for _ in range(64 * batches):
            unseen = shuffled(unseen)
            for turn in range(4):
                cut = turn * (len(unseen) // 4 | 1) % len(unseen)
                for table in ranking[:alive]:
                    results[table].append(sum(map(len, keen_piles(table, unseen[cut:] + unseen[:cut], True))))
        ranking[:alive] = sorted(ranking[:alive], key=lambda table: -sum(0.45**left for left in results[table]))
        alive = min(16, (alive + 1) // 2)
        if alive == 1:
            break
    return [(table, results[table]) for table in ranking]


def persistent_turn(piles, any_card, lone, compulsory, below):
    while True:
        while compulsory and discards(piles):
            piles = next(iter(discards(piles).values()))
        legal = moves(piles, any_card, lone)
        if not legal and not discards(piles):
            return piles
        covering = moves(piles, any_card, lone=False)
        options = [move for move in covering if discards(covering[move])] or covering
        if below(32) == 0:
            options = legal if below(2) else []
        elif tables := list(discards(piles).values()):
            piles = tables[below(len(tables))]
            continue
        if not options:
            return piles
        cards = list(dict.fromkeys(move.split()[1] for move in options))
        gaps = [index + 1 for index in range(4) if not piles[index]]
        piles = legal[f"move {cards[below(len(cards))]} {gaps[below(len(gaps))]}"]


def persistent_scores(deck, rules, tries, below):
    """Return the score that is held after each try, up to a win."""
    deals = [deck[start : start + 4] for start in range(0, len(deck), 4)]
    held = None
    tables = [EMPTY]
    scores = []
    while len(scores) < tries and 0 not in scores:
        if held:
            tables = held[: below(len(deals)) + 1]
        for cards in deals[len(tables) - 1 :]:
            tables.append(persistent_turn(deal(tables[-1], cards), *rules, below))
        if not held or score(tables[-1], deck) <= scores[-1]:
            held = tables
        scores.append(score(held[-1], deck))
    return scores
