"""Decks given as Python objects: lists, arrays, DataFrames, other libraries' decks and open files."""

import io
import re

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import patience_ml as pm
from patience_ml._errors import OrderError
from patience_ml.decks.notation import ENCODINGS
from patience_ml.decks.pack import NAMES
from tests.conftest import DEAL_1
from tests.decks.layouts import NOTATIONS, wrapped
from tests.decks.reading import DECKS, entries, ranks_of, read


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


def test_other_libraries_decks():
    class Deck:
        """As in pydealer and treys, it holds a list of cards, and cannot be iterated itself."""

        def __init__(self, cards):
            self.cards = cards[::-1]

    words = [NOTATIONS["words"](*card) for card in DEAL_1.split()]
    assert read(Deck(words), from_end=True) == [DEAL_1]
    assert read(Deck(words), from_start=True) == [" ".join(DEAL_1.split()[::-1])]
    with pytest.raises(OrderError, match="may deal from its end"):
        read(Deck(words))

    codes = {NAMES[card]: code for code, card in ENCODINGS["treys"].items()}
    assert [codes["2C"], codes["KD"], codes["AS"]] == [98306, 134236965, 268442665]  # From treys 0.1.8.
    packed = [codes[card] for card in DEAL_1.split()]
    assert read(Deck(packed), encoding="treys", from_end=True) == [DEAL_1]
    assert read("\n".join(map(str, packed)), encoding="treys") == [DEAL_1]
    with pytest.raises(pm.DeckError, match="--encoding treys"):
        read(packed)


@pytest.mark.parametrize("name", ["id", "ID", "name", "deck_id", "deal", "Label"])
def test_a_dataframe_keeps_its_ids(name):
    found = entries(pd.DataFrame({"score": 0.5, name: [None, 7, 8], "deck": DECKS}))
    assert [entry.id for entry in found] == ["", "7", "8"]


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA, "", " ", []])
def test_a_missing_deck_keeps_its_row(gap):
    decks = pd.Series([gap, DECKS[0], gap, DECKS[1], gap], index=list("edcba"), dtype=object)
    wide = pd.DataFrame([deck.split() if isinstance(deck, str) and deck.strip() else [None] * 52 for deck in decks])
    for source in (decks, decks.to_frame("deck"), decks.to_frame("mine"), decks.to_frame("deck").assign(id=1), wide):
        found = entries(source)
        assert [entry.row for entry in found[1::2]] == [1, 3]
        for error, row in zip(found[::2], (1, 3, 5), strict=True):
            assert re.match(rf"row {row}\b.*empty", str(error))


def test_a_dataframe_is_sorted_by_its_positions():
    deals = pd.DataFrame({"position": range(13), "deck": wrapped(DEAL_1.split(), 4).splitlines()})
    assert read(deals.sample(frac=1, random_state=0)) == [DEAL_1]


def test_a_deck_that_spans_rows_has_no_row():
    cards = DEAL_1.split()
    for source in (pd.Series(cards), pd.DataFrame({"card": cards}), [DEAL_1], DEAL_1):
        assert [entry.row for entry in entries(source)] == [None]


def test_a_dataframe_whose_header_is_misplaced():
    assert read(pd.read_csv(io.StringIO("\n".join(DECKS)))) == DECKS
    titled = pd.DataFrame([["Friday", None], [None, None], ["id", "deck"], ["a", DEAL_1]], columns=["Name", "Ann"])
    assert [(entry.id, entry.row) for entry in entries(titled)] == [("a", 3)]


@pytest.mark.parametrize("mode", ["r", "rb"])
@pytest.mark.parametrize("take", [next, lambda file: file.readline()])
def test_a_partly_read_file_loses_nothing(mode, take, tmp_path):
    (tmp_path / "decks.txt").write_text("\n".join(DECKS * 100))
    with (tmp_path / "decks.txt").open(mode) as file:
        take(file)
        assert read(file) == (DECKS * 100)[1:]
        assert not file.closed


def test_a_text_file_opened_in_the_wrong_encoding(tmp_path):
    (tmp_path / "decks.txt").write_text(DEAL_1, "utf-16")
    with (tmp_path / "decks.txt").open(encoding="utf-8") as file:
        assert read(file) == [DEAL_1]


@pytest.mark.parametrize("make", [pl.DataFrame, pa.table, pa.record_batch])
def test_polars_and_arrow_tables(make):
    columns = {"id": ["a", "b", "c"], "deck": DECKS}
    assert pm.read_decks(make(columns)).to_dict("list") == columns
    assert read(make({"deck": [deck.split() for deck in DECKS]})) == DECKS
    assert read(make({"card": DEAL_1.split()[::-1], "position": list(range(52, 0, -1))})) == [DEAL_1]
    assert pm.DeckFeatures().transform(make(columns)).shape[0] == 3
