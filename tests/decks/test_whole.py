"""No card is lost, a header is obeyed or refused, and neither points nor prose are taken for cards."""

import json

import pandas as pd
import pytest

import patience_ml as pm
from patience_ml.decks.pack import NAMES
from tests.conftest import HERE, run
from tests.decks.layouts import NOTATIONS, RANKS, SUITS, WORDS, columns, mixed, wrapped
from tests.decks.reading import ranks_of, read
from tests.decks.test_reader_layouts import CARDS, DEALS, GAMES, as_in, joined, sheet, workbook

SAMPLES = HERE / "samples" / "whole"
REFUSED = {
    "typo-on-a-sheet.xlsx": "sheet Tue, row 5 and row 22: 3C comes twice",
    "hash-label.txt": "line 2: the comment '#2 QD",
    "key-twice.json": "the key 'deck' comes twice",
    "gap-in-column.csv": "line 3: the deck is empty",
    "halves.csv": "the header 'Cards 1-26, Cards 27-52'",
}
FIRST, SECOND = DEALS[:2]
DECK = CARDS[0]


@pytest.mark.parametrize("path", sorted(SAMPLES.iterdir()), ids=lambda path: path.name)
def test_samples(path):
    if path.name in REFUSED:
        assert REFUSED[path.name] in run("play", path, code=2).stderr
    else:
        assert read(path) == [FIRST]
        assert read(path, game="no-deal") == [ranks_of(FIRST)]


def commented(lines):
    return "".join(f"# {line}\n" for line in lines.splitlines())


LOSSES = {
    "comment": (lambda deck, lost: f"{deck}\n// was {lost}", "line 2: the comment"),
    "late comment": (lambda deck, lost: f"{deck} # was {lost}", "line 1: the comment"),
    "comments": (lambda deck, lost: commented(wrapped(lost.split(), 4)) + deck, "line 1: the comment"),
    "a card a comment": (lambda deck, lost: commented(wrapped(lost.split(), 1)) + deck, "line 1: the comment"),
    "comment in JSON": (lambda deck, lost: f"// {lost}\n{json.dumps([deck])}", "a comment"),
    "cell": (lambda deck, lost: f"deck,other\n{deck},{lost}", "'other'"),
    "cell of results": (lambda deck, lost: f"game,deck,deck2,score\n1,{deck},{lost},3", "'deck2'"),
    "key": (lambda deck, lost: json.dumps({"deck": deck, "old": lost.split()}), "'old'"),
    "key of prose": (lambda deck, lost: json.dumps({"decks": [deck], "old": "so it went " * 50 + lost}), "'old'"),
    "key twice": (lambda deck, lost: f'[{{"ann": "{lost}", "ann": "{deck}"}}]', "'ann' comes twice"),
    "key beside a table": (lambda deck, lost: {"columns": ["deck"], "data": [[deck]], "old": lost}, "'old'"),
    "hidden sheet": (lambda deck, lost: workbook(sheet([[lost]], "hidden"), decks=[deck] * 3), "Other is hidden"),
    "sheet": (
        lambda deck, lost: workbook(sheet([["Place", "Card"], *enumerate(lost.split())]), decks=[deck] * 3),
        "sheet Other",
    ),
}


@GAMES
@pytest.mark.parametrize(("write", "cause"), LOSSES.values(), ids=LOSSES)
def test_half_a_deck_is_never_lost(write, cause, game):
    deck, other, _ = as_in(game)
    for count in (26, 51):
        with pytest.raises(pm.DeckError, match=cause):
            read(write(" ".join(deck), " ".join(other[:count])), game=game)


def test_a_second_column_of_cards_is_never_lost():
    with pytest.raises(pm.DeckError, match="'other' holds a second deck"):
        read(pd.DataFrame({"card": DECK, "other": CARDS[1]}), from_start=True)


@pytest.mark.parametrize(
    "other", [SECOND, [{"face": "up", "code": card} for card in CARDS[1]]], ids=["text", "records"]
)
def test_a_second_deck_in_any_record_is_never_lost(other):
    more = {"score": 3} if isinstance(other, str) else {}
    with pytest.raises(pm.DeckError, match="'other' holds a second deck"):
        read({"game": "patience", "deck": FIRST, "other": other, **more})


def test_lost_cards_can_be_skipped():
    assert read(SAMPLES / "hash-label.txt", skip_invalid=True) == DEALS[::2]


def test_cards_that_are_no_other_deck_are_harmless():
    moves = ", ".join(f"discard {card}" for card in CARDS[1])
    symbols = " ".join(NOTATIONS["symbol"](*card) for card in DECK)
    for other in (moves, symbols, " ".join(NAMES), " ".join(CARDS[1][:20])):
        assert read({"deck": FIRST, "more": other}) == read(f"{FIRST} # {other}") == [FIRST]
    assert read(f'{{"note": "mine", "note": "good", "deck": "{FIRST}"}}') == [FIRST]


@pytest.mark.parametrize(
    "header",
    [
        "First half,Second half",
        "Teil 1,Teil 2",
        "Left,Right",
        "1-13,14-26,27-39,40-52",
        "card1,card14,card27,card40",
        "Part 1,Part 2,Part 3,Part 4",
    ],
)
def test_a_header_that_may_run_down_the_columns_is_refused(header):
    height = 52 // len(header.split(","))
    text = "\n".join([header, *(",".join(DECK[row::height]) for row in range(height))])
    with pytest.raises(pm.DeckError, match=f"header '{header.replace(',', ', ')}'.*--from-start"):
        read(text)
    assert read(text, from_start=True)[0].split()[:2] == [DECK[0], DECK[height]]


