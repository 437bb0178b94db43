import csv
import io
import json
import random

import numpy as np
import openpyxl
import pandas as pd
import pytest

import patience_ml as pm
from patience_ml.decks.check import Reading
from patience_ml.decks.pack import suited_pack
from patience_ml.decks.reader import read_decks
from tests.conftest import DEAL_1, HERE, rows, run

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
DECKS = pm.read_decks(seed=1, count=3)["deck"].tolist()


def read(source, **options):
    return pm.read_decks(source, **options)["deck"].tolist()


def ranks_of(deck):
    return " ".join(str(RANKS.index(card[0]) + 1) for card in deck.split())


@pytest.mark.parametrize("path", sorted((HERE / "decks" / "ordinary").iterdir()), ids=lambda path: path.name)
def test_ordinary_files(path):
    assert read(path) == [DEAL_1]
    assert read(path, game="no-deal") == [ranks_of(DEAL_1)]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("duplicate", ["JC comes twice", "positions 4 and 52", "6H is missing"]),
        ("one-short", ["6H is missing"]),
        ("typo", ["'KX'", "card 10", "line 1"]),
        ("joker", ["card 53 is a joker"]),
        ("bare-integers", ["several encodings", "--encoding"]),
        ("empty", ["empty"]),
    ],
)
def test_wrong_files(name, words):
    result = run("play", HERE / "decks" / "wrong" / f"{name}.txt", code=2)
    assert result.stdout == ""
    assert len(result.stderr.splitlines()) == 1
    assert all(word in result.stderr for word in words)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_notation_round_trips(layout):
    generator = random.Random(layout)
    for name, spell in NOTATIONS.items():
        decks = [generator.sample(DEAL_1.split(), 52) for _ in range(generator.randint(1, 3))]
        text = LAYOUTS[layout]([[spell(*card) for card in deck] for deck in decks])
        charset = generator.choice(["utf-8", "utf-8-sig", "utf-16", "utf-32"])
        assert read(text.encode(charset)) == list(map(" ".join, decks)), name


@pytest.mark.parametrize("layout", LAYOUTS)
def test_bare_ranks_round_trip(layout):
    decks = list(map(ranks_of, DECKS))
    assert read(LAYOUTS[layout]([deck.split() for deck in decks]), game="no-deal") == decks


@pytest.mark.parametrize("name", ["plain", "ten", "zero", "suit first", "symbol", "glyph"])
def test_cards_without_separators(name):
    assert read("\n".join("".join(NOTATIONS[name](*card) for card in deck.split()) for deck in DECKS)) == DECKS


@pytest.mark.parametrize(
    ("encoding", "start"),
    [("microsoft", "AC AD AH AS 2C"), ("pysol", "AC 2C 3C"), ("rlcard", "AS 2S 3S"), ("phevaluator", "2C 2D 2H 2S")],
)
def test_integer_codes(encoding, start):
    assert read(np.arange(52), encoding=encoding)[0].startswith(start)
    assert read(",".join(map(str, range(52))), encoding=encoding)[0].startswith(start)
    assert read(str(list(range(52))), encoding=encoding, from_end=True)[0].split()[::-1][:3] == start.split()[:3]
    with pytest.raises(pm.DeckError, match="codes run from 0 to 51"):
        read(np.arange(1, 53), encoding=encoding)


def test_python_objects():
    lists = [deck.split() for deck in DECKS]
    for source in (
        DECKS,
        lists,
        np.array(lists),
        pd.Series(DECKS),
        pd.DataFrame(lists),
        pd.DataFrame({"x": 1, "deck": DECKS}),
        io.StringIO("\n".join(DECKS)),
    ):
        assert read(source) == DECKS
    assert read(lists[0]) == DECKS[:1]
    assert read(np.array([ranks_of(deck).split() for deck in DECKS], float), game="no-deal") == list(
        map(ranks_of, DECKS)
    )


def test_tables_as_pandas_and_numpy_save_them():
    cards, ranks = pd.DataFrame([deck.split() for deck in DECKS]), np.array([ranks_of(d).split() for d in DECKS], int)
    for index in (True, False):
        assert read(cards.to_csv(index=index)) == DECKS
        assert read(pd.DataFrame(ranks).to_csv(index=index), game="no-deal") == list(map(ranks_of, DECKS))
    np.savetxt("ranks.txt", ranks)
    assert read("ranks.txt", game="no-deal") == list(map(ranks_of, DECKS))
    with pytest.raises(pm.DeckError, match="a header or a sorted pack"):
        read(pd.DataFrame([range(51, -1, -1)]).to_csv(index=False), encoding="pysol")
    assert pm.predict(pd.Series(DECKS, index=[7, 3, 5])).index.tolist() == [7, 3, 5]


def test_labels_are_ids():
    assert pm.read_decks(f"alice: {DECKS[0]}\nbob: {DECKS[1]} # his best")["id"].tolist() == ["alice", "bob"]


