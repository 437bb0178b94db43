"""The readable views of played, solved, graded and found decks."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain, islice

from patience_ml.cli import advice_views, cards
from patience_ml.cli.printing import Record, cell, columns, game_in, say, wrapped
from patience_ml.games.catalogue import describe
from patience_ml.games.game import Game
from patience_ml.games.replay import stages
from patience_ml.studies.mistakes import Review

_FEW = 3


def few_or_many(
    game: Game,
    decks: Iterable[Record],
    in_full: Callable[[Record], None],
    in_brief: Callable[[Record], list[Record]] | None,
) -> None:
    """Show a few decks in full and more in brief, as rows, if there is a brief form."""
    rest = iter(decks)
    first = list(islice(rest, _FEW + 1))
    say(f"{describe(game)}. {game.direction}")
    if len(first) > _FEW and in_brief:
        columns(
            {**(_heading(number, deck) if line == 0 else {}), **row}
            for number, deck in enumerate(chain(first, rest), 1)
            for line, row in enumerate(in_brief(deck))
        )
        return
    for deck in chain(first, rest):
        say()
        _show_deck(deck)
        say()
        in_full(deck)


def _show_deck(row: Record) -> None:
    label = "".join(f"{name} {cell(value)}: " for name, value in _tags(row).items() if value)
    # Stand-ins hold the label's place while the lines are wrapped.
    lines = wrapped("_" * len(label) + row["deck"])
    cards.show(lines.replace("_", "").lstrip("\n"), label)


def _heading(number: int, row: Record) -> Record:
    return {"#": number, **_tags(row), "deck": row["deck"][:12].rpartition(" ")[0] + " ..."}


def _tags(row: Record) -> Record:
    return {name: row[name] for name in ("id", "deal") if name in row}


def _answers(row: Record) -> Record:
    hidden = {"game", "variation", "id", "deal", "deck", "moves", "walk", *Review.__annotations__}
    return {name: "undecided" if value is None else value for name, value in row.items() if name not in hidden}


def _replay(game: Game, row: Record, played: str | Sequence[str] | None) -> None:
    """Show a whole game. After moves that someone played, it is those and the best way on."""
    [deck] = game.pack.decks_of([row["deck"]])
    own = [] if played is None else game.moves_of(played)
    onward = game.moves_of(row["moves" if played is None else "continuation"])
    is_marked = not (own and onward)
    for position in stages(game.start(deck), [*own, *onward]):
        if not is_marked and len(position.moves) > len(own):
            is_marked = True
            cards.tell(f"-- After your move {len(own)}, '{own[-1].text}', the best play takes over. --")
        cards.show(position.describe())
    say()


def games(game: Game, rows: Iterable[Record], played: str | Sequence[str] | None = None) -> None:
    def in_full(row: Record) -> None:
        if "moves" in row:
            _replay(game, row, played)
        answers = ", ".join(f"{name}: {cell(value)}" for name, value in _answers(row).items())
        say(answers if played is None else f"From the start, {answers}")
        if row.get("proven") is False:
            say("The search ran out of nodes, so this game is only the best that it found: raise --max-nodes.")
        if played is not None:
            advice_views.review(game, row)

    few_or_many(game, rows, in_full, lambda row: [_answers(row)])


def grades(game: Game, rows: Iterable[Record]) -> None:
    notes = {}  # On the columns and values that are shown.

    def line(number: int, row: Record) -> Record:
        notes["win_rate"] = "The win rate is a casual player's."
        if row["rating"] is not None:
            notes["rating"] = (
                f"A rating is the percentage of the winnable deals of {describe(game)} that are easier. "
                "Each level, from 1 to 5, holds a fifth of them."
            )
        if row["winnable"] is None:
            notes["undecided"] = "To settle an undecided deal, raise --max-nodes."
        return {
            **_heading(number, row),
            "winnable": "undecided" if row["winnable"] is None else row["winnable"],
            "level": row["level"],
            "rating": row["rating"],
            "win_rate": f"{row['win_rate']:.1%}",
        }

    say(describe(game))
    columns(line(number, row) for number, row in enumerate(rows, 1))
    say(" ".join(notes.values()))


def found(rows: Iterable[Record]) -> None:
    for row in rows:
        facts = [
            f"{name} {cell(value)}"
            for name, value in row.items()
            if name not in ("game", "variation", "deck", "difficulty", "moves") and value is not None
        ]
        say(f"{game_in(row)}: {', '.join(facts)}")
        cards.tell(row["deck"], indent=2)
    say("--format csv, json or jsonl adds each solution, and `patience-ml solve` shows one.")
