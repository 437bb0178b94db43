"""Games of Aces Up saved by KPatience and PySolFC."""

import io
import pickletools
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser, fromstring

import numpy as np

from patience_ml._errors import DeckError
from patience_ml.decks.notation import ENCODINGS
from patience_ml.decks.pack import PILES, suited_pack
from patience_ml.decks.pysol import DealNumber, pysol_deck
from patience_ml.games.patience.cards import ACES_UP_APP, CODES
from patience_ml.games.patience.position import DEAL, Discard, PatienceMove, PatiencePosition, Shift
from patience_ml.games.position import texts

MOST_MOVES = 1000
MOST_BYTES = 1_000_000

Table = Sequence[Sequence[int]]
"""The stock, the four piles and the discards, each from the bottom up. Both apps number them in this order."""


class SavedGame(NamedTuple):
    deck: str
    """In the plain notation."""
    moves: list[str]
    deal: str | None = None
    """Its number, as `--deal` takes it."""


def check_length(moves: int) -> None:
    if moves > MOST_MOVES:
        raise DeckError(f"is too long a game: the limit is {MOST_MOVES:,} moves")


def _next_move(position: PatiencePosition, table: Table) -> PatienceMove | None:
    """Return a legal move towards a table, or None once it is reached."""
    stock, *piles, discards = ([int(CODES[card]) for card in stack] for stack in table)
    discarded = len(CODES) - len(position.stock) - sum(map(len, position.piles))
    if (position.stock, position.piles, discarded) == (stock[::-1], piles, len(discards)):
        return None
    wanted: list[PatienceMove] = [Discard(card) for card in discards[discarded:][:1]]
    wanted += [Shift(pile[0], gap) for gap, pile in enumerate(piles) if pile]
    if len(position.stock) > len(stock):
        wanted.append(DEAL)
    for move in wanted:
        if move in position.legal_moves():
            return move
    raise DeckError(f"is damaged: no legal move leads to its table after move {len(position.moves)}")


def replay(tables: Sequence[Table], deal: DealNumber | None) -> SavedGame:
    """Follow a game from its first deal. An app may record several moves at once, if they were made quickly."""
    stock, *piles, _ = tables[0]
    pack = suited_pack()
    deck = [*(pile[0] for pile in piles), *reversed(stock)]
    if len(piles) != PILES or sorted(deck) != list(pack.cards):
        raise DeckError("is damaged: it does not start from the first deal of a full pack")
    position = PatiencePosition.of(np.array(deck, np.uint8), ACES_UP_APP)
    for table in tables:
        while move := _next_move(position, table):
            position.push(move)
    is_that_deal = deal and pysol_deck(pack, deal).tolist() == deck
    return SavedGame(pack.text(deck), texts(position.moves), str(deal) if is_that_deal else None)


_STACKS = ("talon", "play0", "play1", "play2", "play3", "away")
_RANKS = ("ace", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "jack", "queen", "king")
_SUITS = ("clubs", "diamonds", "hearts", "spades")


class _NoDoctype(TreeBuilder):
    def doctype(self, name: str, *_: object) -> None:
        """Entities can be declared only in a DOCTYPE, and a saved game has none."""
        if name == "kpat":
            raise DeckError("is a KPatience saved state, which holds no moves: save it again as a saved game")
        raise ValueError("a DOCTYPE")


def _after(table: Table, state: Element) -> Table:
    stacks = [list(stack) for stack in table]
    for move in state:
        target = stacks[_STACKS.index(move.attrib["pile"])]
        for place, element in enumerate(move, int(move.attrib["position"])):
            card = len(_SUITS) * _RANKS.index(element.attrib["rank"]) + _SUITS.index(element.attrib["suit"])
            for stack in stacks:
                if card in stack:
                    stack.remove(card)
            target.insert(place, card)
    return stacks


def _kpatience_tables(content: bytes) -> tuple[list[Table], DealNumber | None]:
    """Return the table after each move, and the deal's number. The states after the current one were undone."""
    game = fromstring(content, XMLParser(target=_NoDoctype()))
    if game.attrib["game-type"] != "acesup":
        raise DeckError(f"is a KPatience game of {game.attrib['game-type'][:30]!r}, and only Aces Up can be read")
    current = [state.get("current") for state in game].index("true")
    check_length(current)
    found = [_after([[] for _ in _STACKS], game[0])]
    for state in game[1 : current + 1]:
        found.append(_after(found[-1], state))
    number = game.get("deal-number", "")
    return found, DealNumber(int(number), ms=True) if number.isdecimal() else None


_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False}
_LISTS = {"EMPTY_LIST", "LIST", "EMPTY_TUPLE", "TUPLE", "TUPLE1", "TUPLE2", "TUPLE3"}


def _take(stack: list[Any], marks: list[int], opcode: pickletools.OpcodeInfo) -> list[Any]:
    """Remove the values that an opcode works on from the stack."""
    if pickletools.markobject in opcode.stack_before:
        start = marks.pop() - opcode.stack_before.index(pickletools.markobject)
    else:
        start = len(stack) - len(opcode.stack_before)
    if start < 0:
        raise ValueError(f"{opcode.name} lacks a value")
    taken = stack[start:]
    del stack[start:]
    return taken


