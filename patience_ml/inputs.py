"""Where a verb's decks come from, and working through them in batches."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields
from functools import lru_cache, wraps
from inspect import signature
from itertools import chain, groupby, islice
from typing import TYPE_CHECKING, Any, NamedTuple, ParamSpec, TypeVar

import numpy as np

from patience_ml._errors import DeckError, SettingError, count_of, seed_of
from patience_ml._progress import log
from patience_ml._types import Decks, Row, frame
from patience_ml._workers import spans, workers
from patience_ml.decks.check import Reading
from patience_ml.decks.ordering import Entry
from patience_ml.decks.pack import ranked_pack
from patience_ml.decks.pysol import deal_numbers, pysol_deck
from patience_ml.decks.reader import File, opened, read_decks
from patience_ml.games.catalogue import (
    APPS_GAME,
    GAMES,
    describe,
    game_named,
    game_of,
    game_of_record,
    heading,
    variation,
)
from patience_ml.games.game import Game
from patience_ml.saves import app_of, read_save

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")
P = ParamSpec("P")
_MOST_AHEAD = 250_000


class Batch(NamedTuple):
    """Decks that follow each other in the input."""

    decks: Decks
    first: int
    """The place of the first in the input, from 0."""
    tag: str | None = None
    """The field that names each deck: id or deal."""
    names: Sequence[str | None] = ()

    def headings(self, game: Game) -> list[dict[str, str | None]]:
        """Return the fields that each deck's record starts with."""
        texts = game.pack.texts(self.decks)
        of_game = heading(game)
        if self.tag is None:
            return [{**of_game, "deck": text} for text in texts]
        return [{**of_game, self.tag: name, "deck": text} for name, text in zip(self.names, texts, strict=True)]


