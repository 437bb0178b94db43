"""The readable views of features and of training."""

from collections.abc import Iterable

from patience_ml.cli.printing import Record, columns, say
from patience_ml.games.catalogue import game_of_record
from patience_ml.games.subject import FeatureSet


def features(known: FeatureSet, records: Iterable[Record], in_full: bool) -> None:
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
        whose = (model["game"], model["model"])
        kept = next(row for row in rows if row["chosen"] and (row["game"], row["kind"]) == whose)
        which = "" if kept["target"] == game_of_record(model).subject.targets[0].name else f" for {kept['target']}"
        r2 = "" if kept["r2"] is None else f" (validation R² {kept['r2']:.3f}{which})"
        clusters = f", and {model['clusters']} k-means clusters" if model["clusters"] else ""
        say(f"{model['folder']}: {kept['method']}, from {model['decks']:,} games{r2}{clusters}", hanging=2)
        for sentence in model["rules"] if with_rules else []:
            say(sentence, indent=2, hanging=2)
