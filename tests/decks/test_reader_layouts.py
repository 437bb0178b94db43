"""Ordinary files that hold more than decks, or hold them another way round."""

import io
import json

import openpyxl
import pandas as pd
import pytest

import patience_ml as pm
from patience_ml.decks.notation import ENCODINGS
from patience_ml.decks.pack import NAMES
from tests.conftest import HERE, reference
from tests.decks.layouts import NOTATIONS, RANKS, SUITS, mixed, wrapped

DEALS = [row["deck"] for row in reference("pysol_deals")[:3]]
CARDS = [deck.split() for deck in DEALS]
IDS = ["first", "second", "third"]
TABLE = pd.DataFrame({"name": IDS, "deck": DEALS})
GAMES = pytest.mark.parametrize("game", ["patience", "no-deal"])


def read(source, game="patience", **options):
    return pm.read_decks(source, game, **options)["deck"].tolist()


def as_in(game):
    """Return the deals' cards as a player of the game writes them."""
    return [[card if game == "patience" else str(RANKS.index(card[0]) + 1) for card in deck] for deck in CARDS]


def joined(decks):
    return list(map(" ".join, decks))


def workbook(*others, decks=DEALS):
    book = openpyxl.Workbook()
    for row in [("name", "deck"), *zip(IDS, decks, strict=True)]:
        book.active.append(row)
    for change in others:
        change(book)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def sheet(rows, state="visible", place=None):
    def add(book):
        other = book.create_sheet("Other", place)
        other.sheet_state = state
        book.active = book["Sheet"]
        for row in rows:
            other.append(row)

    return add


@GAMES
@pytest.mark.parametrize("place", [0, 1])
@pytest.mark.parametrize(
    ("rows", "state", "notes"),
    [
        ([[card] for card in NAMES], "hidden", 1),
        ([["a note"]], "veryHidden", 1),
        ([["name", "score"], *([name, 5] for name in IDS * 30)], "visible", 0),
        ([[3, 12, 7, 9, 1]] * 3, "visible", 0),
    ],
)
def test_a_sheet_that_is_hidden_or_holds_no_decks_is_passed_over(rows, state, notes, place, game, caplog):
    assert read(workbook(sheet(rows, state, place)), game) == joined(as_in(game))
    assert caplog.messages == ["input, sheet Other is hidden, and was passed over."] * notes


@GAMES
def test_a_sheet_of_cards_is_read_however_bad(game):
    deck = as_in(game)[0]
    assert read(workbook(sheet([[card] for card in deck])), game)[3:] == joined([deck])
    with pytest.raises(pm.DeckError, match=r"sheet Other.*51 cards"):
        read(workbook(sheet([deck[1:]])), game)


def test_an_empty_chart_sheet_and_a_filter_do_no_harm(caplog):
    def filtered(book):
        book.active.auto_filter.ref = "A1:B4"
        book.active.auto_filter.add_filter_column(0, ["first", "third"])

    assert read(workbook(filtered, lambda book: book.create_chartsheet(), sheet([]))) == DEALS
    assert caplog.messages == []


@GAMES
@pytest.mark.parametrize("footer", ["Total,3", "TOTAL,", ",Total", "Summe,3", "Average,12.5", "Exported on Friday"])
@pytest.mark.parametrize("gap", ["", "\n"])
def test_a_footer_is_harmless(footer, gap, game):
    decks = joined(as_in(game))
    assert read(TABLE.assign(deck=decks).to_csv(index=False) + gap + footer, game) == decks


@pytest.mark.parametrize("last", ["bob,", "bob,not a deck", f"Total,{DEALS[0][3:]}"])
def test_a_bad_last_deck_is_no_footer(last):
    with pytest.raises(pm.DeckError, match="line 5"):
        read(TABLE.to_csv(index=False) + last)


@GAMES
@pytest.mark.parametrize("between", ["\n", "\n\n"])
def test_names_above_the_decks_are_harmless(between, game):
    decks = joined(as_in(game))
    assert read(between.join(map("\n".join, zip(IDS, decks, strict=True))), game) == decks


@GAMES
@pytest.mark.parametrize("label", ["Deck #{}", "Deck # {}", "#{}", "Ann's game #{}"])
def test_a_hash_in_a_label_starts_no_comment(label, game):
    ids = [label.format(number) for number in (1, 2, 3)]
    decks = joined(as_in(game))
    text = "\n".join(f"{name}: {deck} # fine" for name, deck in zip(ids, decks, strict=True))
    assert pm.read_decks(text, game).to_dict("list") == {"id": ids, "deck": decks}


def test_a_title_may_count_pages():
    assert read(f"Page 1 of 2\n{DEALS[0]}") == DEALS[:1]


