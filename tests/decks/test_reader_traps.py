"""Files that are easily misread in silence."""

import csv
import io
import json

import openpyxl
import pytest

import patience_ml as pm
from tests.conftest import HERE, reference

TRAPS = HERE / "samples" / "traps"
DEALS = [row["deck"] for row in reference("pysol_deals")[:3]]


def read(name, **options):
    return pm.read_decks(TRAPS / name, **options)


@pytest.mark.parametrize(
    ("name", "ids"), [("hash-ids.csv", ["#1", "#N/A", "x"]), ("old-dimension.xlsx", ["d0", "d1", "d2"])]
)
def test_every_row_comes_back_with_its_id(name, ids):
    assert read(name).to_dict("list") == {"id": ids, "deck": DEALS}


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("decimal-positions.csv", 1),
        ("columns-sorted-as-text.csv", 3),
        ("bracketed.txt", 1),
        ("rank-suit-pairs.json", 1),
    ],
)
def test_the_stated_order_is_the_deck(name, count, caplog):
    assert read(name)["deck"].tolist() == DEALS[:count]
    assert caplog.messages == []


@pytest.mark.parametrize(
    ("name", "cause"), [("piles-as-rows.txt", "these rows are piles"), ("talon-first.txt", "a talon and its piles")]
)
def test_a_refusal_names_the_layout(name, cause):
    with pytest.raises(pm.DeckError, match=cause):
        read(name)


def test_a_second_column_of_decks_does_not_vanish():
    with pytest.raises(pm.DeckError, match="'deck2' holds a second deck"):
        read("two-deck-columns.csv")


def test_an_unreadable_first_deck_is_no_title():
    with pytest.raises(pm.DeckError, match="line 1: card 1, 'Jxx', is not a card"):
        read("first-deck-unreadable.txt")
    assert read("first-deck-unreadable.txt", skip_invalid=True)["deck"].tolist() == DEALS[1:]


@pytest.mark.parametrize("name", ["notes-sheet.xlsx", "comment-rows.xlsx", "far-corner.xlsx"])
def test_workbooks_with_more_than_decks(name):
    decks = read(name)
    assert decks["id"].tolist() == ["alpha", "beta", "gamma", "delta"]
    assert [deck[:8] for deck in decks["deck"]] == ["3C 8H TD", "TS 5H AH", "TC 8H 3D", "AD AC TD"]


def test_no_sheet_is_passed_over_for_its_layout_or_its_titles(tmp_path):
    book = openpyxl.Workbook()
    for row in [["a note"]] * 60 + [[DEALS[0]]]:
        book.active.append(row)
    book.save(tmp_path / "decks.xlsx")
    assert pm.read_decks("decks.xlsx")["deck"].tolist() == DEALS[:1]
    sheet = book.create_sheet("Piles")
    for pile in range(4):
        sheet.append([f"Pile {pile + 1}", *DEALS[1].split()[pile::4]])
    book.save(tmp_path / "decks.xlsx")
    with pytest.raises(pm.DeckError, match=r"sheet Piles.*these rows are piles"):
        pm.read_decks("decks.xlsx")


def test_a_sheets_first_deck_may_be_missing(tmp_path):
    book = openpyxl.Workbook()
    for row in (["id", "deck"], ["ann"], ["bob", DEALS[0]]):
        book.active.append(row)
    book.save(tmp_path / "decks.xlsx")
    with pytest.raises(pm.DeckError, match=r"row 2 \(id 'ann'\): the deck is empty"):
        pm.read_decks("decks.xlsx")


def test_a_header_that_could_be_ranks():
    lines = (TRAPS / "no-deal-numbered-header.csv").read_text("utf-8").split()
    deck = " ".join(lines[1:]).replace(",", " ")
    assert read("no-deal-numbered-header.csv", game="no-deal")["deck"].tolist() == [deck]


def test_ranks_that_could_be_a_header():
    ranks = [str(rank) for rank in range(1, 14)] * 4
    text = "\n".join(",".join(ranks[start : start + 4]) for start in range(0, 52, 4))
    assert pm.read_decks(text, "no-deal")["deck"].tolist() == [" ".join(ranks)]
    with pytest.raises(pm.DeckError, match="may be a header"):
        pm.read_decks("1,2,3,4\n" + "\n".join(text.split()[::-1]), "no-deal")


def test_a_return_in_an_id_reads_back_from_csv():
    record = json.loads((TRAPS / "return-in-id.jsonl").read_text("utf-8"))
    assert read("return-in-id.jsonl").to_dict("records") == [record]
    text = io.StringIO()
    csv.writer(text).writerows([record.keys(), record.values()])
    assert pm.read_decks(text.getvalue()).to_dict("records") == [record]
