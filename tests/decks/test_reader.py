"""Decks given as text: what is read and what is refused."""

import csv
import io
import json
import random
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import patience_ml as pm
from patience_ml.decks import reader
from patience_ml.decks.check import Reading
from patience_ml.decks.pack import ranked_pack, suited_pack
from patience_ml.decks.reader import read_decks
from tests.conftest import DEAL_1, HERE, rows, run
from tests.decks.layouts import LAYOUTS, NOTATIONS, REFUSED_LAYOUTS, wrapped
from tests.decks.reading import DECKS, entries, ranks_of, read


@pytest.mark.parametrize("path", sorted((HERE / "samples" / "ordinary").iterdir()), ids=lambda path: path.name)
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
    result = run("play", HERE / "samples" / "wrong" / f"{name}.txt", code=2)
    assert result.stdout == ""
    assert all(word in result.stderr for word in words)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_notation_round_trips(layout):
    generator = random.Random(layout)
    for name, spell in NOTATIONS.items():
        decks = [generator.sample(DEAL_1.split(), 52) for _ in range(generator.randint(1, 3))]
        text = LAYOUTS[layout]([[spell(*card) for card in deck] for deck in decks])
        charset = generator.choice(["utf-8", "utf-8-sig", "utf-16", "utf-32"])
        assert read(text.encode(charset)) == list(map(" ".join, decks)), name


@pytest.mark.parametrize("layout", REFUSED_LAYOUTS)
def test_piles_are_never_read_as_deals(layout):
    with pytest.raises(pm.DeckError, match=r"piles|sort by position|48 cards"):
        read(REFUSED_LAYOUTS[layout]([DEAL_1.split()]))


@pytest.mark.parametrize("layout", LAYOUTS | REFUSED_LAYOUTS)
def test_the_same_decks_or_a_refusal_and_never_others(layout):
    generator = random.Random(layout)
    for _ in range(12):
        decks = [generator.sample(DEAL_1.split(), 52) for _ in range(generator.randint(1, 3))]
        game = generator.choice(["patience", "no-deal"])
        spell = generator.choice([*NOTATIONS.values()])
        if game == "no-deal" and generator.random() < 0.5:
            written = [ranks_of(" ".join(deck)).split() for deck in decks]
        else:
            written = [[spell(*card) for card in deck] for deck in decks]
        if generator.random() < 0.3:
            generator.choice(written)[generator.randrange(52)] = generator.choice(["KX", "?", ""])
        title = generator.choice(["", "", "My decks\n\n", "# Exported: 2015-10-05\n", "Friday, 3 May\n"])
        text = title + (LAYOUTS | REFUSED_LAYOUTS)[layout](written)
        expected = [" ".join(deck) if game == "patience" else ranks_of(" ".join(deck)) for deck in decks]
        pack = suited_pack() if game == "patience" else ranked_pack()
        # A command prints its answers up to the first refusal.
        found = []
        try:
            for entry in read_decks(io.StringIO(text), Reading(pack)):
                if isinstance(entry, pm.DeckError):
                    raise entry
                found.append(pack.text(entry.cards))
        except pm.DeckError:
            expected = expected[: len(found)]
        assert found == expected, text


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
def test_our_own_output_and_its_ids(form, command, game, caplog):
    ids = ["007", "=1+1", 'a "b", c']
    given = json.dumps([{"id": name, "deck": deck} for name, deck in zip(ids, DECKS, strict=True)])
    output = run(command, "-", "--game", game, "--format", form, stdin=given).stdout
    if form == "csv":
        assert [row["id"] for row in csv.DictReader(io.StringIO(output))] == ["007", "'=1+1", 'a "b", c']
    caplog.clear()
    again = pm.read_decks(output, game)
    assert caplog.messages == []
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


