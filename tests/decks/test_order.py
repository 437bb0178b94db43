"""The reader's one rule: what may bear on the order is obeyed if it is clear, and refused if it is not."""

import io
import json
import random
import zipfile

import openpyxl
import pandas as pd
import pytest
from openpyxl.styles import PatternFill

import patience_ml as pm
from patience_ml._errors import OrderError
from tests.conftest import DEAL_1, HERE, run
from tests.decks.layouts import wrapped
from tests.decks.reading import DECKS, entries, ranks_of, read

SAMPLES = HERE / "samples" / "order"
CARDS = DEAL_1.split()
BACKWARDS = " ".join(CARDS[::-1])


def saved(book):
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


@pytest.mark.parametrize("name", ["footer.txt", "sorted-by-card-place.csv"])
def test_samples_that_are_clear(name):
    assert read(SAMPLES / name) == [DEAL_1]


@pytest.mark.parametrize(
    ("name", "quote"),
    [
        ("newest-first.txt", "'Newest first'"),
        ("bottom-first.txt", "'Listed from the bottom of the deck'"),
        ("label-newest.txt", "newest-first"),
        ("csv-first-col.csv", "'last dealt first'"),
        ("json-reversed.json", "reversed"),
        ("pos-from-bottom.csv", "'position from bottom'"),
        ("sheet-newest-first.xlsx", "'Newest first'"),
        ("time-desc.csv", "'time'"),
    ],
)
def test_samples_that_run_backwards(name, quote):
    with pytest.raises(OrderError, match=f"{quote}.*--from-start.*--from-end"):
        read(SAMPLES / name)
    assert read(SAMPLES / name, from_end=True) == [DEAL_1]
    assert read(SAMPLES / name, from_start=True) == [BACKWARDS]


@pytest.mark.parametrize(
    ("name", "quote"),
    [
        ("sorted-by-card-id.csv", "'id'"),
        ("pandas-sorted.csv", "'index'"),
        ("card-and-place.txt", "#38"),
        ("game-desc.csv", "'hand'"),
        ("piles-rtl.txt", "pile4"),
        ("right-to-left.csv", "Right, Middle right"),
        ("four-piles.json", "'piles'"),
        ("four-piles-P.txt", "'P1"),
        ("piles-and-stock.json", "'piles' and 'stock'"),
    ],
)
def test_samples_in_another_order(name, quote):
    message = run("play", SAMPLES / name, code=2).stderr
    assert quote in message
    assert "--from-start" in message
    assert "missing" not in message
    assert sorted(read(SAMPLES / name, from_start=True)[0].split()) == sorted(CARDS)


PLACES = {
    "title": lambda words, deck: f"{words}\n{deck}",
    "footer": lambda words, deck: f"{deck}\n{words}",
    "label": lambda words, deck: f"{words}: {deck}",
    "comment": lambda words, deck: f"{deck} # {words}",
    "cell": lambda words, deck: f"id,deck,note\n1,{deck},{words}",
    "header": lambda words, deck: f"deck,{words}\n{deck},1",
    "key": lambda words, deck: {words: True, "deck": deck},
    "inner key": lambda words, deck: {"about": {words: True}, "deck": deck},
    "after JSON": lambda words, deck: f"{json.dumps(deck.split())}\n{words}",
    "value": lambda words, deck: json.dumps({"about": words, "decks": [deck]}),
    "series": lambda words, deck: pd.Series(deck.split(), name=words),
}


@pytest.mark.parametrize("place", PLACES.values(), ids=PLACES)
def test_words_bear_on_the_order_wherever_they_stand(place):
    for words in ("Reversed", "isReversed", "most recent first", "last_to_first", "top card is last", "bottom up"):
        with pytest.raises(OrderError, match=words):
            read(place(words, BACKWARDS), skip_invalid=True)
        assert read(place(words, BACKWARDS), from_end=True) == [DEAL_1]
    for words in ("Our last lesson", "first to last", "top to bottom", "not reversed", "from the end of term"):
        assert read(place(words, DEAL_1)) == [DEAL_1]


@pytest.mark.parametrize(
    "words",
    ["Bottom to top", "top of the deck at the bottom", "starts with the bottom card", "bottom of the list is first"],
)
def test_the_bottom_of_the_list_bears_on_the_order(words):
    with pytest.raises(OrderError, match=words):
        read(f"{words}\n{BACKWARDS}")


def test_a_field_that_denies_it_is_harmless():
    assert read({"reversed": False, "deck": DEAL_1}) == read({"reversed": False, "decks": [DEAL_1]}) == [DEAL_1]


