"""Ways to write decks. Each layout takes lists of cards and returns the text of a file."""

import json
import random

SUITS = {
    "C": ("♣", "Clubs", 0xD0),
    "D": ("♦", "Diamonds", 0xC0),
    "H": ("♥", "Hearts", 0xB0),
    "S": ("♠", "Spades", 0xA0),
}
RANKS = "A23456789TJQK"
WORDS = dict(
    zip(
        RANKS,
        ["Ace", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine", "Ten", "Jack", "Queen", "King"],
        strict=True,
    )
)
NOTATIONS = {
    "plain": lambda r, s: r + s,
    "lower": lambda r, s: (r + s).lower(),
    "ten": lambda r, s: r.replace("T", "10") + s,
    "zero": lambda r, s: r.replace("T", "0") + s.lower(),
    "suit first": lambda r, s: s + r.replace("T", "10"),
    "symbol": lambda r, s: r + SUITS[s][0] + "\ufe0f",
    "symbol first": lambda r, s: SUITS[s][0] + r,
    "glyph": lambda r, s: chr(0x1F000 + SUITS[s][2] + RANKS.index(r) + 1 + (r in "QK")),
    "words": lambda r, s: f"{WORDS[r]} of {SUITS[s][1]}",
    "file names": lambda r, s: f"{r.replace('T', '10')}_of_{SUITS[s][1].lower()}",
    "hyphen": lambda r, s: f"{r}-{s}",
}


def wrapped(cards, width, between=" "):
    return "\n".join(between.join(cards[start : start + width]) for start in range(0, len(cards), width))


LAYOUTS = {
    "lines": lambda decks: "\n".join(map(" ".join, decks)),
    "commas": lambda decks: "\r\n".join(map(", ".join, decks)),
    "column": lambda decks: "\n".join(card for deck in decks for card in deck),
    "deals": lambda decks: "\n\n".join(f"Game {n}\n" + wrapped(deck, 4) for n, deck in enumerate(decks)),
    "labelled deals": lambda decks: "\n".join(
        f"Deal {n % 13 + 1}: {line}" for n, line in enumerate("\n".join(wrapped(d, 4) for d in decks).splitlines())
    ),
    "grid": lambda decks: "\n".join(wrapped(deck, 13, "\t") for deck in decks),
    "run on": lambda decks: wrapped([card for deck in decks for card in deck], 10),
    "numbered": lambda decks: "\n".join(f"{n}. {card}" for deck in decks for n, card in enumerate(deck, 1)),
    "json": json.dumps,
    "json indented": lambda decks: json.dumps(
        {"decks": [{"cards": deck} for deck in decks]}, indent=2, ensure_ascii=False
    ),
    "json lines": lambda decks: "\n".join(json.dumps({"note": "a } b", "deck": " ".join(deck)}) for deck in decks),
    "python": lambda decks: "\n".join(map(repr, decks)),
    "csv": lambda decks: (
        "My decks;;\n\nwhen;Deck;note\n" + "\n;;\n".join(f'2020-01-02;{" ".join(d)};"a; b\nc"' for d in decks)
    ),
    "csv wide": lambda decks: (
        ",".join(["id", *(f"card{n}" for n in range(1, 53))])
        + "".join(f"\n{n},{','.join(d)}" for n, d in enumerate(decks))
    ),
    "csv long": lambda decks: (
        "deck,position,card\n" + "\n".join(f"{n},{p},{c}" for n, d in enumerate(decks) for p, c in enumerate(d))
    ),
}


def piles(deck):
    return [deck[pile::4] for pile in range(4)]


def mixed(items):
    items = list(items)
    return random.Random(str(items)).sample(items, len(items))


def each(write, header=""):
    """Return a layout that puts the lines of each deck under one header."""
    return lambda decks: header + "\n".join(line for n, deck in enumerate(decks) for line in write(n, deck))


def columns(name, order):
    header = ",".join(name.format(index + 1) for index in order) + "\n"
    width = len(order)
    return each(lambda n, d: (",".join(d[start + index] for index in order) for start in range(0, 52, width)), header)


def dealt(deck):
    """Return each card with its deal and its pile."""
    return [(index // 4 + 1, index % 4 + 1, card) for index, card in enumerate(deck)]


# These state an order that is not the order on the page, or put cards where they are easily missed.
LAYOUTS |= {
    "hash ids": each(lambda n, d: [f"{['#1', '#N/A', '# mine'][n]},{' '.join(d)}"], "id,deck\n"),
    "positions": each(lambda n, d: (f"{p}.0,{c}" for p, c in mixed(enumerate(d, 1))), "position,card\n"),
    "positions with commas": each(lambda n, d: (f"{c};{p},0" for p, c in mixed(enumerate(d))), "Card;Order\n"),
    "numbered out of order": each(lambda n, d: (f"{p}. {c}" for p, c in mixed(enumerate(d, 1)))),
    "deals sorted as text": each(
        lambda n, d: sorted(f"Deal {p}: {line}" for p, line in enumerate(wrapped(d, 4).splitlines(), 1))
    ),
    "deal and pile": each(lambda n, d: (f"{n},{p},{r},{c}" for r, p, c in mixed(dealt(d))), "id,pile,deal,card\n"),
    "columns sorted as text": columns("card{}", sorted(range(52), key=lambda index: str(index + 1))),
    "columns in order": columns("card{}", range(52)),
    "bare numbers sorted as text": columns("{}", sorted(range(52), key=lambda index: str(index + 1))),
    "piles in columns": columns("Pile {}", [3, 1, 0, 2]),
    "numbered header": columns("{}", range(4)),
    "json positions": lambda decks: json.dumps(
        [{"cards": [{"position": p, "code": c} for p, c in mixed(enumerate(d))]} for d in decks]
    ),
    "bracketed": each(lambda n, d: [",".join(f"[{card}]" for card in d)]),
    "talon last": each(lambda n, d: [*d[:4], "Talon: " + " ".join(d[4:])]),
}

# Read row by row, each of these would be another deck.
REFUSED_LAYOUTS = {
    "labelled piles": each(lambda n, d: (f"Column {p}: {' '.join(pile)}" for p, pile in enumerate(piles(d), 1))),
    "lettered piles": each(
        lambda n, d: (f"Stack {p}: {' '.join(pile)}" for p, pile in zip("ABCD", piles(d), strict=True))
    ),
    "piles under headings": each(lambda n, d: (f"Pile {p}:\n{wrapped(pile, 1)}" for p, pile in enumerate(piles(d), 1))),
    "piles under comments": each(lambda n, d: (f"# pile {p}\n{' '.join(pile)}" for p, pile in enumerate(piles(d)))),
    "piles in cells": each(lambda n, d: (f"Pile {p},{','.join(pile)}" for p, pile in enumerate(piles(d), 1))),
    "a pile a cell": each(lambda n, d: [",".join(map(" ".join, piles(d)))], "pile1,pile2,pile3,pile4\n"),
    "column of piles": each(lambda n, d: (f"{p},{' '.join(pile)}" for p, pile in enumerate(piles(d))), "pile,cards\n"),
    "sorted by pile": each(lambda n, d: (f"{p},{c}" for p, pile in enumerate(piles(d)) for c in pile), "pile,card\n"),
    "deals in columns": each(lambda n, d: map(",".join, piles(d)), ",".join(f"deal{n}" for n in range(1, 14)) + "\n"),
    "numbered piles": each(lambda n, d: (f"{p}. {c}" for pile in piles(d) for p, c in enumerate(pile, 1))),
    "counted down": each(lambda n, d: (f"{p}. {c}" for p, c in reversed(list(enumerate(d, 1))))),
    "talon first": each(lambda n, d: ["Talon: " + " ".join(d[4:]), *d[:4]]),
    "json piles": lambda decks: json.dumps(
        [{"cards": [{"pile": p, "code": c} for p, pile in enumerate(piles(d)) for c in pile]} for d in decks]
    ),
    "json tableau": each(lambda n, d: [json.dumps({"stock": d[4:], "tableau": d[:4]})]),
}
