"""The commands that study the games in the large."""

import math
from collections.abc import Iterable
from functools import partial
from typing import Any

import click

import patience_ml
from patience_ml.cli import options
from patience_ml.cli.printing import Record, bars, between, cell, columns, emit, game_in, records, say

_figure = partial(click.option, "--figure", metavar="FILE")


def _show_simulation(records: Iterable[Record]) -> None:
    rows = list(records)
    say(f"{game_in(rows[0])}: {rows[0]['outcome']} in {rows[0]['games']:,} games, with 95% intervals")
    columns(
        {
            "policy": row["policy"],
            "mean": between(row, "mean"),
            "SD": between(row, "sd"),
            "% won": between({name: 100 * value for name, value in row.items() if "win_rate" in name}, "win_rate"),
        }
        for row in rows
    )
    for row in rows[1:]:
        say(f"{row['policy']} minus {rows[0]['policy']}, on the same decks: {between(row, 'difference')}")
        if row["variance_explained"] is not None:
            say(
                f"They end alike on {row['same']:.1%} of the decks, and a straight line through {row['policy']} "
                f"explains {row['variance_explained']:.1%} of the variance of {rows[0]['policy']}."
            )
    for row in rows:
        if row["unproven"]:
            say(
                f"{row['policy']}: {row['unproven']:,} searches ran out of nodes and count at the best found; "
                f"{row['undecided']:,} of them might be wins."
            )
    say()
    games = rows[0]["games"]
    shares = {row["policy"]: {value: n / games for value, n in row["distribution"].items()} for row in rows}
    bars(rows[0]["outcome"], shares)


@click.command()
@options.game
@click.option("--policy", multiple=True, help=f"{options.POLICIES} Repeat it to compare them.")
@options.count(help="Games.  [default: 1,000,000, or fewer for a slow policy]")
@options.group(options.seed, options.policy_seed, _figure(help="Also draw the histogram to this file."))
@options.group(options.searching, options.scheduler, options.rules)
def simulate(form: str, policy: tuple[str, ...], **rest: Any) -> None:
    """Play many games, and give their distribution."""
    policies = [name.strip() for names in policy for name in names.split(",")]
    emit(records(patience_ml.simulate(policy=policies, progress=True, **rest)), form, _show_simulation)


def _show_claims(records: Iterable[Record]) -> None:
    def figure(row: Record, name: str, error: str) -> str:
        return "" if row[name] is None else f"{row[name]:.6g}" + (f" ± {row[error]:.2g}" if row[error] else "")

    rows = list(records)
    for source in dict.fromkeys(row["source"] for row in rows):
        claims = [row for row in rows if row["source"] == source]
        columns(
            {
                source: row["claim"],
                "published": figure(row, "published", "published_error"),
                "ours": figure(row, "ours", "our_error"),
                "verdict": row["verdict"],
            }
            for row in claims
        )
        for row in claims:
            if row["verdict"] != "agrees":
                say(f"* {row['claim'].capitalize()}. {row['explanation']}")
        say()
    say("± is one standard error. Figures agree if they are within three, after rounding.")


@click.command()
@options.count(help="Games of each kind.  [default: 4,000,000]")
@options.group(options.seed, options.reports_dir, options.figures, options.output, options.jobs)
def reproduce(form: str, **rest: Any) -> None:
    """Check every published figure against ours."""
    emit(records(patience_ml.reproduce(progress=True, **rest)), form, _show_claims)


def _show_forecast(records: Iterable[Record]) -> None:
    rows = list(records)
    chances = {row["final_score"]: row["probability"] for row in rows}
    low, high = (next(row["final_score"] for row in rows if row["at_most"] >= share) for share in (0.1, 0.9))
    mean = sum(score * chance for score, chance in chances.items())
    say(
        f"{game_in(rows[0])}, standard policy: a final score of {mean:.1f} on average (80%: {low} to {high}), "
        f"and a {chances.get(0, 0):.2%} chance of a win."
    )
    bars("final score", {"chance": chances})