@pytest.mark.parametrize(
    "source",
    [
        {"stock": CARDS[::-1]},
        {"cards": CARDS[::-1], "times": list(range(152, 100, -1))},
        pd.DataFrame({"card": CARDS})[::-1],
        pd.Series(CARDS)[::-1],
        "\n".join(f"{52 - n}. {card}" for n, card in enumerate(CARDS[::-1])),
        "\n".join(f"10:{59 - n:02}:00 {card}" for n, card in enumerate(CARDS[::-1])),
    ],
    ids=range(6),
)
def test_other_lists_that_may_run_backwards(source):
    with pytest.raises(OrderError):
        read(source)
    assert read(source, from_end=True) == [DEAL_1]


def test_both_orders_at_once_are_refused():
    assert "not both" in run("play", "--deck", DEAL_1, "--from-start", "--from-end", code=2).stderr


NAMES = ["position", "Order", "id", "deck", "game", "deal", "row", "pile", "name", "rank", "number", "when", "Nr.", ""]
NUMBERINGS = [str, "{}.0".format, "#{}".format, "10:{:02}:00".format, "2024-05-01T09:{:02}".format, "step {}".format]
FORMS = [
    lambda table: table,
    lambda table: table.to_csv(index=False),
    lambda table: table.to_csv(sep=";"),
    lambda table: table.to_csv(index=False, header=False),
    lambda table: table.to_json(orient="records"),
    lambda table: table.to_json(),
    lambda table: table.to_dict("list"),
]


def test_reordered_rows_never_give_another_deck():
    generator = random.Random(0)
    obeyed = 0
    for _ in range(500):
        game = generator.choice(["patience", "no-deal"])
        deck = " ".join(generator.sample(CARDS, 52))
        expected = deck if game == "patience" else ranks_of(deck)
        parts = wrapped(generator.choice([deck, expected]).split(), generator.choice([1, 1, 4, 13])).splitlines()
        number = generator.choice(NUMBERINGS)
        rows = [(number(place), part) for place, part in enumerate(parts, generator.randint(0, 1))]
        cut = generator.randrange(len(rows))
        rows = generator.choice([rows[::-1], sorted(rows), generator.sample(rows, len(rows)), rows[cut:] + rows[:cut]])
        table = pd.DataFrame(rows, columns=[generator.choice(NAMES), "card"])
        source = generator.choice(FORMS)(table.iloc[:, :: generator.choice([1, -1])])
        try:
            found = read(source, game=game)
        except pm.DeckError:
            continue
        assert found == [expected], source
        obeyed += 1
    assert obeyed > 50


def test_skipping_goes_on_only_from_a_sure_boundary():
    generator = random.Random(0)
    for _ in range(40):
        decks = [generator.sample(CARDS, 52) for _ in range(4)]
        written = [deck[:] for deck in decks]
        written[1].remove(decks[2][0])  # The next deck's first card fills the gap.
        text = "\n".join(card for deck in written for card in deck)
        assert read(f"{text}\n\n{wrapped(CARDS, 1)}", skip_invalid=True) == [DEAL_1]
        parted = "\n\n".join(wrapped(deck, 1) for deck in written)
        assert read(parted, skip_invalid=True) == [" ".join(decks[index]) for index in (0, 2, 3)]


def test_decks_that_are_lost_with_a_bad_one_are_named(caplog):
    cards = f"{DECKS[0]} {DEAL_1.replace('KC', 'KX')} {DECKS[1]}".split()
    assert read(wrapped(cards, 1), skip_invalid=True) == DECKS[:1]
    assert "line 53 to line 156: no deck here has sure ends" in caplog.text


@pytest.mark.parametrize(
    "source",
    [
        f"deck,rest\n{' '.join(CARDS[:48])},{' '.join(CARDS[48:])}",
        f"{' '.join(CARDS[:48])} # {' '.join(CARDS[48:])}",
        {"deck": CARDS[4:], "hand": CARDS[:4]},
        wrapped([*CARDS[:9], "AS", *CARDS[9:], *CARDS], 1),
    ],
    ids=range(4),
)
def test_a_card_that_the_input_holds_is_not_missing(source):
    assert "missing" not in str(entries(source)[0])


def test_a_formula_with_no_stored_value_is_a_bad_deck():
    with pytest.raises(pm.DeckError, match=r"row 3.*a formula has no stored value"):
        read(SAMPLES / "uncached-formula.xlsx")
    assert len(read(SAMPLES / "uncached-formula.xlsx", skip_invalid=True)) == 2


def test_coloured_cells_far_away_are_harmless():
    book = openpyxl.Workbook()
    book.active.append([DEAL_1])
    for row in range(2, 1002):
        book.active[f"XFD{row}"].fill = PatternFill("solid", fgColor="FFFF00")
    assert read(saved(book)) == [DEAL_1]


def test_a_workbook_that_unpacks_to_too_much_is_refused():
    content = io.BytesIO(saved(openpyxl.Workbook()))
    with zipfile.ZipFile(content, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/large.xml", "a" * 11_000_000)
    with pytest.raises(pm.DeckError, match="the limit is 10,000,000"):
        read(content.getvalue())
