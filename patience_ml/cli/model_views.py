"""The readable views of predictions, features, training and evaluation."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, groupby

import click
from rich.console import Console
from rich.text import Text

from patience_ml.cli.deck_views import dressed, few_or_many, terminal
from patience_ml.cli.printing import Record, between, cell, columns, game_in, say
from patience_ml.decks.pack import PILES
from patience_ml.games.catalogue import flags, game_named
from patience_ml.games.game import Game
from patience_ml.games.subject import Target
from patience_ml.learning.store import KINDS, title_of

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
    say(f"`patience-ml features {flags(game)} --all` says how to work out each of these features.")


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


def predictions(game: Game, records: Iterable[Record], explain: bool, chances: bool, only: str | None) -> None:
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
        rows = [{"by": by, **{t.name: _predicted(row, t) for t in targets}} for by, row in _labelled(answers).items()]
        rows[0] |= {"cluster": answers[0].get("cluster"), "unusual": answers[0]["unusual"] or None}
        truths = {target.name: _truth(answers, target.name) for target in targets}
        return [*rows, {"by": "true", **truths}] if any(truths.values()) else [*rows]

    few_or_many(game, records, in_full, None if explain or chances else in_brief)
    say(f"Ranges are 80% intervals. Models: {', '.join(f'{where} ({kind})' for kind, where in origins.items())}.")
    if len(origins) > 1:
        say("* marks the model that answers: --format csv or jsonl gives its figures alone.")


def features(records: Iterable[Record], in_full: bool) -> None:
    given = click.get_current_context().params
    known = game_named(given["game"], ranks=given["ranks"], suits=given["suits"], pack=given["pack"]).subject.features
    listed = list(records)
    definitions = known.definitions(row["name"] for row in listed) if in_full else {}
    for term in known.terms:
        if definition := definitions.pop(term.name, None):
            say(f"{term.name.capitalize()}: {definition}", hanging=2)
    families: dict[str, list[Record]] = {}
    for row in listed:
        families.setdefault(row["family"], []).append(row)
    for family, rows in families.items():
        used = [row for row in rows if row["default"]]
        if in_full:
            say()
        say(f"{family}: {len(used)} of {len(rows)} in use")
        for row in rows if in_full else used:
            meaning = f". {definitions[row['title']]}" if row["title"] in definitions else ""
            say(f"{row['name']}: {row['title']}{meaning}", indent=2, hanging=2)
    if not in_full:
        say("--family NAME says how to work out each feature of a family, and --all does so for all.")


def training(models: list[Record], verbose: bool, with_rules: bool, records: Iterable[Record]) -> None:
    rows = list(records)
    if verbose:
        say("Candidates, on the validation decks:")
        columns(
            {
                **{name: row[name] for name in ("game", "kind", "target", "method", "normalisation")},
                "rmse": f"{row['rmse']:.3f}",
                "r2": None if row["r2"] is None else f"{row['r2']:6.3f}",
                "chosen": row["chosen"] or None,
            }
            for row in rows
        )
    for model in models:
        kept = next(
            row for row in rows if (row["game"], row["kind"], row["chosen"]) == (model["game"], model["model"], True)
        )
        clusters = f", and {model['clusters']} clusters by k-means" if model["clusters"] else ""
        say(f"{model['folder']}: {kept['method']}, from {model['decks']:,} games{clusters}", hanging=2)
        for sentence in model["rules"] if with_rules else []:
            say(sentence, indent=2, hanging=2)


def _percent(share: float | None) -> str | None:
    return None if share is None else f"{share:.1%}"


def _tables(rows: list[Record]) -> None:
    """Show one game's rows, target by target."""
    say(f"{game_in(rows[0])}, on {rows[0]['decks']:,} {rows[0]['origin']}, with 95% intervals")
    targets = list(dict.fromkeys(row["target"] for row in rows))
    rows = sorted(rows, key=lambda row: (targets.index(row["target"]), row["predictor"] == "baseline"))
    columns(
        {
            "target": row["target"],
            "model": f"baseline: {row['baseline']}" if row["baseline"] else row["model"],
            "R²": between(row, "r2"),
            "MAE": between(row, "mae", 2),
            "exact": _percent(row["exact"]),
            "80% holds": _percent(row["coverage"]),
            "RPS": None if row["rps"] is None else f"{row['rps']:.2f}",
            "decks": row["decks"],
        }
        for row in rows
        if row["mae"] is not None
    )
    for row in rows:
        whose = f"{row['target']}, {'baseline' if row['baseline'] else row['model']}"
        if row["auc"] is not None:
            say(f"{whose}: AUC {between(row, 'auc')}, Brier score {between(row, 'brier')}", hanging=2)
        if row["mae_difference"] is not None:
            say(f"{whose}, minus features: R² {between(row, 'r2_difference')}, MAE {between(row, 'mae_difference')}")
        if row["proof"]:
            say(f"{whose}: {row['proof_text']}", hanging=2)
        if row["undecided"] and row["predictor"] == "model":
            say(
                f"The solver left {row['target']} undecided on {row['undecided']:.1%} of the decks, which are left out."
            )
        if row["ceiling"] is not None:
            say(
                f"{row['target']} is the {row['predictor']} against single random games. Only luck takes a model past "
                f"an R² of {between(row, 'ceiling')} there, as the rest is the player's random choices."
            )


def evaluation(attrs: Record, in_full: bool, asked: str | None, records: Iterable[Record]) -> None:
    """With a model `asked` for, show only that one."""
    rows = list(records)
    name = rows[0]["model"]
    rows = [row for row in rows if not asked or row["model"] == name]
    if in_full:
        for _, some in groupby(rows, game_in):
            _tables(list(some))
            say()
        say("MAE is the mean miss, in cards. RPS is its like for the chances of all values.")
    for summary in [] if in_full else attrs["summaries"]:
        say(summary["heading"])
        for about, sentence in summary["sentences"].items():
            if not asked or about == name:
                say(f"- {sentence}", hanging=2)
        say()
    say("R² is the share of the variance that is predicted: 0 for guessing the mean, and 1 for no miss.")
    say(f"The report is {attrs['report']}." + ("" if in_full else " --verbose prints every target."))
    if "variation" not in rows[0]:
        game = "" if rows[0]["game"] == "patience" else f" --game {rows[0]['game']}"
        say(f"Next: patience-ml predict --seed 7{game}" + ("" if name in KINDS else f" --model {asked}"))