@pytest.mark.parametrize("junk", ["oops", "not a deck", "AS KD", "#N/A"])
def test_junk_in_place_of_a_deck_is_never_passed_over_in_silence(junk):
    for source in (
        [DECKS[0], junk, DECKS[1]],
        [{"deck": deck} for deck in (DECKS[0], junk, DECKS[1])],
        f"who,deck\nx,{junk}\ny,{DECKS[0]}\nz,{DECKS[1]}",
    ):
        with pytest.raises(pm.DeckError, match=r"(line|item) 2"):
            read(source)
        assert read(source, skip_invalid=True) == DECKS[:2]


@pytest.mark.parametrize("junk", ["AS KD", "#N/A", "#REF!"])
def test_a_line_of_a_few_cards_or_a_spreadsheets_error_is_a_bad_deck(junk):
    with pytest.raises(pm.DeckError, match="line 2"):
        read(f"{DECKS[0]}\n{junk}\n{DECKS[1]}")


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
        (DEAL_1.replace(" ", "\0", 1) + "\n", "not text"),
        (b"PK\3\4 nothing", "not a readable xlsx"),
        ("hello there", "no cards found"),
        (
            "position,card\n" + "\n".join(f"{n % 50},{card}" for n, card in enumerate(DEAL_1.split())),
            "sort by position",
        ),
        (f'[{{"deck": "{DEAL_1}"}}', "not valid JSON"),
        ('{"deck": ' + "[" * 20 + "]" * 20 + "}", "nested more than 16 deep"),
        ('id,deck\n"a,' + f"{DEAL_1}\n" * 1000, "is a quote left open"),
        (pd.DataFrame, "a class"),
        (object(), "not object"),
        (np.array(5), "bare ranks"),
        ([None], "item 1: the deck is empty"),
        (pd.DataFrame({"deck": [set(DEAL_1.split())]}), "unordered"),
        ("[" * 100_000, "nested more than 16 deep"),
        ("AS " * 400_000, "longer than 1,048,576"),
        ('{"deck": "' + "A" * 2_000_000, "not valid JSON"),
        (7, "not int"),
        (set(DEAL_1.split()), "a set has no order"),
        ({"a": 1}, "no deck under the keys a"),
        ("\n".join(f"Pile {n + 1}: {' '.join(DEAL_1.split()[n::4])}" for n in range(4)), "these rows are piles"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else type(value).__name__,
)
def test_refusals(source, cause):
    with pytest.raises(pm.DeckError, match=cause):
        read(source)


def test_a_record_may_hold_thousands_of_decks():
    assert read(LAYOUTS["json indented"]([DEAL_1.split()] * 4000)) == [DEAL_1] * 4000


@pytest.mark.parametrize("indent", [None, 1])
def test_json_past_the_size_of_one_piece(indent):
    table = pd.DataFrame({"name": map(str, range(300)), "deck": DECKS * 100})
    for some in (table, table.drop(index=250), table[::-1]):
        for orient in ("columns", "index", "records", "split"):
            found = pm.read_decks(some.to_json(orient=orient, indent=indent))
            assert found.to_numpy().tolist() == some.to_numpy().tolist()
    with pytest.raises(pm.DeckError, match="not valid JSON"):
        read(table.to_json(indent=indent)[:-1])


@pytest.mark.parametrize(("right", "wrong"), [("}, {", "} {"), ("}]", "},]"), (': [{"', ' [{"'), ('{"decks"', "{7")])
def test_a_slip_in_large_json_is_refused(right, wrong):
    text = json.dumps({"decks": [{"deck": DEAL_1}] * 100})
    assert read(text) == [DEAL_1] * 100
    with pytest.raises(pm.DeckError, match="not valid JSON"):
        read(text.replace(right, wrong, 1))


def test_a_talon_after_the_piles_in_many_decks():
    assert read(LAYOUTS["talon last"]([deck.split() for deck in DECKS * 20])) == DECKS * 20


def test_input_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(reader, "MOST_BYTES", 200)
    Path("two.txt").write_text(f"{DEAL_1}\n{DEAL_1}", "utf-8")
    for source in ("two.txt", io.BytesIO(Path("two.txt").read_bytes())):
        with pytest.raises(pm.DeckError, match="larger than 200 bytes"):
            read(source)


