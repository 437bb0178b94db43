"""The options that several commands take. Their values are checked by the library."""

import io
import json
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

from patience_ml.cli.printing import FORMATS

Decorator = Callable[[Any], Any]


def group(*decorators: Decorator) -> Decorator:
    def apply(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


class _Count(click.ParamType):
    """A whole number, also as 1,000,000 or 1e6."""

    name = "integer"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        text = str(value).strip()
        if match := re.fullmatch(r"(\d{1,9})[eE](\d{1,2})", text):
            return int(match[1]) * int(10 ** int(match[2]))
        if not re.fullmatch(r"-?(\d{1,30}|\d{1,3}([,_]\d{3}){1,9})", text):
            self.fail(f"{text!r} is not a whole number", param, ctx)
        return int(text.replace(",", ""))


COUNT = _Count()
_ALL_GAMES = "patience, aces-up, aces-up-app or no-deal."

game = click.option("--game", default="patience", show_default=True, help=_ALL_GAMES)
game_of_decks = click.option(
    "--game", help=f"{_ALL_GAMES}  [default: the one that the decks are from, or else patience]"
)
dataset_game = click.option("--game", default="patience", show_default=True, help="patience, aces-up or no-deal.")
games = click.option("--game", multiple=True, help="May be repeated.  [default: patience and no-deal]")
output = click.option("--format", "form", type=click.Choice(FORMATS), default="table", show_default=True)
seed = click.option("--seed", type=int, default=0, show_default=True, help="Seed of the shuffles.")
policy_seed = click.option(
    "--policy-seed", type=int, default=0, show_default=True, help="Seed of a policy's random choices."
)
max_nodes = click.option("--max-nodes", type=COUNT, help="Node budget of each search.")
jobs = click.option("--jobs", type=int, help="Threads to use.  [default: one a core]")
searching = group(max_nodes, output, jobs)
count = partial(click.option, "--count", type=COUNT)
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
data_dir = click.option("--data-dir", default="data", show_default=True, metavar="FOLDER")
models_dir = click.option("--models-dir", metavar="FOLDER", help="[default: models, or else the shipped ones]")
shipped = click.option("--shipped", is_flag=True, help="Pass over your own models.")
which_model = group(
    click.option(
        "--model",
        multiple=True,
        help="rules, network or features; or the name or FILE.py of your own. May be repeated.",
    ),
    shipped,
    models_dir,
)
no_moves = click.option("--no-moves", is_flag=True, help="Leave the moves out, which is faster.")
reports_dir = click.option("--reports-dir", default="reports", show_default=True, metavar="FOLDER")
figures = click.option("--figures", metavar="FORMAT", help="Also write each figure as svg or pdf.")
POLICIES = "standard, careful, discards-only or best; in no-deal, random, forward-biased, less-visited or best."

short_pack = group(
    click.option("--ranks", type=int, help="Ranks in a short pack, from the Ace up."),
    click.option("--suits", type=int, help="Suits in a short pack."),
)
pack = group(short_pack, click.option("--pack", help="No-Deal: standard, rook or uno."))
rules = group(
    pack,
    click.option("--lose", metavar="READING", help="No-Deal: play to lose, by getting stuck or by concede."),
    click.option("--win-at", type=int, help="No-Deal: declare a win at this many cards turned."),
    click.option("--repeats", type=int, help="No-Deal: landings allowed on face-down cards."),
    click.option("--flip-rank", type=int, help="No-Deal: cards of this rank turn the deck over."),
)
decks = group(
    click.argument("file", required=False),
    click.option("--deck", metavar="CARDS", multiple=True, help='A deck, first dealt card first: "JD 2D 9H ...".'),
    click.option("--deal", metavar="NUMBERS", help="An app's deal numbers, such as 7, ms617 or 1-1000."),
    click.option("--app", help="Whose numbers --deal gives: pysol or kpatience. From 32000 up they differ."),
    click.option("--seed", type=int, help="Shuffle decks from this seed."),
    count(help="How many to shuffle.  [default: 1]"),
    click.option("--encoding", help="Integer card codes: microsoft, kpatience, pysol, rlcard, phevaluator or treys."),
    click.option("--from-start", is_flag=True, help="The first card written is dealt first, whatever the file says."),
    click.option("--from-end", is_flag=True, help="The last card written is dealt first."),
    click.option("--skip-invalid", is_flag=True, help="Name each bad deck, and go on."),
)


def decks_given(file: str | None, texts: tuple[str, ...]) -> Any:
    """Return whichever of FILE and --deck was given."""
    if file is not None and texts:
        raise click.UsageError("give a file or --deck, not both")
    if texts:
        stream = io.BytesIO("\n".join(texts).encode(errors="replace"))
        stream.name = "--deck"
        return stream
    return None if file is None else Path(file)


def _read_moves(context: click.Context, parameter: click.Parameter, moves: str | None) -> str | None:
    """Return moves that were given directly, or as @FILE."""
    if not moves or not moves.startswith("@"):
        return moves
    content = Path(moves[1:]).read_bytes()
    return content.decode(json.detect_encoding(content), errors="replace")


moves = partial(click.option, "--moves", callback=_read_moves)