@pytest.mark.parametrize(
    "text",
    [
        "First half   Second half\n" + "\n".join(" ".join(DECK[row::26]) for row in range(26)),
        ",".join(f"x{n // 13 + 1}y{n % 13 + 1}" for n in range(52)) + "\n" + ",".join(DECK),
        f"second half,first half\n{' '.join(DECK[26:])},{' '.join(DECK[:26])}",
    ],
    ids=range(3),
)
def test_other_headers_that_name_unknown_places(text):
    with pytest.raises(pm.DeckError, match="the header"):
        read(text)


def test_labelled_halves_must_come_in_order():
    assert read({"first_half": DECK[:26], "second_half": DECK[26:]}) == [FIRST]
    with pytest.raises(pm.DeckError, match="'second_half' may not be the first part"):
        read({"second_half": DECK[26:], "first_half": DECK[:26]})


@pytest.mark.parametrize("name", ["c_{}", "C {}", "c.{}", "card_{}"])
def test_a_clear_header_is_obeyed(name):
    assert read(columns(name, mixed(range(52)))(CARDS)) == DEALS


def test_a_table_with_our_names_still_obeys_its_positions():
    table = pd.read_csv(SAMPLES / "like-our-output.csv")
    assert read(table) == read(table.to_json(orient="records")) == [FIRST]


RESTATED = {
    "points": lambda rank, suit: min(RANKS.index(rank) + 1, 10),
    "strength": lambda rank, suit: (RANKS.index(rank) - 1) % 13 + 1,
    "colour": lambda rank, suit: int(suit in "DH"),
    "Hearts": lambda rank, suit: 13 if rank + suit == "QS" else int(suit == "H"),
    "code": lambda rank, suit: 13 * "SHDC".index(suit) + RANKS.index(rank),
}


@pytest.mark.parametrize("restate", RESTATED.values(), ids=RESTATED)
@pytest.mark.parametrize("names", [("face", "value"), ("value", "rank"), ("name", "value"), ("figure", "rank")])
def test_a_column_that_restates_the_card_never_outranks_its_name(names, restate):
    name, worth = names
    worths = [restate(*card) for card in DECK]
    faces = [WORDS[rank] if rank in "AJQK" else rank.replace("T", "10") for rank, _ in DECK]
    table = pd.DataFrame({name: faces, "suit": [SUITS[suit][1] for _, suit in DECK], worth: worths})
    for source in (table, table.iloc[:, ::-1].to_csv(), table.to_csv(index=False, header=False), table.to_json()):
        assert read(source) == [FIRST]
    assert read(table.to_json(orient="records")) == [FIRST]
    assert read(pd.DataFrame({"position": range(52), "card": DECK, worth: worths}).sample(52, random_state=0)) == [
        FIRST
    ]


def test_lone_records_whose_keys_disagree_on_the_rank_are_refused():
    records = ({"figure": rank, "suit": suit, "rank": RESTATED["strength"](rank, suit)} for rank, suit in DECK)
    with pytest.raises(pm.DeckError, match="'figure' names other ranks"):
        read("\n".join(map(json.dumps, records)))


@GAMES
@pytest.mark.parametrize("title", ["Queen Street club", "Queen of Hearts", "Kings club", "Jack's club", "Jack"])
@pytest.mark.parametrize("width", [1, 4, 52])
def test_a_title_in_the_words_of_the_game_is_no_card(title, width, game):
    decks = as_in(game)
    text = "".join(f"{title}\n{wrapped(deck, width)}\n" for deck in decks) + title
    assert read(text, game=game) == joined(decks)


@GAMES
def test_a_name_in_the_words_of_the_game_is_no_card(game):
    name = "Queen of Hearts" if game == "patience" else "Jack"
    deck = as_in(game)[0]
    assert pm.read_decks(",".join([name, *deck]), game).to_dict("list") == {"id": [name], "deck": joined([deck])}


def test_a_first_card_in_words_is_no_title():
    assert read("\n".join(["Jack of Diamonds", *DECK[1:]])) == [FIRST]


@pytest.mark.parametrize(
    "note",
    [
        "Lost from the bottom of pile 3",
        "Ace at the bottom from the first deal",
        "I was right to wait with two cards left",
    ],
)
def test_a_note_in_the_words_of_the_game_says_nothing_of_order(note):
    notes = {5: note, 20: "now pile 2 is empty again", 40: "and so is pile 1 here"}
    table = pd.DataFrame({"card": DECK, "notes": [notes.get(place) for place in range(52)]})
    assert read(table) == read(f"{note}\n{FIRST}") == [FIRST]


@pytest.mark.parametrize("charset", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("between", [" ", "\n", ",", ""])
def test_utf_16_with_no_mark_is_read_or_named(charset, between):
    content = between.join(rank + SUITS[suit][0] for rank, suit in DECK).encode(charset)
    try:
        found = read(content)
    except pm.DeckError as error:
        found = str(error)
    assert found == [FIRST] or "no byte-order mark: save it as UTF-8" in found
