"""The one list of games, and how a game is chosen and named. A new game is a module and a row."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple

from patience_ml._errors import SettingError, one_of, one_or_more, seed_of, whole_number
from patience_ml._progress import log
from patience_ml._types import Settings
from patience_ml.games.game import Game
from patience_ml.games.no_deal import game as no_deal
from patience_ml.games.patience import game as patience
from patience_ml.games.players import Run


class Listing(NamedTuple):
    make: Callable[..., Game]
    options: tuple[str, ...] = ()
    """The keywords of `make`, each of which changes a rule."""
    plays_like: str | None = None
    """If it has no datasets, a game whose default policy plays as its own does, and whose clusters it may borrow."""


GAMES = {
    "patience": Listing(partial(patience.make, "patience"), patience.OPTIONS),
    "aces-up": Listing(partial(patience.make, "aces-up"), patience.OPTIONS),
    "aces-up-app": Listing(partial(patience.make, "aces-up-app"), patience.OPTIONS, plays_like="aces-up"),
    "no-deal": Listing(no_deal.make, no_deal.OPTIONS),
}
MAIN_GAMES = ("patience", "no-deal")
APPS_GAME = "aces-up-app"
"""The game that PySolFC and KPatience play."""


def game_named(name: str, **rules: Any) -> Game:
    """Return a game, with any of its rules changed. A rule given as None keeps its default."""
    chosen = GAMES[one_of("game", name, GAMES)]
    changed = {rule: value for rule, value in rules.items() if value is not None}
    for rule in changed:
        if rule not in chosen.options:
            owners = [other for other, listing in GAMES.items() if rule in listing.options]
            hint = f"it is one of {', '.join(owners)}" if owners else f"its rules are {', '.join(chosen.options)}"
            raise SettingError(f"{name} has no rule {rule!r}: {hint}")
    return chosen.make(**changed)


def variation(game: Game) -> Settings:
    """Return the rules in which a game differs from the plain game of its name."""
    plain = game_named(game.name).settings
    return {rule: value for rule, value in game.settings.items() if value != plain[rule]}


def _changes(name: str, rules: Settings) -> str:
    plain = game_named(name).settings if name in GAMES else {}
    return ", ".join(f"{rule}={value}" for rule, value in rules.items() if value != plain.get(rule))


def describe(game: Game) -> str:
    """Name a game and its variation."""
    return describe_stored(game.name, game.settings)


def describe_stored(name: str, rules: Settings) -> str:
    """Name the game of a dataset or a model, which a later release may have stored."""
    return f"{name} ({changes})" if (changes := _changes(name, rules)) else name


def title_of(game: Game) -> str:
    return game.title + describe(game).removeprefix(game.name)


def rules_in_words(game: Game) -> tuple[str, str, str]:
    size = len(game.pack)
    if not game.pack.suited:
        return (
            f"Lay the {size} cards face up in a circle, each worth its rank from 1 to {max(game.pack.cards)}, "
            "and start at the top card.",
            "Turn your card face down, then go that many places forward or back, to a card that is still face up.",
            f"The game ends when neither way is open: its length is the cards turned, and turning all {size} wins.",
        )
    may = "" if game.settings["compulsory_discards"] else "you may "
    mover = "any top card" if game.settings["any_card_moves"] else "an Ace"
    return (
        f"Deal the {size} cards four at a time, one on to each of four piles.",
        f"Between deals, {may}discard a top card when another top card is higher in its suit (Aces are high), "
        f"and move {mover}, if you like, to an empty pile.",
        f"At the end the score is the cards left minus {game.pack.suits}, so leaving only the Aces scores 0 and wins.",
    )


def heading(game: Game) -> dict[str, str]:
    """Return the fields that say which game a record is of."""
    changes = _changes(game.name, game.settings)
    return {"game": game.name, "variation": changes} if changes else {"game": game.name}


def game_of_record(record: Mapping[str, str]) -> Game:
    """Undo `heading`."""
    changes = (change.partition("=") for change in record.get("variation", "").split(", ") if change)
    words = {"True": True, "False": False}
    rules = {rule: int(value) if value.isdecimal() else words.get(value, value) for rule, _, value in changes}
    return game_named(record["game"], **rules)


def folder_name(game: Game) -> str:
    """Name the folders of a game's dataset, models and results, as in `patience.ranks-9`."""
    return ".".join([game.name, *(f"{rule}-{value}" for rule, value in variation(game).items())])


def flags(game: Game) -> str:
    """Return the options that choose a game and its pack on the command line."""
    return " ".join([f"--game {game.name}", *(f"--{rule} {value}" for rule, value in variation(game).items())])


def game_of(name: str, **rules: Any) -> Game:
    """Return a game that a user asked for, with a warning if it can never be won."""
    game = game_named(name, **rules)
    if game.never_won:
        log.warning(game.never_won)
    return game


def games_of(names: str | Iterable[str] | None, **pack: Any) -> list[Game]:
    """Return the games named or else the main ones, less any that has no such choice of pack."""
    changed = {rule for rule, value in pack.items() if value is not None}
    usual = [name for name in MAIN_GAMES if changed <= set(GAMES[name].options)]
    return [game_named(name, **pack) for name in one_or_more("game", names) or usual]


def run_of(game: Game, max_nodes: object, policy_seed: object = 0) -> Run:
    run = Run(seed=seed_of(policy_seed, "policy_seed"))
    if max_nodes is not None:
        return run._replace(budget=whole_number("max_nodes", max_nodes, 1, 2**62))
    return run._replace(budget=game.solver.budget) if game.parts.solver else run