def test_a_numbered_comment_stays_one():
    assert read(f"#1: my best\n{DEALS[0]} #2: worse\n#3: the last one\n{DEALS[1]}") == DEALS[:2]


@pytest.mark.parametrize("orient", ["columns", "index", "records", "split", "table"])
def test_pandas_json_of_decks(orient):
    assert pm.read_decks(TABLE.to_json(orient=orient)).to_dict("list") == {"id": IDS, "deck": DEALS}


@GAMES
def test_what_pandas_writes_by_default(game):
    cards = pd.DataFrame(as_in(game))
    decks = joined(as_in(game))
    for table in (cards, cards.T, pd.Series(decks), pd.DataFrame({"deck": decks}, index=IDS)):
        for text in (table.to_csv(), table.to_json()):
            assert read(text, game) == decks, text
    assert read(cards.loc[0].to_csv(), game) == read(cards.loc[0].to_json(), game) == decks[:1]


@pytest.mark.parametrize("count", [1, 3])
def test_the_header_of_a_table_of_codes_is_no_sorted_pack(count):
    codes = {NAMES[card]: code for code, card in ENCODINGS["microsoft"].items()}
    table = pd.DataFrame(CARDS[:count]).map(codes.get)
    content = io.BytesIO()
    table.to_excel(content)
    floats = table.astype(float).rename(columns=float).to_csv()
    for source in (
        table.to_csv(),
        table.to_csv(sep=";", lineterminator=";\n"),
        floats,
        table.to_json(),
        content.getvalue(),
    ):
        assert read(source, encoding="microsoft") == DEALS[:count]


@GAMES
@pytest.mark.parametrize("header", [False, ["Deck 1", "Deck 2", "Deck 3"], IDS])
def test_a_deck_a_column(header, game):
    table = pd.DataFrame(as_in(game)).T
    for source in (table.to_csv(index=False, header=header), table.to_csv(index=False, header=header, sep="\t"), table):
        assert read(source, game) == joined(as_in(game))


def test_columns_obey_their_positions_and_a_bad_one_is_named():
    table = pd.DataFrame(CARDS, index=IDS).T.rename_axis("position")
    assert read(table.sample(frac=1, random_state=0).to_csv()) == DEALS
    table.loc[7, "first"] = "KX"
    with pytest.raises(pm.DeckError, match="line 9: card 8, 'KX'"):
        read(table.to_csv())
    assert read(table.to_csv(), skip_invalid=True) == DEALS[1:]


def test_rows_come_before_columns():
    cuts = [CARDS[0][place:] + CARDS[0][:place] for place in range(0, -52, -1)]
    assert read("\n".join(joined(cuts))) == joined(cuts)


@GAMES
@pytest.mark.parametrize("arrange", [sorted, mixed])
def test_the_rows_of_several_decks_may_be_mixed(arrange, game):
    decks = dict(zip(IDS, as_in(game), strict=True))
    cells = arrange((place, name, card) for name, deck in decks.items() for place, card in enumerate(deck, 1))
    table = pd.DataFrame(cells, columns=["position", "deck_id", "card"])
    for source in (table, table.to_csv(index=False)):
        found = pm.read_decks(source, game)
        assert dict(zip(found["id"], map(str.split, found["deck"]), strict=True)) == decks


@pytest.mark.parametrize("names", [("Card", "Suit"), ("card", "suits"), ("Number", "Suit")])
def test_a_card_in_two_cells(names):
    table = pd.DataFrame([(rank.replace("T", "10"), SUITS[suit][1]) for rank, suit in CARDS[0]], columns=names)
    for source in (table, table.to_csv(index=False), table[list(names[::-1])].to_csv(), table.to_json()):
        assert read(source) == DEALS[:1]
    assert read(json.dumps([{"card": rank, "suit": suit} for rank, suit in CARDS[0]])) == DEALS[:1]


@pytest.mark.parametrize("form", ["{} {}", "{:02} {}", "{:>3}   {}", "{} - {}", "Card {} {}"])
def test_numbers_before_the_cards(form):
    for spell in NOTATIONS.values():
        lines = [form.format(number, spell(*card)) for number, card in enumerate(CARDS[0], 1)]
        assert read("\n".join(lines)) == DEALS[:1]
        if form.startswith("Card"):
            assert read("\n".join(mixed(lines))) == DEALS[:1]
        else:  # They may be the index of a table that was shuffled.
            with pytest.raises(pm.DeckError, match="do not rise"):
                read("\n".join(mixed(lines)))


@pytest.mark.parametrize("spell", ["{0} {1}", "{1} {0}"])
def test_a_rank_at_the_start_of_a_line_numbers_nothing(spell):
    cards = [spell.format(rank.replace("T", "10"), SUITS[suit][1]) for rank, suit in CARDS[0]]
    for width in (1, 2, 3, 4):
        assert read(wrapped(cards, width)) == DEALS[:1]


