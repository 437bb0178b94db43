"""The readable view of predictions: every kind of model beside the truth."""

from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.text import Text

from patience_ml.cli.deck_views import dressed, few_or_many, terminal
from patience_ml.cli.printing import Record, cell, columns, say
from patience_ml.decks.pack import PILES
from patience_ml.games.catalogue import flags
from patience_ml.games.game import Game
from patience_ml.games.subject import Target
from patience_ml.learning.kinds import KINDS

_ACROSS = 13

Answers = Sequence[Record]
"""One deck's record from each model, the one that answers first."""


def _title(row: Record) -> str:
    return KINDS[row["model"]].title


def _predicted(row: Record, target: Target) -> str | None:
    if f"{target.name}_predicted" not in row:
        return None
    if target.is_chance:
        return f"{row[f'{target.name}_predicted']:.1%}"
    digits = 1 if target.is_whole else 2
    predicted, low, high = (round(row[f"{target.name}_{part}"], digits) for part in ("predicted", "low", "high"))
    return f"{predicted:g}" if low == high else f"{predicted:.{digits}f} ({low:.{digits}f} to {high:.{digits}f})"


def _labelled(answers: Answers) -> dict[str, Record]:
    """Name each model's record, and mark the one that answers if there are others."""
    mark = "*" if len(answers) > 1 else ""
    return {row["model"] + (mark if row is answers[0] else ""): row for row in answers}


def _truth(answers: Answers, name: str) -> str | None:
    for row in answers:
        if name in row:
            return "undecided" if row[name] is None else cell(row[name])
    return None


def _card(name: str, chance: float, console: Console) -> Text:
    is_likely = chance >= 0.5
    card = dressed((f"[{name}]" if is_likely else name).center(5), console)
    card.stylize("bold" if is_likely else "dim")
    return card


def _draw(game: Game, row: Record) -> None:
    """Draw a game of deals with a deal in each column, and any other row by row."""
    console = terminal()
    cards = [_card(*pair, console) for pair in zip(row["deck"].split(), row["cards"], strict=True)]
    say(f"In brackets, the cards that the {_title(row)} expects to be {game.subject.card_meaning}:")
    if game.subject.features.card_grid:
        lines = {f"pile {pile + 1}": cards[pile::PILES] for pile in range(PILES)}
        console.print("  deal  " + "".join(str(deal + 1).center(5) for deal in range(len(lines["pile 1"]))))
    else:
        lines = {
            f"{start}-{start + _ACROSS - 1}": cards[start : start + _ACROSS] for start in range(0, len(cards), _ACROSS)
        }
    for label, line in lines.items():
        console.print(Text.assemble(f"  {label:<6}", *line))


def _explain(game: Game, answers: Answers) -> None:
    if row := next((row for row in answers if "cards" in row), None):
        say()
        _draw(game, row)
    for row in answers:
        if "rules" in row:
            say()
            say(f"The {_title(row)} plays the deck out under the rules that it learned:")
            for sentence in row["rules"]:
                say(sentence, indent=2, hanging=2)
        if "walk_predicted" in row:
            say(f"The score that it imagines after each deal: {cell(row['walk_predicted'])}")
    # The reasons are in features, so they fit the model that is told those best.
    row = next((row for row in answers if "cards" not in row), answers[0])
    for target in game.subject.targets:
        if reasons := row.get(f"{target.name}_reasons"):
            say()
            say(f"How the {_title(row)}'s {target.name} of {row[f'{target.name}_predicted']:.1f} adds up:")
            for reason in reasons:
                share, _, sentence = reason.partition(" ")
                say(f"{share:>7} {sentence}", hanging=8)


def show(game: Game, records: Iterable[Record], explain: bool, only: str | None) -> None:
    targets = [target for target in game.subject.targets if only in (None, target.name)]
    origins: dict[str, str] = {}

    def everyones(record: Record) -> Answers:
        answers = [record, *({"deck": record["deck"], **other} for other in record["beside"])]
        origins.update({row["model"]: row["models"] for row in answers})
        return answers

    def in_full(record: Record) -> None:
        answers = everyones(record)
        rows = [
            {"target": target.name, **{by: _predicted(row, target) for by, row in _labelled(answers).items()}}
            | {"true": _truth(answers, target.name), "meaning": target.meaning}
            for target in targets
        ]
        columns(rows)
        if explain:
            _explain(game, answers)
        if "cluster" in answers[0]:
            say()
            say(f"Cluster {answers[0]['cluster']}: see `patience-ml clusters {flags(game)}`.")

    def in_brief(record: Record) -> list[Record]:
        answers = everyones(record)
        rows = [{"by": by, **{t.name: _predicted(row, t) for t in targets}} for by, row in _labelled(answers).items()]
        rows[0] |= {"cluster": answers[0].get("cluster"), "unusual": answers[0]["unusual"] or None}
        truths = {target.name: _truth(answers, target.name) for target in targets}
        return [*rows, {"by": "true", **truths}] if any(truths.values()) else [*rows]

    few_or_many(game, records, in_full, None if explain else in_brief)
    say(f"Ranges are 80% intervals. Models: {', '.join(f'{where} ({kind})' for kind, where in origins.items())}.")
    if len(origins) > 1:
        say("* marks the model that answers: --format csv or jsonl gives its figures alone.")
