"""The commands about single decks."""

import re
from functools import partial
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

import patience_ml
from patience_ml.cli import options, printing

if TYPE_CHECKING:
    from patience_ml._api.deck_inputs import Source
    from patience_ml.games.game import Game


def decks_of_command(
    form: str, game: str, file: str | None, deck: tuple[str, ...], **rest: Any
) -> "tuple[Game, Source]":
    from patience_ml._api.deck_inputs import game_and_source

    is_named = click.get_current_context().get_parameter_source("game") != ParameterSource.DEFAULT
    chosen, source = game_and_source(game if is_named else None, options.decks_given(file, deck), **rest)
    source.look_ahead = form == "csv"
    return chosen, source


@click.command()
@options.group(options.decks, options.game)
@click.option("--policy", help=options.POLICIES)
@options.group(options.policy_seed, options.no_moves, options.searching, options.rules)
def play(
    form: str,
    policy: str | None,
    policy_seed: int,
    no_moves: bool,
    max_nodes: int | None,
    jobs: int | None,
    **rest: Any,
) -> None:
    """Play decks by a policy, move by move.

    FILE holds decks in any usual notation; - is standard input. Up to three games are shown in full.
    """
    from patience_ml._api import playing
    from patience_ml.cli import deck_views

    game, source = decks_of_command(form, **rest)
    rows = playing.play_records(game, source, policy, policy_seed, no_moves, max_nodes, jobs)
    printing.emit(rows, form, partial(deck_views.games, game))


@click.command()
@options.group(options.decks, options.game)
@click.option("--moves", help="Review these moves (or those in @FILE), and play on from there.")
@click.option("--policy", help="No-Deal: the policy of expected_length.")
@options.group(options.no_moves, options.searching, options.rules)
def solve(
    form: str,
    policy: str | None,
    moves: str | None,
    no_moves: bool,
    max_nodes: int | None,
    jobs: int | None,
    **rest: Any,
) -> None:
    """Find the best play of decks, exactly.

    FILE holds decks in any usual notation; - is standard input. Up to three games are shown in full.
    A game saved by KPatience or PySolFC is reviewed, by default as aces-up-app.
    """
    from patience_ml._api import playing
    from patience_ml.cli import deck_views

    game, source = decks_of_command(form, **rest)
    played = source.moves(options.moves_text(moves))
    rows = playing.solve_records(game, source, policy, played, no_moves, max_nodes, jobs)
    printing.emit(rows, form, partial(deck_views.games, game, played=played))


@click.command()
@options.game
@click.option("--piles", help='The four piles, each from the bottom up: "AS 7H / 9C / - / KD 4D".')
@click.option("--seen", metavar="CARDS", help="The cards already discarded.")
@click.option("--moves", help="With a deck, the moves so far: 'deal, discard 3C', FBBF or @FILE.")
@click.option("--peek", is_flag=True, help="Add the solver's move, which knows the stock's order.")
@options.group(options.decks, options.policy_seed, options.max_nodes, options.output, options.rules)
def advise(
    form: str,
    piles: str | None,
    seen: str | None,
    moves: str | None,
    peek: bool,
    policy_seed: int,
    max_nodes: int | None,
    **rest: Any,
) -> None:
    """Give the best move in a game under way, and the alternatives.

    Give a deck and --moves, a saved game, or in Patience games --piles and --seen.
    Only --peek uses the stock's order.
    """
    from patience_ml._api import playing
    from patience_ml.cli import advice_views

    game, source = decks_of_command(form, **rest)
    advice = playing.advice_record(game, source, piles, seen, options.moves_text(moves), peek, policy_seed, max_nodes)
    printing.emit([advice], form, partial(advice_views.advice, game))


def _range(context: click.Context, parameter: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (match := re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", text)):
        raise click.BadParameter(f"{text!r} is neither a number nor a range such as 3-8")
    return int(match[1]), int(match[2] or match[1])


@click.command()
@options.group(options.decks, options.game, options.searching, options.short_pack)
def grade(form: str, max_nodes: int | None, jobs: int | None, **rest: Any) -> None:
    """Say whether deals can be won, and how hard that is.

    FILE holds decks in any usual notation; - is standard input. The rating runs from 0, the easiest
    of the game's winnable deals, to 100, and the level from 1 to 5.
    """
    from patience_ml._api.grading import grade_records
    from patience_ml.cli import deck_views

    game, source = decks_of_command(form, **rest)
    printing.emit(grade_records(game, source, max_nodes, jobs), form, partial(deck_views.grades, game))


@click.command()
@options.game
@options.count(default=1, show_default=True, help="How many deals to find.")
@click.option("--winnable/--unwinnable", default=None)
@click.option(
    "--best",
    "--score",
    "--length",
    "best",
    callback=_range,
    metavar="RANGE",
    help="The best score or length, as in 0 or 3-8.",
)
@click.option("--level", type=int, help="Winnable deals of a level, from 1, the easiest fifth, to 5.")
@click.option("--difficulty", help="easy, medium or hard: winnable deals, graded by a casual player's wins.")
@click.option("--rating", callback=_range, metavar="RANGE", help="Winnable deals rated within a range, as in 80-100.")
@click.option("--ramp", is_flag=True, help="Winnable deals whose ratings rise evenly.")
@click.option("--app", help="Search the numbered deals of pysol or kpatience, from 1 up.")
@click.option("--pysol", is_flag=True, help="The same as --app pysol.")
@click.option("--seed", type=int, help="Search this seed's shuffles.  [default: 0]")
@click.option("--limit", type=options.COUNT, help="Give up after this many decks.")
@options.group(options.searching, options.rules)
def find(form: str, **rest: Any) -> None:
    """Find deals that meet a condition, with solutions.

    The exit code is 1 if fewer were found than were asked for.
    """
    from patience_ml.cli import deck_views

    found = patience_ml.find(progress=True, **rest)
    printing.emit(printing.records(found), form, deck_views.found)
    if len(found) < rest["count"]:
        raise click.exceptions.Exit(1)


COMMANDS = [play, solve, advise, grade, find]
