"""The commands about single decks."""

import re
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import click

import patience_ml
from patience_ml.cli import options
from patience_ml.cli.printing import emit, records

if TYPE_CHECKING:
    from patience_ml.inputs import Answers


def answers_of(
    verb: "Callable[..., Answers]", form: str, file: str | None, deck: tuple[str, ...], **rest: Any
) -> "Answers":
    """Call a verb with a command's options, for records that can be printed as they come."""
    return verb(options.decks_given(file, deck), _look_ahead=form == "csv", **rest)


@click.command()
@options.group(options.decks, options.game_of_decks)
@click.option("--policy", help=options.POLICIES)
@options.group(options.policy_seed, options.no_moves, options.searching, options.rules)
def play(form: str, **rest: Any) -> None:
    """Play decks by a policy, move by move.

    FILE holds decks in any usual notation; - is standard input. Up to three games are shown in full.
    """
    from patience_ml.cli import deck_views
    from patience_ml.playing import played_decks

    game, _, rows = answers_of(played_decks, form, **rest)
    emit(rows, form, partial(deck_views.games, game))


@click.command()
@options.group(options.decks, options.game_of_decks)
@options.moves(help="Review these moves (or those in @FILE), and play on from there.")
@click.option("--policy", help="No-Deal: the policy of expected_length.")
@options.group(options.no_moves, options.searching, options.rules)
def solve(form: str, **rest: Any) -> None:
    """Find the best play of decks, exactly.

    FILE holds decks in any usual notation; - is standard input. Up to three games are shown in full.
    A game saved by KPatience or PySolFC is reviewed, by default as aces-up-app.
    """
    from patience_ml.cli import deck_views
    from patience_ml.playing import solved_decks

    game, source, rows = answers_of(solved_decks, form, **rest)
    emit(rows, form, partial(deck_views.games, game, played=source.moves(rest["moves"])))


@click.command()
@options.game_of_decks
@click.option("--piles", help='The four piles, each from the bottom up: "AS 7H / 9C / - / KD 4D".')
@click.option("--seen", metavar="CARDS", help="The cards already discarded.")
@options.moves(help="With a deck, the moves so far: 'deal, discard 3C', FBBF or @FILE.")
@click.option("--peek", is_flag=True, help="Add the solver's move, which knows the stock's order.")
@options.group(options.decks, options.policy_seed, options.max_nodes, options.output, options.rules)
def advise(form: str, **rest: Any) -> None:
    """Give the best move in a game under way, and the alternatives.

    Give a deck and --moves, a saved game, or in Patience games --piles and --seen.
    Only --peek uses the stock's order.
    """
    from patience_ml.cli import deck_views
    from patience_ml.playing import advised_move

    game, _, rows = answers_of(advised_move, form, **rest)
    emit(rows, form, partial(deck_views.advice, game))


def _range(context: click.Context, parameter: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (match := re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", text)):
        raise click.BadParameter(f"{text!r} is neither a number nor a range such as 3-8")
    return int(match[1]), int(match[2] or match[1])


@click.command()
@options.group(options.decks, options.game_of_decks, options.searching, options.short_pack)
def grade(form: str, **rest: Any) -> None:
    """Say whether deals can be won, and how hard that is.

    FILE holds decks in any usual notation; - is standard input. The rating runs from 0, the easiest
    of the game's winnable deals, to 100, and the level from 1 to 5.
    """
    from patience_ml.cli import deck_views
    from patience_ml.studies.grading import graded_decks

    game, _, rows = answers_of(graded_decks, form, **rest)
    emit(rows, form, partial(deck_views.grades, game))


@click.command()
@options.game_of_decks
@options.count(default=1, show_default=True, help="How many deals to find.")
@click.option("--winnable/--unwinnable", default=None)
@click.option("--best", callback=_range, metavar="RANGE", help="The best score or length, as in 0 or 3-8.")
@click.option("--level", type=int, help="Winnable deals of a level, from 1, the easiest fifth, to 5.")
@click.option("--difficulty", help="easy, medium or hard: winnable deals, graded by a casual player's wins.")
@click.option("--rating", callback=_range, metavar="RANGE", help="Winnable deals rated within a range, as in 80-100.")
@click.option("--ramp", is_flag=True, help="Winnable deals whose ratings rise evenly.")
@click.option("--app", help="Search the numbered deals of pysol or kpatience, from 1 up.")
@click.option("--seed", type=int, help="Search this seed's shuffles.  [default: 0]")
@click.option("--limit", type=options.COUNT, help="Give up after this many decks.")
@options.group(options.searching, options.rules)
def find(form: str, **rest: Any) -> None:
    """Find deals that meet a condition, with solutions.

    With --app, the game is by default aces-up-app. The exit code is 1 if fewer were found than were asked for.
    """
    from patience_ml.cli import deck_views

    found = patience_ml.find(progress=True, **rest)
    emit(records(found), form, deck_views.found)
    if len(found) < rest["count"]:
        raise click.exceptions.Exit(1)


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), help="0 takes any free port.  [default: 8052, if it is free]")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def board(port: int | None, no_browser: bool) -> None:
    """See, change and play decks on a local web page.

    It works offline, and only this computer can reach it. Ctrl-C stops it.
    """
    from patience_ml.board.serving import serve

    serve(port, open_browser=not no_browser)


COMMANDS = [board, play, solve, advise, grade, find]