def test_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on my games"])
    sheet = book.create_sheet("Decks")
    for row in (["Friday"], [], ["id", "deck", "won"], ["007", DECKS[0], True], [], [8, DECKS[1]]):
        sheet.append(row)
    book.save(tmp_path / "decks.xlsx")
    assert pm.read_decks("decks.xlsx").to_numpy().tolist() == [["007", DECKS[0]], ["8", DECKS[1]]]


@pytest.mark.parametrize("form", ["csv", "jsonl"])
@pytest.mark.parametrize(("command", "game"), [("play", "patience"), ("solve", "no-deal"), ("predict", "patience")])
def test_our_own_output_and_its_ids(form, command, game):
    ids = ["007", "=1+1", 'a "b", c']
    given = json.dumps([{"id": name, "deck": deck} for name, deck in zip(ids, DECKS, strict=True)])
    output = run(command, "-", "--game", game, "--format", form, stdin=given).stdout
    if form == "csv":
        assert [row["id"] for row in csv.DictReader(io.StringIO(output))] == ["007", "'=1+1", 'a "b", c']
    again = pm.read_decks(output, game)
    assert again["id"].tolist() == ids
    assert again["deck"].tolist() == read(DECKS, game=game)


@pytest.mark.parametrize("layout", ["lines", "commas", "deals", "json", "json lines", "csv", "csv long"])
@pytest.mark.parametrize("spoil", [lambda deck: deck[:-1], lambda deck: [*deck[:7], "KX", *deck[8:]]])
def test_a_bad_deck_is_named_and_can_be_skipped(layout, spoil, caplog):
    text = LAYOUTS[layout]([DECKS[0].split(), spoil(DECKS[1].split()), DECKS[2].split()])
    with pytest.raises(pm.DeckError, match=r"line \d+.*(is missing|'KX')"):
        read(text)
    assert read(text, skip_invalid=True) == DECKS[::2]
    assert caplog.text.count("Skipped") == 1


@pytest.mark.parametrize("junk", ["oops", "not a deck", "AS KD"])
def test_junk_in_place_of_a_deck_is_never_passed_over_in_silence(junk):
    for source in (
        f"{DECKS[0]}\n{junk}\n{DECKS[1]}",
        [DECKS[0], junk, DECKS[1]],
        f"who,deck\nx,{junk}\ny,{DECKS[0]}\nz,{DECKS[1]}",
    ):
        with pytest.raises(pm.DeckError, match=r"(line|item) 2"):
            read(source)
        assert read(source, skip_invalid=True) == DECKS[:2]


def test_text_pasted_from_a_page():
    for text in (DEAL_1, json.dumps({"deck": DEAL_1})):
        assert read(f"```text\n// mine\n{text}\n```\n") == [DEAL_1]


def test_a_broken_line_of_json_lines_can_be_skipped():
    text = f'{{"deck": "{DECKS[0]}"}}\n{{"deck": "AS\n{{"deck": "{DECKS[1]}"}}\n'
    assert "line 2: not valid JSON" in run("play", "-", stdin=text, code=2).stderr
    assert [row["deck"] for row in rows("play", "-", "--skip-invalid", stdin=text)] == DECKS[:2]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (ranks_of(DEAL_1), "bare ranks"),
        ("missing.csv", "cannot read missing.csv"),
        (b"\x89PNG\0\1\2" * 9, "not text"),
        (b"PK\3\4 nothing", "not a readable xlsx"),
        ("hello there", "no cards found"),
        (
            "position,card\n" + "\n".join(f"{52 - n},{card}" for n, card in enumerate(DEAL_1.split())),
            "sort by position",
        ),
        ("[" * 100_000, "nested more than 16 deep"),
        ("AS " * 400_000, "longer than 1,048,576"),
        ('{"deck": "' + "A" * 2_000_000, "more than 1,048,576"),
        (7, "not int"),
        (set(DEAL_1.split()), "a set has no order"),
        ({"a": DEAL_1}, "no deck under the keys a"),
        (json.dumps([{"position": 52 - n, "code": card} for n, card in enumerate(DEAL_1.split())]), "sort by position"),
        ({"cards": [{"position": 52 - n, "code": card} for n, card in enumerate(DEAL_1.split())]}, "sort by position"),
        ("\n".join(f"Pile {n + 1}: {' '.join(DEAL_1.split()[n::4])}" for n in range(4)), "these rows are piles"),
        ("\n".join(map(",".join, zip(*map(str.split, DECKS[:2]), strict=True))), "transpose"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else type(value).__name__,
)
def test_refusals(source, cause):
    with pytest.raises(pm.DeckError, match=cause):
        read(source)


@pytest.mark.parametrize("layout", ["lines", "json"])
def test_large_files_stream(layout):
    stream = io.BytesIO(LAYOUTS[layout]([DEAL_1.split()] * 5000).encode())
    entries = read_decks(stream, Reading(suited_pack()))
    next(entries)
    assert stream.tell() < 150_000
    assert sum(1 for _ in entries) == 4999
