"""What an evaluation comes to, in a few sentences beside its ranking."""

from collections.abc import Iterator

from patience_ml.games.game import Game
from patience_ml.report.ranking import r2_words
from patience_ml.report.record import BASELINE, EXTRA, Evaluation

_REFERENCES = {
    "rules": "the rules model found the rules by watching, and plays each deck out",
    "network": "the network is told every card, and learned what becomes of each",
}


def findings(game: Game, record: Evaluation) -> Iterator[tuple[str, str]]:
    """Yield sentences on a game's first target, each with what it is about."""
    rows = [row for row in record["rows"] if row["target"] == game.subject.targets[0].name]
    stored = {row["model"]: row for row in rows if row["predictor"] != EXTRA}
    for model in record["models"]:
        if model["name"] == "features":
            row = stored["features"]
            whose = "The shipped" if model["source"] == "shipped" else "Your"
            r2 = f" (R² {r2_words(row)})" if r2_words(row) else ""
            yield (
                "features",
                f"{whose} features model, {row['method']} on {model['features']} features, misses by {row['mae']:.2f} "
                f"cards on average{r2}, where guessing the mean misses by {stored[BASELINE]['mae']:.2f}.",
            )
            if share := record["share_of_moves"]:
                yield (
                    "moves",
                    f"Moves to empty piles, which no feature follows, account for {share:.0%} of the variance.",
                )
    if view := record["clusters"].get("decks"):
        ends = sorted((one for one in view["clusters"] if one["standing"]), key=lambda one: one["standing"])
        said = [f' The {one["standing"]}, "{one["name"]}", averages {one["mean"]:.1f}.' for one in ends]
        yield "clusters", f"K-means sorts the decks into {len(view['clusters'])} clusters.{''.join(said)}"
    if told := [words for name, words in _REFERENCES.items() if name in stored]:
        yield "references", f"For reference, {'; '.join(told)}."
