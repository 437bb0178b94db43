"""Games saved by KPatience and PySolFC. The files in `samples/saves` were written by the apps themselves."""

import io
import json
import os
import pickle
import random
from pathlib import Path
from types import SimpleNamespace

import pytest

import patience_ml as pm
from patience_ml.saves import MOST_BYTES, read_save
from tests.conftest import HERE, rows, run
from tests.naive import patience as naive

SAVES = HERE / "samples" / "saves"
EXPECTED = json.loads((SAVES / "expected.json").read_text("utf-8"))
KPAT = (SAVES / "undone.kpat").read_bytes()
PSO = (SAVES / "pysol-2.pso").read_bytes()
RANKS = "A23456789TJQK"
RANK_WORDS = ["ace", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "jack", "queen", "king"]
SUIT_WORDS = {"C": "clubs", "D": "diamonds", "H": "hearts", "S": "spades"}


def tables_and_steps(deck, moves):
    """Yield the six stacks after each move, and the stacks between which its cards went."""
    stacks = [deck.split()[::-1], [], [], [], [], []]
    for move in moves:
        verb, *words = move.split()
        if verb == "deal":
            steps = [(0, pile) for pile in (1, 2, 3, 4)]
        else:
            source = next(pile for pile in (1, 2, 3, 4) if stacks[pile][-1:] == words[:1])
            steps = [(source, int(words[1]) if verb == "move" else 5)]
        for source, target in steps:
            stacks[target].append(stacks[source].pop())
        yield [stack[:] for stack in stacks], steps


def as_kpatience(deck, moves, made, unrecorded=()):
    """Write a game as KPatience's `takeState` and `saveFile` do: each state lists the cards whose place changed."""
    text = '<kpat-game game-type="acesup" deal-number="1">'
    known = {}
    for number, (stacks, _) in enumerate(tables_and_steps(deck, moves), 1):
        if number in unrecorded:
            continue
        text += '<state current="true">' if number == made else "<state>"
        for name, stack in zip(["talon", "play0", "play1", "play2", "play3", "away"], stacks, strict=True):
            for place, card in enumerate(stack):
                if known.get(card) != (name, place):
                    known[card] = name, place
                    face = f'suit="{SUIT_WORDS[card[1]]}" rank="{RANK_WORDS[RANKS.index(card[0])]}"'
                    text += f'<move pile="{name}" position="{place}"><card {face}/></move>'
        text += "</state>"
    return (text + "</kpat-game>").encode()


def as_pysol(deck, moves, made, protocol=5, game=903, extra=None):
    """Write a game as PySolFC's `pysolDumpGame` does. The first deal is not in its history."""
    tables, steps = zip(*tables_and_steps(deck, moves), strict=True)
    history = [[SimpleNamespace(ncards=1, from_stack_id=a, to_stack_id=b) for a, b in move] for move in steps[1:]]
    values = ["PySolFC", "3.6.1", (3, 6, 1), 0, 1, game, 1, extra, 6]
    for stack in tables[made - 1]:
        values.append(len(stack))
        for rank, suit in stack:
            values += [13 * "CSHD".index(suit) + RANKS.index(rank), 1]
    file = io.BytesIO()
    pickler = pickle.Pickler(file, protocol)
    for value in [*values, 1, False, SimpleNamespace(current=[], history=history, index=made - 1), [], "EOF"]:
        pickler.dump(value)
    return file.getvalue()


@pytest.mark.parametrize("name", EXPECTED)
def test_real_saves_give_their_decks_moves_and_piles(name):
    saved = read_save(name, (SAVES / name).read_bytes())
    assert (saved.deck, ", ".join(saved.moves)) == (EXPECTED[name]["deck"], EXPECTED[name]["moves"])
    assert int(saved.deal.removeprefix("ms")) == int(EXPECTED[name]["shown"].strip("#ms "))
    piles, _ = naive.follow(saved.deck.split(), saved.moves, True, True, False)
    assert " / ".join(" ".join(pile) or "-" for pile in piles) == EXPECTED[name]["piles"]


@pytest.mark.parametrize("name", ["mygame", "a.kpatience", "savedstate.xml", "holdgame.dat", "a.kpat", "a.pso"])
@pytest.mark.parametrize("sample", ["mygame", "holdgame.dat"])
def test_a_save_is_known_by_its_content(sample, name):
    Path(name).write_bytes((SAVES / sample).read_bytes())
    [predicted] = pm.predict(name, truth=False).iloc
    assert (predicted.game, predicted.deck) == ("aces-up-app", EXPECTED[sample]["deck"])


@pytest.mark.parametrize("sample", ["mygame", "holdgame.dat"])
def test_a_save_may_come_on_standard_input(sample):
    assert rows("play", "-", stdin=(SAVES / sample).read_bytes()) == rows("play", SAVES / sample)


