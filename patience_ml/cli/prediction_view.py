"""The readable view of predictions."""

from collections.abc import Iterable, Sequence
from itertools import accumulate

from rich.console import Console
from rich.text import Text

from patience_ml.cli.deck_views import dressed, few_or_many, terminal
from patience_ml.cli.printing import Record, cell, columns, say
from patience_ml.decks.pack import PILES
from patience_ml.games.catalogue import flags, rules_in_words
from patience_ml.games.game import Game
from patience_ml.games.subject import Target, target_words
from patience_ml.learning.kinds import title_of
from patience_ml.learning.reasons import definitions_in

_ACROSS = 13
_BARS = 30

Answers = Sequence[Record]
"""One deck's record from each model, the one that answers first."""


def _title(row: Record) -> str:
    return title_of(row["model"])


def _predicted(row: Record, target: Target) -> str | None:
    if f"{target.name}_predicted" not in row:
        return None
    if target.is_chance:
        return f"{row[f'{target.name}_predicted']:.1%}"
    digits = 1 if target.is_whole else 2
    predicted, low, high = (round(row[f"{target.name}_{part}"], digits) for part in ("predicted", "low", "high"))
    return f"{predicted:g}" if low == high else f"{predicted:.{digits}f} ({low:.{digits}f} to {high:.{digits}f})"


def _labelled(answers: Answers, are_named: bool) -> dict[str, Record]:
    """Name each model's record, and mark the one that answers if others stand beside it unasked."""
    mark = "*" if len(answers) > 1 and not are_named else ""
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
    marked = f"In brackets, the cards that the {_title(row)} expects to be {game.subject.card_meaning}"
    if game.subject.features.card_grid:
        say(f"The deck as it is dealt. {marked}:")
        lines = {f"pile {pile + 1}": cards[pile::PILES] for pile in range(PILES)}
        console.print("  deal  " + "".join(str(deal + 1).center(5) for deal in range(len(lines["pile 1"]))))
    else:
        say(f"The deck by position, from 0 at the top. {marked}, in half of the games or more:")
        lines = {
            f"{start}-{start + _ACROSS - 1}": cards[start : start + _ACROSS] for start in range(0, len(cards), _ACROSS)
        }
    for label, line in lines.items():
        console.print(Text.assemble(f"  {label:<6}", *line))


def _reasons(row: Record, target: Target) -> None:
    reasons = row[f"{target.name}_reasons"]
    predicted = round(row[f"{target.name}_predicted"], 1 if target.is_whole else 2)
    whose = f"the {_title(row)}'s {target_words(target.name)} of {predicted:g}"
    say()
    if "cards" in row:
        say(f"The reasons for {whose}:")
        for reason in reasons:
            say(reason, indent=2, hanging=2)
    else:
        say(f"How {whose} adds up. Each part is a whole group's, and names its most telling feature:")
        for reason in reasons:
            share, _, sentence = reason.partition(" ")
            say(f"{share:>7} {sentence}", hanging=8)


def _explain(game: Game, answers: Answers) -> None:
    say()
    policy = f"The {game.policy_name(None)} policy {game.subject.policy_meaning}."
    say(" ".join(["How to play:", *rules_in_words(game), policy]))
    if row := next((row for row in answers if "cards" in row), None):
        say()
        _draw(game, row)
    said = []
    for row in answers:
        if "rules" in row:
            say()
            say(f"The {_title(row)} plays the deck out under the rules that it learned:")
            for sentence in row["rules"]:
                say(sentence, indent=2, hanging=2)
        if "walk_predicted" in row:
            say(f"The score in its game, after each deal: {cell(row['walk_predicted'])}")
        for target in game.subject.targets:
            if row.get(f"{target.name}_reasons"):
                _reasons(row, target)
                said += row[f"{target.name}_reasons"]
    if definitions := definitions_in(game.subject.features, said):
        say()
        say("The words mean:")
        for heading, sentence in definitions.items():
            say(f"{heading}: {sentence}", indent=2, hanging=2)


def _chances(answers: Answers, targets: Sequence[Target]) -> None:
    """Draw each model's chance of each value of the first target that has them, with a running total."""
    name = next((one.name for one in targets if f"{one.name}_chances" in answers[0]), None)
    series = {row["model"]: row[f"{name}_chances"] for row in answers if f"{name}_chances" in row}
    if not series:
        return
    likely = [value for chances in series.values() for value, chance in enumerate(chances) if chance >= 0.002]
    lines: dict[int, dict[str, object]] = {value: {f"{name}": value} for value in range(min(likely), max(likely) + 1)}
    block = "█" if terminal().encoding.startswith("utf") else "#"
    for model, chances in series.items():
        totals = list(accumulate(chances))
        for value, line in lines.items():
            bar = block * round(_BARS // len(series) * chances[value] / max(chances))
            line[f"{model}: chance, or less"] = f"{chances[value]:6.1%} {totals[value]:6.1%} {bar}"
    say()
    columns(lines.values())
    say(f"The second figure is the running total: the chance of that {name} or less.")


def predictions(
    game: Game, named: Sequence[str], explain: bool, chances: bool, only: str | None, records: Iterable[Record]
) -> None:
    targets = [target for target in game.subject.targets if only in (None, target.name)]
    origins: dict[str, str] = {}

    def everyones(record: Record) -> Answers:
        answers = [record, *({"deck": record["deck"], **other} for other in record["beside"])]
        origins.update({row["model"]: row["models"] for row in answers})
        return answers

    def in_full(record: Record) -> None:
        answers = everyones(record)
        labelled = _labelled(answers, bool(named))
        rows = [
            {"target": target.name, **{by: _predicted(row, target) for by, row in labelled.items()}}
            | {"true": _truth(answers, target.name), "meaning": target.meaning}
            for target in targets
            if any(f"{target.name}_predicted" in row for row in answers)
        ]
        columns(rows)
        if chances:
            _chances(answers, targets)
        if explain:
            _explain(game, answers)
        if "cluster" in answers[0]:
            say()
            say(f"Cluster {answers[0]['cluster']}: see `patience-ml clusters {flags(game)}`.")

    def in_brief(record: Record) -> list[Record]:
        answers = everyones(record)
        labelled = _labelled(answers, bool(named))
        rows = [{"by": by, **{t.name: _predicted(row, t) for t in targets}} for by, row in labelled.items()]
        rows[0] |= {"cluster": answers[0].get("cluster"), "unusual": answers[0]["unusual"] or None}
        truths = {target.name: _truth(answers, target.name) for target in targets}
        return [*rows, {"by": "true", **truths}] if any(truths.values()) else [*rows]

    few_or_many(game, records, in_full, None if explain or chances else in_brief)
    say(f"Ranges are 80% intervals. Models: {', '.join(f'{where} ({kind})' for kind, where in origins.items())}.")
    if len(origins) > 1 and not named:
        say("* marks the model that answers: --format csv or jsonl gives its figures alone.")