def test_every_mistake_has_its_own_line():
    text = wrapped(DEAL_1.split(), 4).replace("KC", "KX").replace("9D", "9").replace("TH", "1oh").replace("6H", "jc")
    with pytest.raises(pm.DeckError) as caught:
        read(text)
    assert str(caught.value).splitlines() == [
        "input, line 3: card 10, 'KX', is not a card: did you mean KC?",
        "input, line 5: card 19, '9', has no suit: did you mean 9D?",
        "input, line 9: card 36, '1oh', is not a card: did you mean TH?",
        "input, line 1 and line 13: JC comes twice (positions 4 and 52, written JC and jc)",
        "input, line 1 to line 13: 6H, 9D, TH and KC are missing",
    ]


def test_a_rank_too_many_is_named():
    with pytest.raises(
        pm.DeckError, match=r"11 comes 5 times, not 4 \(positions 1, 4, 21, 39 and 52\)\n.*6 is missing"
    ):
        read(ranks_of(DEAL_1.replace("6H", "JH")), game="no-deal")


@pytest.mark.parametrize("layout", ["lines", "commas", "json", "csv long"])
def test_cards_known_headers_and_ids_get_no_note(layout, caplog):
    assert read(LAYOUTS[layout]([deck.split() for deck in DECKS])) == DECKS
    assert read("Rank;Suit\n" + "\n".join(map(";".join, DEAL_1.split()))) == [DEAL_1]
    assert caplog.messages == []


def test_positions_out_of_order_do_not_mix_with_from_end():
    with pytest.raises(pm.DeckError, match="two meanings"):
        read(LAYOUTS["positions"]([DEAL_1.split()]), from_end=True)


def test_joined_files_may_order_their_columns_differently():
    text = "\n".join(
        LAYOUTS[layout]([deck.split()])
        for layout, deck in zip(["columns sorted as text", "columns in order"], DECKS, strict=False)
    )
    assert read(text) == DECKS[:2]


def test_a_short_deck_does_not_borrow_from_the_next():
    first = DEAL_1.split()
    text = LAYOUTS["deals"]([first[:-1], first[::-1]]).replace("Game 1\n", "")
    assert read(text, skip_invalid=True) == [" ".join(first[::-1])]


def test_ids_may_come_only_where_there_is_a_column_of_them():
    assert pm.read_decks(f"id,deck\n,{DEAL_1}")["id"].isna().all()
    assert pm.read_decks(LAYOUTS["csv long"]([DEAL_1.split()]))["id"].tolist() == ["0"]
    assert "id" not in pm.read_decks(f"deck,who\n{DEAL_1},ann")


@pytest.mark.parametrize("name", ["🂡", "田中", "Zoë", "A♠"])
def test_utf_8_is_never_taken_for_another_encoding(name):
    assert entries(f"id,deck\n{name},{DEAL_1}".encode())[0].id == name


@pytest.mark.parametrize("charset", ["cp1252", "utf-8", "utf-16-le", "utf-16-be"])
def test_an_accent_far_into_a_file(charset):
    text = "id,deck\n" + f"a,{DEAL_1}\n" * 500 + f"José,{DEAL_1}\n"
    assert entries(text.encode(charset))[-1].id == "José"


@pytest.mark.parametrize(("cell", "name"), [("a\r=1+1", "a\r=1+1"), ("'\r=1", "\r=1"), ("a\r\nb\r", "a\r\nb\r")])
def test_line_breaks_in_ids_read_back(cell, name):
    text = io.StringIO()
    csv.writer(text).writerows([["id", "deck"], [cell, DEAL_1], ["b", DEAL_1]])
    assert [entry.id for entry in entries(text.getvalue().encode())] == [name, "b"]


@pytest.mark.parametrize("indent", [None, 2])
def test_an_array_of_results_reads_back(indent, caplog):
    results = [{"game": "patience", "id": name, "deck": DEAL_1, "score": 7} for name in (None, "a")]
    assert [entry.id or None for entry in entries(json.dumps(results * 200, indent=indent))] == [None, "a"] * 200
    assert caplog.messages == []
