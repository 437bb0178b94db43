"""The readable views of results about single decks."""

from collections.abc import Callable, Iterable
from itertools import chain, islice

import numpy as np

from patience_ml._types import Record
from patience_ml.cli.printing import cell, say, table
from patience_ml.decks.check import Reading
from patience_ml.decks.reader import read_deck
from patience_ml.games.catalogue import describe
from patience_ml.games.record import Game

_FEW = 3


def _few_or_many(
    game: Game, rows: Iterable[Record], one: Callable[[Record], None], brief: Callable[[Record], Record], in_full: bool
) -> None:
    """Show a few decks in full, and more as a table."""
    rest = iter(rows)
    first = list(islice(rest, _FEW + 1))
    say(f"{describe(game)}. {game.facts.direction}")
    if len(first) > _FEW and not in_full:
        table(
            {"#": number, **_tags(row), "deck": row["deck"][:12].rpartition(" ")[0] + " ..."} | brief(row)
            for number, row in enumerate(chain(first, rest), 1)
        )
        return
    for row in chain(first, rest):
        say()
        say("".join(f"{name} {cell(value)}: " for name, value in _tags(row).items()) + row["deck"])
        say()
        one(row)


def _tags(row: Record) -> Record:
    return {name: row[name] for name in ("id", "deal") if name in row}


def _answers(row: Record) -> Record:
    hidden = ("game", "id", "deal", "deck", "moves", "walk")
    return {
        name: "undecided" if value is None else value
        for name, value in row.items()
        if name not in hidden and "mistake" not in name and name != "better_move"
    }


def _review(game: Game, row: Record) -> str:
    if not row["mistake_proven"]:
        return "The searches ran out of nodes before they could place a mistake: raise --max-nodes."
    if row["mistake"] is None:
        return "None of the moves played threw the best result away."
    return (
        f"Move {row['mistake_number']}, '{row['mistake']}', threw the best result away: after it, {game.facts.best} "
        f"is {row['best_after_mistake']}. '{row['better_move']}' would have kept it."
    )


def games(game: Game, rows: Iterable[Record]) -> None:
    """Show played or solved games."""

    def one(row: Record) -> None:
        deck = np.array(read_deck([row["deck"]], Reading(game.pack)), np.uint8)
        print("\n".join(game.narrate(deck, row["moves"])), end="\n\n")
        say(", ".join(f"{name}: {cell(value)}" for name, value in _answers(row).items()))
        if row.get("proven") is False:
            say("The search ran out of nodes, so this game is only the best that it found: raise --max-nodes.")
        if "mistake" in row:
            say(_review(game, row))

    _few_or_many(game, rows, one, _answers, in_full=False)


def predictions(game: Game, rows: Iterable[Record], explain: bool) -> None:
    targets, sources = game.facts.targets, set()

    def predicted(row: Record, name: str) -> tuple[str, str | None]:
        sources.add(row["models"])
        if f"{name}_low" not in row:
            return f"{row[f'{name}_predicted']:.1%}", None
        return f"{row[f'{name}_predicted']:.1f}", f"{row[f'{name}_low']:.1f} to {row[f'{name}_high']:.1f}"

    def one(row: Record) -> None:
        table(
            {"target": name, "predicted": value, "80% interval": interval, "true": row.get(name), "meaning": meaning}
            for name, meaning, *_ in targets
            for value, interval in [predicted(row, name)]
        )
        for name in (target.name for target in targets if f"{target.name}_reasons" in row):
            say()
            say(f"Why {name} is predicted at {row[f'{name}_predicted']:.1f}:")
            for reason in row[f"{name}_reasons"]:
                say(reason, indent=2)
        say()
        say(f"Cluster {row['cluster']}: see `patience-ml clusters --game {game.name}`.")

    def brief(row: Record) -> Record:
        fields: Record = {}
        for name, *_ in targets:
            value, interval = predicted(row, name)
            fields |= {name: f"{value} ({interval})" if interval else value, "true" + " " * len(fields): row.get(name)}
        return fields | {"cluster": row["cluster"], "unusual": row["unusual"] or None}

    _few_or_many(game, rows, one, brief, in_full=explain)
    say(f"Models: {', '.join(sources)}.")
