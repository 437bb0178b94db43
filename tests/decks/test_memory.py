"""The reader needs no more than 10 times a file's size."""

import io
import json
import tracemalloc

import openpyxl
import pytest

import patience_ml as pm
from patience_ml.decks.check import Reading
from patience_ml.decks.pack import suited_pack
from patience_ml.decks.reader import opened, read_decks
from tests.conftest import DEAL_1
from tests.decks.layouts import LAYOUTS

DECKS = [deck.split() for deck in pm.read_decks(seed=1, count=300)["deck"]]


def workbook(decks):
    book = openpyxl.Workbook()
    for deck in decks:
        book.active.append(deck)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


WRITERS = {name: LAYOUTS[name] for name in ("column", "csv long", "json")} | {
    "a deck a column": lambda decks: "\n".join(map(",".join, zip(*decks, strict=True))),
    "records": lambda decks: json.dumps([[{"code": card} for card in deck] for deck in decks]),
    "series": lambda decks: json.dumps(dict(enumerate(card for deck in decks for card in deck))),
    "workbook": workbook,
}


def peak(source, count):
    tracemalloc.start()
    try:
        assert sum(len(entry.cards) for entry in read_decks(source, Reading(suited_pack()))) == 52 * count
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_memory_grows_no_faster_than_ten_times_the_file(write, tmp_path):
    path = tmp_path / "decks"
    sizes, peaks = [], []
    for count in (1, 100, 300):  # The first pays for the imports.
        content = write(DECKS[:count])
        sizes.append(path.write_bytes(content if isinstance(content, bytes) else content.encode()))
        peaks.append(sizes[-1] + peak(opened(path), count))  # Opened first, or a reservation would hide the growth.
    assert peaks[2] - peaks[1] < 10 * (sizes[2] - sizes[1])


def test_a_small_file_reserves_little(tmp_path):
    (tmp_path / "deck").write_text(DEAL_1)
    assert peak(tmp_path / "deck", 1) < 20_000_000
