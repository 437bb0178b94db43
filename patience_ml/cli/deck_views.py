"""The readable views of played and solved decks."""

from collections.abc import Callable, Iterable
from itertools import chain, islice
from typing import TypeVar

from patience_ml.cli.printing import Record, cell, columns, say
from patience_ml.games.catalogue import describe
from patience_ml.games.game import Game
from patience_ml.games.replay import stages

T = TypeVar("T")
_FEW = 3


def few_or_many(
    game: Game,
    decks: Iterable[T],
    record_of: Callable[[T], Record],
    in_full: Callable[[T], None],
    in_brief: Callable[[T], list[Record]] | None,
) -> None:
    """Show a few decks in full and more in brief, as rows, if there is a brief form."""
    rest = iter(decks)
    first = list(islice(rest, _FEW + 1))
    say(f"{describe(game)}. {game.direction}")
    if len(first) > _FEW and in_brief:
        columns(
            {**(_heading(number, record_of(deck)) if line == 0 else {}), **row}
            for number, deck in enumerate(chain(first, rest), 1)
            for line, row in enumerate(in_brief(deck))
        )
        return
    for deck in chain(first, rest):
        record = record_of(deck)
        say()
        say("".join(f"{name} {cell(value)}: " for name, value in _tags(record).items() if value) + record["deck"])
        say()
        in_full(deck)


def _heading(number: int, row: Record) -> Record:
    return {"#": number, **_tags(row), "deck": row["deck"][:12].rpartition(" ")[0] + " ..."}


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
        f"Move {row['mistake_number']}, '{row['mistake']}', threw the best result away: after it, "
        f"{game.solver.best_name} is {row['best_after_mistake']}. '{row['better_move']}' would have kept it."
    )


def games(game: Game, rows: Iterable[Record]) -> None:
    def in_full(row: Record) -> None:
        if "moves" in row:
            [deck] = game.pack.decks_of([row["deck"]])
            for position in stages(game.start(deck), game.moves_of(row["moves"])):
                print(position.describe())
            say()
        say(", ".join(f"{name}: {cell(value)}" for name, value in _answers(row).items()))
        if row.get("proven") is False:
            say("The search ran out of nodes, so this game is only the best that it found: raise --max-nodes.")
        if "mistake" in row:
            say(_review(game, row))

    few_or_many(game, rows, lambda row: row, in_full, lambda row: [_answers(row)])
