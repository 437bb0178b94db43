"""The readable views of played, solved, reviewed, graded and found decks, and of advice."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, islice

from rich.console import Console
from rich.text import Text

from patience_ml.cli.printing import Record, cell, columns, game_in, say, wrapped
from patience_ml.decks.pack import RANKS, SUIT_SYMBOLS, SUITS
from patience_ml.games.catalogue import describe
from patience_ml.games.game import Game
from patience_ml.games.position import stages
from patience_ml.studies import mistakes

_WAYS = {"F": "go forward", "B": "go back", "stop": "the game is over"}
_FEW = 3
_CARD = re.compile(rf"\b([{RANKS}])([{SUITS}])\b")


def terminal() -> Console:
    return Console(highlight=False, soft_wrap=True)


def dressed(text: str, console: Console) -> Text:
    """Return text with its cards as people know them. Files and pipes keep the letters."""
    shown = Text(text)
    if console.is_terminal and console.encoding.startswith("utf"):
        shown = Text(_CARD.sub(lambda card: card[1] + SUIT_SYMBOLS[card[2]], text))
    for card in _CARD.finditer(text):
        if card[2] in "DH":
            shown.stylize("red", *card.span())
    return shown


def show(lines: str, label: str = "") -> None:
    """Print lines that hold cards, as they stand. A label may be a user's text, so it is left alone."""
    console = terminal()
    console.print(Text(label) + dressed(lines, console))


def tell(paragraph: str, indent: int = 0) -> None:
    """Print a paragraph that holds cards."""
    show(wrapped(paragraph, indent))


def _best_from_here(game: Game, row: Record) -> None:
    best = "best game" if row["proven_from_here"] else "best game found"
    say(f"The {best} from here ends with a {game.outcome_name} of {row['best_from_here']}.")


def _turn(game: Game, row: Record) -> None:
    tell(f"Advice for {describe(game)}: {', '.join(row['moves'])}.")
    tell(f"That leaves {row['piles']}")
    say(
        f"Forecast for sensible play from there: a final score of {row['score_predicted']:.1f} "
        f"(80%: {row['score_low']} to {row['score_high']}), and a {row['win_chance']:.1%} chance of a win. "
        "Lower is better."
    )
    if row["alternatives"]:
        say()
        show("  score     win  other ways to play this turn")
        for plan in row["alternatives"]:
            show(f"{plan['score_predicted']:7.1f}{plan['win_chance']:8.1%}  {', '.join(plan['moves'])}")
    say()
    if "best_move" in row:
        tell(
            f"That goes only by the cards that you have seen. Knowing the stock, the solver plays '{row['best_move']}'."
        )
        _best_from_here(game, row)
    else:
        say("This goes only by the cards that you have seen. --peek adds the solver's move, which knows the stock.")


def _way(game: Game, row: Record) -> None:
    best = next(name for name in row if name.endswith("_length"))

    def ending(plan: Record) -> str:
        game = "best game" if plan["proven"] else "best game found"
        return f"{game} ends at length {plan[best]}: {' '.join(plan['moves'])}"

    say(f"Advice for {describe(game)}.")
    say(f"At position {row['position']} with {row['length']} turned: {_WAYS[row['move']]}.")
    if row["moves"]:
        say(f"From here the {ending(row)}")
    for plan in row["alternatives"]:
        say(f"If you {_WAYS[plan['move']]}, the {ending(plan)}")


def advice(game: Game, rows: Iterable[Record]) -> None:
    [row] = rows
    if "piles" in row:
        _turn(game, row)
    else:
        _way(game, row)


def _forecast(row: Record, move: str) -> str:
    return f"a score of {row[f'{move}_score_predicted']:.1f} and a {row[f'{move}_win_chance']:.1%} chance of a win"


def _verdict(row: Record) -> str:
    if row["mistake_score_predicted"] is None:
        return "Bad play: every card was in sight."
    if row["mistake_kind"] == "unlucky":
        return (
            "Bad luck: by the cards that you had seen, no move was clearly better. "
            f"Its forecast was {_forecast(row, 'mistake')}. Only the stock's order told against it."
        )
    return (
        f"Bad play: by the cards that you had seen, '{row['sound_move']}' was better. "
        f"Its forecast was {_forecast(row, 'sound')}, against {_forecast(row, 'mistake')}."
    )


def _listed(game: Game, row: Record) -> None:
    say()
    show(f"{'#':>4}  {'move':<12}{'kind':<9}cost")
    for mistake in row["mistakes"]:
        cost = "undecided" if mistake["cost"] is None else mistake["cost"]
        show(f"{mistake['number']:>4}  {mistake['move']:<12}{mistake['kind']:<9}{cost}")
    say("A cost is how many cards a move took from the best result.")
    if game.parts.forecaster:
        say("Poor play is judged without seeing the stock, so a poor move may turn out to cost nothing.")


def review(game: Game, row: Record) -> None:
    if row["mistakes"]:
        _listed(game, row)
        say()
    if row["mistake_proven"] and not row["mistakes_proven"]:
        say("The searches ran out of nodes before they could weigh every move: raise --max-nodes.")
    if not row["mistake_proven"]:
        say("The searches ran out of nodes before they could place the first mistake: raise --max-nodes.")
    elif row["mistake"] is None:
        say("None of the moves played threw the best result away.")
    else:
        hindsight = ", as the solver can tell from the stock's order" if game.parts.forecaster else ""
        tell(
            f"Move {row['mistake_number']}, '{row['mistake']}', threw the best result away{hindsight}: after it, "
            f"{game.solver.best_name} is {row['best_after_mistake']}. '{row['better_move']}' would have kept it."
        )
        tell(_verdict(row))
    say()
    say(mistakes.summary(game, row, row[game.solver.best_name] if row["proven"] else None))
    if not (row["mistakes_proven"] and row["proven_from_here"]):
        _best_from_here(game, row)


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
    show(lines.replace("_", "").lstrip("\n"), label)


def _heading(number: int, row: Record) -> Record:
    return {"#": number, **_tags(row), "deck": row["deck"][:12].rpartition(" ")[0] + " ..."}


def _tags(row: Record) -> Record:
    return {name: row[name] for name in ("id", "deal") if name in row}


def _answers(row: Record) -> Record:
    hidden = {"game", "variation", "id", "deal", "deck", "moves", "walk", *mistakes.FIELDS}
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
            tell(f"-- After your move {len(own)}, '{own[-1].text}', the best play takes over. --")
        show(position.describe())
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
            review(game, row)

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
        tell(row["deck"], indent=2)
    say("--format csv, json or jsonl adds each solution, and `patience-ml solve` shows one.")