def _result(name: str, argument: Any, taken: list[Any]) -> Any:
    if name in _LISTS:
        return taken
    if name in ("APPEND", "APPENDS"):
        list.extend(taken[0], taken[1:])
    elif name in ("SETITEM", "SETITEMS"):
        dict.update(taken[0], zip(taken[1::2], taken[2::2], strict=True))
    elif name == "BUILD":
        if isinstance(taken[1], dict) and len(taken[1]) <= 100:  # One state can be copied without end.
            dict.update(taken[0], taken[1])
    elif argument is not None and not taken:  # A number or a text.
        return argument
    else:  # A class or a call is never looked up: it stands as an object with no attributes yet.
        return _CONSTANTS.get(name, {})
    return taken[0]


def plain_values(content: bytes) -> Iterator[Any]:
    """Yield what each of a run of pickles holds. A tuple becomes a list, and an object the dict of its attributes."""
    file = io.BytesIO(content)
    memo: dict[Any, Any] = {}  # One pickler wrote them all, so they share it.
    while file.tell() < len(content):
        stack: list[Any] = []
        marks: list[int] = []
        for opcode, argument, _ in pickletools.genops(file):
            if opcode.name == "MARK":
                marks.append(len(stack))
            elif opcode.name in ("MEMOIZE", "PUT", "BINPUT", "LONG_BINPUT"):
                memo[len(memo) if argument is None else argument] = stack[-1]
            elif opcode.name in ("GET", "BINGET", "LONG_BINGET"):
                stack.append(memo[argument])
            elif opcode.name == "STOP":
                yield stack.pop()
            else:
                taken = _take(stack, marks, opcode)
                if opcode.stack_after:
                    stack.append(_result(opcode.name, argument, taken))


_ACES_UP = 903
_MS_DEAL = 1 << 1000
"""PySolFC adds this to the number of a deal of Microsoft's shuffle."""
_MOST_STEPS = 64
"""In one move. A deal has eight: it turns and moves each of four cards."""


def _stack(values: Iterator[Any]) -> list[int]:
    cards = []
    for _ in range(next(values)):
        cards.append(ENCODINGS["pysol"][next(values)])
        next(values)  # Whether it lies face up.
    return cards


def _before(table: Table, steps: list[Any]) -> Table:
    """Take a move back. Its steps carry one card from a stack to another, or only turn one over."""
    if len(steps) > _MOST_STEPS:
        raise ValueError("too many steps")
    stacks = [list(stack) for stack in table]
    for step in reversed(steps):
        if "to_stack_id" in step:
            stacks[step["from_stack_id"]].append(stacks[step["to_stack_id"]].pop())
    return stacks


def _pysol_tables(content: bytes) -> tuple[list[Table], DealNumber | None]:
    """Return the table after each move, found by taking the moves back, and the deal's number."""
    values = plain_values(content)
    app, _version, _version_numbers, _bookmark, _rules_version, game, seed, _generator = islice(values, 8)
    if app != "PySolFC":
        raise ValueError("another program's pickles")
    if game != _ACES_UP:
        raise DeckError("is a PySolFC save of another game, and only Aces Up can be read")
    table = [_stack(values) for _ in range(next(values))]
    *rest, end = values
    [moves] = [value for value in rest if isinstance(value, dict) and "history" in value]
    if end != "EOF" or not 0 <= moves["index"] <= len(moves["history"]):
        raise ValueError("cut short")
    history = moves["history"][: moves["index"]]  # The moves after the index were undone.
    check_length(len(history))
    found: list[Table] = [table]
    for steps in reversed(history):
        found.append(_before(found[-1], steps))
    return found[::-1], DealNumber(seed % _MS_DEAL, ms=seed >= _MS_DEAL) if isinstance(seed, int) else None


_APPS = {
    "KPatience": (rb"\W*(?:<\?xml[^>]*>\s*)?<(?:kpat-game|!DOCTYPE kpat)", ".kpat", _kpatience_tables),
    "PySolFC": (rb"(?s:\x80.{1,10})?[XU\x8c]\x07\0*PySolFC", ".pso", _pysol_tables),
}
"""How each app's saves begin, and the ending that tells even a damaged one."""


def app_of(name: str, content: bytes) -> str | None:
    by_content = (app for app, (start, _, _) in _APPS.items() if re.match(start, content[:200]))
    by_ending = (app for app, (_, ending, _) in _APPS.items() if name.lower().endswith(ending))
    return next(by_content, None) or next(by_ending, None)


def read_save(name: str, content: bytes) -> SavedGame:
    """Return the deck of a saved game and its moves up to where play stands, checked under the apps' rules."""
    app = app_of(name, content)
    if app is None:
        raise DeckError(f"{name} is not a saved game of KPatience or PySolFC")
    if len(content) > MOST_BYTES:
        raise DeckError(f"{name} is too large for a saved game: the limit is {MOST_BYTES:,} bytes")
    _, _, tables = _APPS[app]
    try:
        return replay(*tables(content))
    except DeckError as error:
        raise DeckError(f"{name} {error}") from None
    except (ValueError, LookupError, TypeError, OverflowError, ParseError, StopIteration):
        raise DeckError(f"{name} is damaged, or was not saved by {app}") from None
