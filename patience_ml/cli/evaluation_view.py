"""The readable view of an evaluation: each game's ranking, and what it comes to."""

from collections.abc import Iterable

from patience_ml.cli.printing import Record, between, columns, say
from patience_ml.games.catalogue import flags, game_of_record
from patience_ml.learning.card import OURS
from patience_ml.report.ranking import tables
from patience_ml.report.record import BASELINE, MODEL
from patience_ml.report.summary import findings


def _percent(share: float | None) -> str | None:
    return None if share is None else f"{share:.1%}"


def _every_figure(rows: list[Record]) -> None:
    """Show one game's rows, with 95% intervals."""
    columns(
        {
            "target": row["target"],
            "model": row["model"],
            "R²": between(row, "r2"),
            "MAE": between(row, "mae", 2),
            "exact": _percent(row["exact"]),
            "80% holds": _percent(row["coverage"]),
            "RPS": None if row["rps"] is None else f"{row['rps']:.2f}",
        }
        for row in rows
        if row["mae"] is not None
    )
    for row in rows:
        whose = f"{row['target']}, {row['model']}"
        if row["auc"] is not None:
            say(f"{whose}: AUC {between(row, 'auc')}, Brier score {between(row, 'brier')}", hanging=2)
        if row["mae_difference"] is not None and row["model"] not in (*OURS, BASELINE):
            say(f"{whose}, minus features: R² {between(row, 'r2_difference')}, MAE {between(row, 'mae_difference')}")
        if row["proof"]:
            say(f"{whose}: {row['proof_text']}", hanging=2)
        if row["undecided"] and row["predictor"] == MODEL:
            say(
                f"The solver left {row['target']} undecided on {row['undecided']:.1%} of the decks, which are left out."
            )
        if row["ceiling"] is not None:
            say(
                f"{row['target']} is the {row['predictor']} against single random games. Only luck takes a model past "
                f"an R² of {between(row, 'ceiling')} there, as the rest is the player's random choices."
            )


def evaluation(attrs: Record, in_full: bool, records: Iterable[Record]) -> None:
    rows = list(records)
    said = set()
    games = [game_of_record(record) for record in attrs["records"]]
    for game, record in zip(games, attrs["records"], strict=True):
        for table in tables(game, record):
            say(f"{table.heading}.")
            columns(table.rows)
        for one in record["unjudged"]:
            say(f"- {one['name']} is not judged: {one['reason']}.", hanging=2)
        if in_full:
            say()
            _every_figure([row for row in rows if row["target"] and row["game"] == game.name])
        elif "models" in record:
            for _, sentence in findings(game, record):
                if sentence not in said:
                    say(f"- {sentence}", hanging=2)
                said.add(sentence)
        say()
    say("Misses are in cards. R² is the share of the variance that is predicted: 0 for guessing the mean.")
    if in_full:
        say("MAE is the mean miss. RPS is the ranked probability score, which judges the chances of all values.")
    say(f"The report is {attrs['report']}." + ("" if in_full else " --verbose prints every target."))
    asked = next((row["model"] for row in rows if row["predictor"] == MODEL), OURS[0])
    model = "" if asked in OURS else f" --model {asked}"
    game_flags = f" {flags(games[0])}".removesuffix(" --game patience")
    say(f"Next: patience-ml predict --seed 7{game_flags}{model}")