def test_moves_to_gaps_are_read_and_undone_moves_are_not():
    generator = random.Random(0)
    shifts = 0
    for game in pm.play(seed=1, count=12, game="aces-up-app", policy=lambda view: generator.choice(view.moves)).iloc:
        for made in (1, len(game.moves) // 2, len(game.moves)):
            expected = (game.deck, game.moves[:made])
            assert read_save("a.kpat", as_kpatience(game.deck, game.moves, made))[:2] == expected
            assert (
                read_save("A.PSO", as_pysol(game.deck, game.moves, made, generator.choice([2, 4, 5])))[:2] == expected
            )
        shifts += sum(move.startswith("move") for move in game.moves)
    assert shifts > 20


def test_two_quick_moves_in_one_state_are_told_apart():
    deck = EXPECTED["pysol-2.pso"]["deck"]
    moves = ["deal", "discard QC", "move 3C 2", "discard 3C", "deal", "discard 4C"]
    assert read_save("a.kpat", as_kpatience(deck, moves, 6, unrecorded=[2, 5])).moves == moves


@pytest.mark.parametrize("command", ["solve", "advise"])
def test_a_save_is_the_same_as_its_deck_and_moves(command):
    expected = EXPECTED["pysol-2.pso"]
    spelt_out = command, "--max-nodes", 3000, "--deck", expected["deck"], "--moves", expected["moves"]
    from_save = command, "--max-nodes", 3000, SAVES / "pysol-2.pso"
    assert rows(*from_save) == rows(*spelt_out, "--game", "aces-up-app")
    assert run(*from_save).stdout == run(*spelt_out, "--game", "aces-up-app").stdout
    assert rows(*from_save, "--game", "patience") == rows(*spelt_out)


def test_other_commands_read_the_deck():
    path = SAVES / "undone.kpat"
    deck = EXPECTED["undone.kpat"]["deck"]
    assert rows("play", path) == rows("play", "--deck", deck, "--game", "aces-up-app")
    assert rows("predict", path, "--no-truth") == rows("predict", "--deck", deck, "--game", "aces-up-app", "--no-truth")
    assert pm.play(str(path), "no-deal").equals(pm.play(deck, "no-deal"))
    assert pm.solve(path, moves="deal", max_nodes=100).equals(
        pm.solve(deck, "aces-up-app", moves="deal", max_nodes=100)
    )
    assert "not a saved game" in run("play", path, "--from-end", code=2).stderr
    assert "cannot read absent.pso" in run("play", "absent.pso", code=2).stderr


DECK = EXPECTED["pysol-2.pso"]["deck"]
SHUFFLING = ["deal", "discard QC", *["move 3C 2", "move 3C 4"] * 501]
ENTITY = b'<!DOCTYPE a [<!ENTITY game "acesup">]>\n<kpat-game game-type="&game;"'
REFUSALS = {
    "klondike.kpat": (KPAT.replace(b"acesup", b"klondike"), "game of 'klondike', and only Aces Up"),
    "state.kpat": (b'<!DOCTYPE kpat><dealer id="2"/>', "holds no moves"),
    "entity.kpat": (KPAT.replace(b'<kpat-game game-type="acesup"', ENTITY), "is damaged"),
    "short.kpat": (KPAT[:5000], "is damaged"),
    "twice.kpat": (KPAT.replace(b'"diamonds" rank="five"', b'"clubs" rank="five"'), "a full pack"),
    "illegal.kpat": (as_kpatience(DECK, ["deal", "discard KC"], 2), "no legal move leads to its table after move 1"),
    "long.kpat": (as_kpatience(DECK, SHUFFLING, len(SHUFFLING)), "the limit is 1,000 moves"),
    "large.kpat": (KPAT + b" " * MOST_BYTES, "the limit is 1,000,000 bytes"),
    "savedstate.xml": (b'<!DOCTYPE kpat><dealer id="2"/>', "holds no moves"),
    "fortunes.pso": (as_pysol(DECK, ["deal"], 1, game=206), "another game"),
    "illegal.pso": (as_pysol(DECK, ["deal", "discard KC"], 2), "no legal move"),
    "long.pso": (as_pysol(DECK, SHUFFLING, len(SHUFFLING)), "the limit is 1,000 moves"),
    "short.pso": (PSO[:-20], "is damaged"),
    "empty.pso": (b"", "is damaged"),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_a_save_that_cannot_be_read_gets_one_sentence(name):
    content, cause = REFUSALS[name]
    Path(name).write_bytes(content)
    [message] = run("solve", name, code=2).stderr.splitlines()
    assert message.startswith(f"Error: {name} ")
    assert cause in message


def test_a_save_is_never_unpickled():
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, ("unpickled",)

    assert read_save("a.pso", as_pysol(DECK, ["deal"], 1, extra=MakesFolder())).deck == DECK
    assert not Path("unpickled").exists()


@pytest.mark.parametrize(("name", "content"), [("a.kpat", KPAT), ("a.pso", PSO)], ids=["kpat", "pso"])
def test_a_changed_byte_is_refused_or_changes_nothing(name, content):
    generator = random.Random(1)
    true = read_save(name, content)
    refused = 0
    for _ in range(200):
        damaged = bytearray(content)
        damaged[generator.randrange(len(content))] = generator.randrange(256)
        try:
            assert read_save(name, bytes(damaged))[:2] == true[:2]
        except pm.DeckError:
            refused += 1
    assert refused > 50
