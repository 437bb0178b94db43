"""The readable views of advice, and of a reviewed game."""

from collections.abc import Iterable
from typing import cast

from patience_ml.cli.cards import show, tell
from patience_ml.cli.printing import Record, say
from patience_ml.games.catalogue import describe
from patience_ml.games.game import Game
from patience_ml.studies import mistakes

_WAYS = {"F": "go forward", "B": "go back", "stop": "the game is over"}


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
    say(mistakes.summary(game, cast(mistakes.Review, row), row[game.solver.best_name] if row["proven"] else None))
    if not (row["mistakes_proven"] and row["proven_from_here"]):
        _best_from_here(game, row)
