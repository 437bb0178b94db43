"""What the verbs share: their decks, their settings and their results."""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from patience_ml._errors import DeckError, SettingError, whole_number
from patience_ml._types import Array, Record
from patience_ml._workers import spans, workers
from patience_ml.decks.check import Reading
from patience_ml.decks.pysol import deal_numbers, pysol_deck
from patience_ml.decks.reader import read_decks
from patience_ml.games.catalogue import APPS_GAME, MAIN_GAMES, game_named, trainable
from patience_ml.games.record import Game

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger("patience_ml")


class Item(NamedTuple):
    """A deck, its place in the input, and the fields that came with it."""

    deck: Array
    place: int
    tags: Record


@dataclass(frozen=True)
class Source:
    """Where decks come from: one of `decks`, `deal`, or `seed` and `count`."""

    decks: Any = None
    deal: Any = None
    seed: int | None = None
    count: int | None = None
    encoding: str | None = None
    from_end: bool = False
    skip_invalid: bool = False

    def items(self, game: Game) -> Iterator[Item]:
        shuffled = self.seed is not None or self.count is not None
        given = (self.decks is not None) + (self.deal is not None) + shuffled
        if given != 1:
            problem = "no decks given" if not given else "decks given in more than one way"
            raise SettingError(f"{problem}: name a file, or use --deck, --deal, or --seed and --count")
        if self.decks is not None:
            return self._read(game)
        if self.encoding or self.from_end:
            raise SettingError("--encoding and --from-end describe decks that are read, not shuffles or numbered deals")
        return self._shuffled(game) if shuffled else self._dealt(game)

    def _shuffled(self, game: Game) -> Iterator[Item]:
        seed, count = seed_of(self.seed or 0), count_of(self.count, 1)
        for start, size in spans(0, count, 4096):
            for place, deck in enumerate(game.pack.shuffles(seed, start, size), start):
                yield Item(deck, place, {})

    def _dealt(self, game: Game) -> Iterator[Item]:
        check_numbered_deals(game)
        for place, number in enumerate(deal_numbers(self.deal)):
            yield Item(pysol_deck(game.pack, number), place, {"deal": str(number)})

    def _read(self, game: Game) -> Iterator[Item]:
        valid, named = 0, False
        for place, entry in enumerate(read_decks(self.decks, Reading(game.pack, self.encoding, self.from_end))):
            if isinstance(entry, DeckError):
                if not self.skip_invalid:
                    raise entry
                log.warning("Skipped %s", entry)
                continue
            valid, named = valid + 1, named or entry.id is not None
            yield Item(np.array(entry.cards, np.uint8), place, {"id": entry.id} if named else {})
        if not valid:
            raise DeckError("the input holds no valid deck")


def check_numbered_deals(game: Game) -> None:
    if game.settings()["ranks"] != 13 or len(game.pack) != 52:
        raise SettingError("PySolFC's numbered deals are of the full pack of 52 cards")
    if game.settings() != game_named(APPS_GAME).settings():
        log.warning("PySolFC and KPatience play --game %s; these results are for %s.", APPS_GAME, game.name)


def game_of(name: str, rules: Record) -> Game:
    game = game_named(name, **rules)
    for remark in game.remarks():
        log.warning("%s", remark)
    return game


def game_and_source(name: str, decks: Any, options: Record) -> tuple[Game, Source]:
    """Sort a verb's further options into those of the decks and the rules."""
    reading = {key: value for key, value in options.items() if key in Source.__dataclass_fields__}
    return game_of(name, {key: value for key, value in options.items() if key not in reading}), Source(decks, **reading)


def games_of(names: str | Iterable[str] | None) -> list[Game]:
    return [trainable(name) for name in ([names] if isinstance(names, str) else names or MAIN_GAMES)]


def only_deck(game: Game, source: Source, purpose: str) -> Item:
    first, *others = islice(source.items(game), 2)
    if others:
        raise SettingError(f"{purpose} takes one deck, and the input holds more")
    return first


def seed_of(seed: object, name: str = "seed") -> int:
    return whole_number(name, seed)


def count_of(count: object, default: int, least: int = 1) -> int:
    return default if count is None else whole_number("count", count, least, 10**12)


def budget_of(game: Game, max_nodes: object) -> int:
    return game.facts.budget if max_nodes is None else whole_number("max_nodes", max_nodes, 1, 2**62)


def each_deck(
    game: Game, items: Iterable[Item], fields: Callable[[list[Item]], Iterable[Record]], batch: int, jobs: int | None
) -> Iterator[Record]:
    """Yield one flat record a deck, in input order, working on a few batches at a time."""

    def records(some: list[Item]) -> list[Record]:
        texts = game.pack.texts(np.array([item.deck for item in some]))
        return [
            {"game": game.name, **item.tags, "deck": text, **found}
            for item, text, found in zip(some, texts, fields(some), strict=True)
        ]

    remaining = iter(items)
    with workers(jobs) as on:
        for done in on.map(records, ((some,) for some in iter(lambda: list(islice(remaining, batch)), []))):
            yield from done


def frame(records: Iterable[Record], like: Any = None) -> "pd.DataFrame":
    """Return records as a table. A column with gaps keeps its integers and booleans.

    If `like` is a Series or DataFrame with a row for each record, the table takes its index.
    """
    import pandas as pd

    rows = list(records)
    table = pd.DataFrame(rows)
    for name in table.columns[table.isna().any()]:
        table[name] = pd.array([row.get(name) for row in rows])
    if isinstance(like, pd.Series | pd.DataFrame) and len(like) == len(table):
        table.index = like.index
    return table