@GAMES
def test_four_plain_rows_are_read_as_written(game):
    assert read(wrapped(CARDS[0], 13), game) == joined(as_in(game)[:1])


@pytest.mark.parametrize("width", [1, 4, 52])
@pytest.mark.parametrize(
    "typo", ["Kign of Diamonds", "King of Dimaonds", "King fo Diamonds", "Prince of Diamonds", "Kign Diamonds"]
)
def test_a_typo_in_words_blames_no_other_card(typo, width):
    text = wrapped([NOTATIONS["words"](*card) for card in CARDS[0]], width).replace("King of Diamonds", typo)
    with pytest.raises(pm.DeckError) as caught:
        read(text)
    assert [line.split(": ", 1)[1] for line in str(caught.value).splitlines()] == [
        f"card 9, {typo!r}, is not a card: did you mean KD?",
        "KD is missing",
    ]


@pytest.mark.parametrize("typo", ["JDD", "JJD", "Jakc of Diamonds", "JDx", "xJD", "Jack Daimonds"])
@pytest.mark.parametrize("before", ["", "My deck\n", "\n".join(CARDS[1]) + "\n\n"])
def test_a_typo_in_the_first_card_is_named(typo, before):
    with pytest.raises(pm.DeckError, match=f"'{typo}'"):
        read(before + "\n".join([typo, *CARDS[0][1:]]))


@GAMES
@pytest.mark.parametrize("encoding", [None, "microsoft"])
def test_codes_from_1_to_52(encoding, game):
    with pytest.raises(pm.DeckError, match=r"run from 1 to 52.*take 1 from each"):
        read(list(range(52, 0, -1)), game, encoding=encoding)


def test_half_a_character_in_an_id_makes_a_bad_deck():
    records = [{"id": "\ud800", "deck": DEALS[0]}, {"id": "🂡", "deck": DEALS[1]}]
    for source in (records, json.dumps(records)):
        with pytest.raises(pm.DeckError, match=r"the id '\\ud800'"):
            read(source)
        assert pm.read_decks(source, skip_invalid=True)["id"].tolist() == ["🂡"]


def test_pandas_columns_are_matched_by_their_keys_and_a_missing_deck_is_named():
    first, second = pm.read_decks(deal="1-2")["deck"]
    names = {"0": "ann", "1": "bo"}
    found = pm.read_decks(io.StringIO(json.dumps({"name": names, "deck": {"1": second, "0": first}})))
    assert dict(zip(found["id"], found["deck"], strict=True)) == {"ann": first, "bo": second}
    with pytest.raises(pm.DeckError, match="'ann'"):
        pm.read_decks(io.StringIO(json.dumps({"name": names, "deck": {"1": second}})))


@pytest.mark.parametrize("name", ["python-list.txt", "printed-frame.txt", "printed-vector.txt", "sorted-keys.json"])
def test_what_programs_write(name):
    assert read(HERE / "samples" / "layouts" / name) == DEALS[:1]


def test_what_other_programs_print():
    cards = CARDS[0]
    table = pd.DataFrame(pd.Series(cards).to_numpy().reshape(13, 4))
    quoted = ", ".join(f'"{card}"' for card in cards)
    for text in (
        repr(table.to_numpy(str)),
        table.rename(columns="pile{}".format).to_string(),
        pd.Series(cards).to_string(),
        f"cards <- c({quoted})",
        f"const deck = [{quoted}];",
        pd.Series(cards).rename(str).sort_index().to_csv(),
    ):
        assert read(text) == DEALS[:1], text


@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("three-games.csv", ["1", "2", "3"]),
        ("names-as-keys.json", ["morning", "evening"]),
        ("hash-in-cell.csv", ["Table #1", "Table #2"]),
    ],
)
def test_names_that_tell_decks_apart_are_ids(name, ids, caplog):
    found = pm.read_decks(HERE / "samples" / "layouts" / name)
    assert found.to_dict("list") == {"id": ids, "deck": read(None, "aces-up-app", deal=f"1-{len(ids)}")}
    assert caplog.messages == []


def test_a_quoted_name_may_hold_a_hash():
    assert pm.read_decks(f'"Table #1","{DEALS[0]}"').to_dict("list") == {"id": ["Table #1"], "deck": DEALS[:1]}


def test_any_column_may_tell_decks_apart():
    rows = [(place, name, deck[place]) for place in range(52) for name, deck in zip(IDS, CARDS, strict=True)]
    for table in (pd.DataFrame(rows, columns=["pos", "Spieler", "card"]), TABLE.rename(columns={"name": "Spieler"})):
        assert pm.read_decks(table.to_csv(index=False)).to_dict("list") == {"id": IDS, "deck": DEALS}