@dataclass
class Source:
    """One of `decks`, `deal`, or `seed` and `count`."""

    decks: Any = None
    deal: Any = None
    app: str | None = None
    seed: int | None = None
    count: int | None = None
    encoding: str | None = None
    from_end: bool = False
    from_start: bool = False
    skip_invalid: bool = False
    _look_ahead: bool = False
    """Whether to find out before the first batch if any deck has an id, as a header needs."""
    saved_moves: list[str] | None = field(default=None, init=False)
    """The moves made so far, if the deck came from a saved game."""
    followed: tuple[str, str] | None = field(default=None, init=False)
    """The game and variation that no record may contradict, if the caller named none."""
    _rows: list[int] = field(default_factory=list, init=False)  # In a Series or DataFrame, each deck's.

    @property
    def is_given(self) -> bool:
        return any(given is not None for given in (self.decks, self.deal, self.seed, self.count))

    def batches(self, game: Game, size: int) -> Iterator[Batch]:
        shuffled = self.seed is not None or self.count is not None
        given = (self.decks is not None) + (self.deal is not None) + shuffled
        if given != 1:
            problem = "no decks given" if not given else "decks given in more than one way"
            raise SettingError(f"{problem}: name a file, or use --deck, --deal, or --seed and --count")
        if self.app is not None and self.deal is None:
            raise SettingError("--app says whose numbers --deal gives, and there are none")
        if self.decks is not None:
            batches = self._read(game, size)
            return _with_ids_throughout(batches) if self._look_ahead else batches
        self.refuse_reading("shuffles or numbered deals")
        return self._shuffled(game, size) if shuffled else self._dealt(game, size)

    def refuse_reading(self, what: str) -> None:
        if self.encoding or self.from_end:
            raise SettingError(f"--encoding and --from-end describe lists of cards, not {what}")

    def only_deck(self, game: Game, purpose: str) -> Batch:
        first, *others = islice(self.batches(game, 1), 2)
        if others:
            raise SettingError(f"{purpose} takes one deck, and the input holds more")
        return first

    def moves(self, given: str | Sequence[str] | None) -> str | Sequence[str] | None:
        """Return the moves that were given, or else those of a saved game."""
        return self.saved_moves if given is None else given

    def frame(self, records: Iterable[Row]) -> "pd.DataFrame":
        """Return as many records for each deck as a DataFrame, with the index of the rows that the decks came from."""
        result = frame(records)
        if self._rows and len(result) % len(self._rows) == 0:
            result.index = self.decks.index[self._rows].repeat(len(result) // len(self._rows))
        return result

    def _shuffled(self, game: Game, size: int) -> Iterator[Batch]:
        seed = seed_of(self.seed or 0)
        count = count_of(self.count, 1)
        return (Batch(game.pack.shuffles(seed, *span), span[0]) for span in spans(0, count, size))

    def _dealt(self, game: Game, size: int) -> Iterator[Batch]:
        check_numbered_deals(game)
        deals = deal_numbers(self.deal, self.app)
        first = 0
        while some := list(islice(deals, size)):
            yield Batch(np.array([pysol_deck(game.pack, deal) for deal in some]), first, "deal", list(map(str, some)))
            first += len(some)

    def _check_game(self, place: str, name: str, changes: str = "") -> None:
        if self.followed and (named := _game_in(name)) and (named, changes) != self.followed:
            this, earlier = (" ".join(game).strip() for game in ((named, changes), self.followed))
            raise DeckError(f"{place}: the records mix {earlier} and {this}: split them, or choose with --game")

    def _valid(self, game: Game) -> Iterator[tuple[int, Entry]]:
        """Yield each valid deck, with its place in the input."""
        reading = Reading(game.pack, self.encoding, self.from_end, self.from_start, self._check_game)
        for place, entry in enumerate(read_decks(self.decks, reading)):
            if isinstance(entry, Entry):
                yield place, entry
            elif self.skip_invalid:
                log.warning(f"Skipped {entry}")
            else:
                raise entry

    def _read(self, game: Game, size: int) -> Iterator[Batch]:
        has_ids = False
        run = None
        # A batch never spans a skipped deck, so that each deck keeps its place, and with it its random choices.
        for _, run in groupby(enumerate(self._valid(game)), key=lambda kept: kept[1][0] - kept[0]):
            while some := [placed for _, placed in islice(run, size)]:
                places, entries = zip(*some, strict=True)
                has_ids = has_ids or any(entry.id is not None for entry in entries)
                self._rows += [entry.row for entry in entries if entry.row is not None]
                cards = bytearray().join([bytes(entry.cards) for entry in entries])
                decks = np.frombuffer(cards, np.uint8).reshape(len(entries), -1)
                yield Batch(decks, places[0], "id" if has_ids else None, [entry.id or None for entry in entries])
        if run is None:
            raise DeckError("the input holds no valid deck")


def _with_ids_throughout(batches: Iterator[Batch]) -> Iterator[Batch]:
    """If any deck has an id, give the decks before it an empty one."""
    held = []
    for batch in batches:
        held.append(batch)
        if batch.tag or batch.first >= _MOST_AHEAD:
            break
    tag = held[-1].tag
    for batch in chain(held, batches):
        if batch.tag and not tag:
            late = f"the first id comes after {_MOST_AHEAD:,} decks without one, too late for the CSV header"
            raise DeckError(f"{late}: use --format jsonl, or give the first deck an id")
        yield batch._replace(tag=tag)


def check_numbered_deals(game: Game) -> None:
    if game.settings.get("ranks") != 13 or len(game.pack) != 52:
        raise SettingError("the apps' numbered deals are of the full pack of 52 cards")
    if game.settings != game_named(APPS_GAME).settings:
        log.warning(f"PySolFC and KPatience play --game {APPS_GAME}; these results are for {describe(game)}.")


@lru_cache(64)
def _game_in(text: str) -> str | None:
    """Return the game that a record's field names. It may as well hold a number, or a day."""
    name = text.strip().lower().replace(" ", "-").replace("_", "-")
    return name if name in GAMES else None


def _first_game(decks: Any) -> tuple[str, str]:
    """Return the game and the variation that the first records name, or else Patience."""
    named = []

    def keep(place: str, name: str, changes: str = "") -> None:
        named.append((_game_in(name) or "patience", changes if _game_in(name) else ""))
        raise DeckError("no more is needed")

    # Most files have no such word. A workbook or UTF-16 would hide it, and has a zero byte.
    if not isinstance(decks, File) or re.search(rb"(?i)game|\0", decks.content[:100_000]):
        with suppress(DeckError):  # It is met again when the decks are read under their own rules.
            first = decks.iloc[:20] if hasattr(decks, "iloc") else decks
            next(read_decks(first, Reading(ranked_pack(), from_start=True, on_game=keep)))
    return named[0] if named else ("patience", "")


def game_and_source(name: str | None, decks: Any, **options: Any) -> tuple[Game, Source]:
    """Sort a verb's further options into those of the decks and the rules.

    With no name, a deal number or a save means the apps' game, and records mean the game that they name.
    """
    reading = {part.name: options.pop(part.name) for part in fields(Source) if part.init and part.name in options}
    source = Source(None if decks is None else opened(decks), **reading)
    file = source.decks
    if isinstance(file, File) and app_of(file.name, file.content):
        source.refuse_reading("a saved game")
        source.decks, source.saved_moves, _ = read_save(file.name, file.content)
    if name is not None:
        return game_of(name, **options), source
    if source.deal is not None or source.saved_moves is not None:
        return game_of(APPS_GAME, **options), source
    name, changes = source.followed = ("patience", "") if decks is None else _first_game(source.decks)
    rules = variation(game_of_record({"game": name, "variation": changes}))
    return game_of(name, **{**rules, **{rule: value for rule, value in options.items() if value is not None}}), source


class Answers(NamedTuple):
    """A verb's records, each worked out when it is asked for."""

    game: Game
    source: Source
    records: Iterable[Row]


def framed(verb: Callable[P, Answers], name: str) -> "Callable[P, pd.DataFrame]":
    """Return the library's form of a function whose records a command prints as they come."""

    @wraps(verb)
    def as_frame(*arguments: P.args, **keywords: P.kwargs) -> "pd.DataFrame":
        _, source, records = verb(*arguments, **keywords)
        return source.frame(records)

    as_frame.__name__ = as_frame.__qualname__ = name
    vars(as_frame)["__signature__"] = signature(verb).replace(return_annotation="pd.DataFrame")  # For `help`.
    return as_frame


def each_batch(work: Callable[[Batch], list[T]], batches: Iterable[Batch], jobs: int | None) -> Iterator[T]:
    """Yield all that `work` returns, in input order, working on a few batches at a time."""
    with workers(jobs) as on:
        for done in on.map(work, ((batch,) for batch in batches)):
            yield from done


def each_deck(
    game: Game, answers: Callable[[Batch], Iterable[Row]], batches: Iterable[Batch], jobs: int | None
) -> Iterator[Row]:
    """Yield one flat record a deck: its heading, and then its answers."""

    def records(batch: Batch) -> list[Row]:
        return [{**start, **found} for start, found in zip(batch.headings(game), answers(batch), strict=True)]

    return each_batch(records, batches, jobs)
