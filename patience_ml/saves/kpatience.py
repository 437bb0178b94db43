"""KPatience's saves: XML with a `state` for each move, which lists the cards that changed place."""

from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from patience_ml._errors import DeckError
from patience_ml.decks.pysol import DealNumber
from patience_ml.saves.tables import Table, check_length

_STACKS = ("talon", "play0", "play1", "play2", "play3", "away")
_RANKS = ("ace", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "jack", "queen", "king")
_SUITS = ("clubs", "diamonds", "hearts", "spades")


def _refuse_doctype(name: str, *_: object) -> None:
    """Entities can be declared only in a DOCTYPE, and a saved game has none."""
    if name == "kpat":
        raise DeckError("is a KPatience saved state, which holds no moves: save it again as a saved game")
    raise ValueError("a DOCTYPE")


def _parse(content: bytes) -> Element:
    builder = TreeBuilder()
    parser = expat.ParserCreate()
    parser.StartDoctypeDeclHandler = _refuse_doctype
    parser.StartElementHandler = builder.start
    parser.EndElementHandler = builder.end
    try:
        parser.Parse(content, True)
    except expat.ExpatError as error:
        raise ValueError(error) from None
    return builder.close()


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


def tables(content: bytes) -> tuple[list[Table], DealNumber | None]:
    """Return the table after each move, and the deal's number. The states after the current one were undone."""
    game = _parse(content)
    if game.attrib["game-type"] != "acesup":
        raise DeckError(f"is a KPatience game of {game.attrib['game-type'][:30]!r}, and only Aces Up can be read")
    current = [state.get("current") for state in game].index("true")
    check_length(current)
    found = [_after([[] for _ in _STACKS], game[0])]
    for state in game[1 : current + 1]:
        found.append(_after(found[-1], state))
    number = game.get("deal-number", "")
    return found, DealNumber(int(number), ms=True) if number.isdecimal() else None