@click.command()
@options.game
@click.option("--after-deal", type=int, help="The deals played out so far, 1 to 13.")
@click.option("--score", type=int, help="The cards on the table then, minus 4.")
@click.option("--transitions", is_flag=True, help="Give the transition matrices instead.")
@click.option("--check", is_flag=True, help="Test the chain on unseen games instead.")
@options.count(help="Games to fit the chain on.  [default: 2,000,000]")
@options.group(options.seed, options.output, options.short_pack)
def forecast(form: str, after_deal: int | None, score: int | None, transitions: bool, check: bool, **rest: Any) -> None:
    """Forecast the final score, by a Markov chain."""
    if (after_deal is None) != (score is None) or (score is not None) + transitions + check != 1:
        raise click.UsageError("give --after-deal and --score, or --transitions, or --check")
    if after_deal is not None and score is not None:
        emit(records(patience_ml.forecast(after_deal, score, **rest)), form, _show_forecast)
    else:
        verb = patience_ml.check_forecast if check else patience_ml.transitions
        emit(records(verb(**rest)), form, columns)


def _show_winnability(records: Iterable[Record]) -> None:
    rows = list(records)
    columns(rows)
    if any(row["low"] is not None for row in rows):
        undecided = ", with undecided decks counted both ways" if any(row["undecided"] for row in rows) else ""
        say(f"low and high bound a 95% interval{undecided}.")
    if len(rows) == 2 and all(row["standard_error"] for row in rows):
        error = math.hypot(*(row["standard_error"] for row in rows))
        say(f"The two methods are {abs(rows[0]['winnable'] - rows[1]['winnable']) / error:.1f} standard errors apart.")


@click.command()
@options.game
@click.option("--method", help="Plain no-deal: screening or sampling.  [default: both]")
@options.count(help="Decks for each method.")
@options.group(options.seed, options.searching, options.scheduler, options.rules)
def winnability(form: str, **rest: Any) -> None:
    """Estimate how often a game can be won."""
    emit(records(patience_ml.winnability(progress=True, **rest)), form, _show_winnability)


def _show_paths(rows: Iterable[Record]) -> None:
    for row in rows:
        say(row["deck"])
        counts = (f"{name}: {cell(value)}" for name, value in row.items() if name not in ("game", "deck"))
        say(", ".join(counts), indent=2)


@click.command()
@options.decks
@click.option("--examples", metavar="KIND", help="Build --count decks: cycle, top-path, other-path or none.")
@click.option("--shares", is_flag=True, help="Estimate each kind's share, from --count samples.")
@click.option("--exact", is_flag=True, help="Count each kind over every order of a short pack.")
@options.group(
    _figure(help="Draw the first deck's graph with its best path."), options.output, options.jobs, options.pack
)
def paths(form: str, examples: str | None, shares: bool, exact: bool, figure: str | None, **rest: Any) -> None:
    """Tell No-Deal's Hamiltonian paths and cycles apart."""
    decks = options.decks_given(rest.pop("file"), rest.pop("deck"))
    if not (examples or shares or exact):
        emit(records(patience_ml.paths(decks, figure=figure, **rest)), form, _show_paths)
        return
    if decks is not None or rest["deal"] or (examples and (shares or exact)):
        raise click.UsageError("give decks, or --examples, or --shares or --exact")
    common = {name: rest[name] for name in ("count", "ranks", "suits", "pack")} | {"seed": rest["seed"] or 0}
    if examples:
        emit(records(patience_ml.path_examples(examples, figure=figure, **common)), form, _show_paths)
    else:
        found = patience_ml.path_shares(exact=exact, jobs=rest["jobs"], progress=True, **common)
        emit(records(found), form, columns)


COMMANDS = [simulate, reproduce, forecast, winnability, paths]
