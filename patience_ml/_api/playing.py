"""The verbs that play, solve and find decks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from patience_ml._api import common
from patience_ml._api.common import Item, Source, frame
from patience_ml._api.progress import shown
from patience_ml._errors import SettingError, one_of, whole_number
from patience_ml._types import Record
from patience_ml._workers import workers
from patience_ml.games.record import BEST, Game, Policy, Wanted
from patience_ml.studies import finding, mistakes

if TYPE_CHECKING:
    import pandas as pd

_BATCH = 64


def read_decks(decks: Any = None, game: str = "patience", **options: Any) -> pd.DataFrame:
    """Return decks in the plain notation, with their ids.

    `decks` is text, a path, a list, an array or a DataFrame. In its place, `deal=` takes PySolFC
    deal numbers, and `seed=` and `count=` shuffle. `encoding=` names integer card codes,
    `from_end=True` reads lists that are dealt from the end, and `skip_invalid=True` goes on past
    bad decks. Any other option changes a rule of the game, as in `ranks=7` or `repeats=2`.
    """
    chosen, source = common.game_and_source(game, decks, options)
    return frame(({**item.tags, "deck": chosen.pack.text(item.deck)} for item in source.items(chosen)), decks)


def play_records(
    game: Game, source: Source, policy: Policy | None, policy_seed: int, max_nodes: int | None, jobs: int | None
) -> Iterator[Record]:
    chosen, coin, budget = (
        game.policy(policy),
        common.seed_of(policy_seed, "policy_seed"),
        common.budget_of(game, max_nodes),
    )

    def fields(items: list[Item]) -> list[Record]:
        return [game.play(item.deck, chosen, coin, item.place, budget) for item in items]

    if callable(chosen):  # A user's function may not expect threads.
        return common.each_deck(game, source.items(game), fields, _BATCH, 1)
    return common.each_deck(game, source.items(game), fields, min(_BATCH, game.facts.batch[chosen]), jobs)


def play(
    decks: Any = None,
    game: str = "patience",
    *,
    policy: Policy | None = None,
    policy_seed: int = 0,
    max_nodes: int | None = None,
    jobs: int | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Play decks by a policy: its name, or a function from a view of the game to one of `view.moves`.

    `decks` and `options` are those of `read_decks`.
    """
    return frame(
        play_records(*common.game_and_source(game, decks, options), policy, policy_seed, max_nodes, jobs), decks
    )


def solve_records(
    game: Game,
    source: Source,
    policy: str | None,
    moves: str | Sequence[str] | None,
    max_nodes: int | None,
    jobs: int | None,
) -> Iterator[Record]:
    chosen, budget = str(game.policy(policy)), common.budget_of(game, max_nodes)
    played = None if moves is None else game.read_moves(moves)
    items = source.items(game) if played is None else [common.only_deck(game, source, "reviewing moves")]

    def fields(some: list[Item]) -> Iterator[Record]:
        for item in some:
            review = {} if played is None else mistakes.review(game, item.deck, played, budget)
            yield game.solve(item.deck, chosen, budget) | review

    return common.each_deck(game, items, fields, min(_BATCH, game.facts.batch[BEST]), jobs)


def solve(
    decks: Any = None,
    game: str = "patience",
    *,
    policy: str | None = None,
    moves: str | Sequence[str] | None = None,
    max_nodes: int | None = None,
    jobs: int | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Find the best play of decks. With the `moves` that someone played, name their first mistake.

    `policy` is the one whose `expected_length` is wanted. A search that runs past `max_nodes`
    leaves `proven` false. `decks` and `options` are those of `read_decks`.
    """
    return frame(solve_records(*common.game_and_source(game, decks, options), policy, moves, max_nodes, jobs), decks)


def history(
    deck: Any = None,
    game: str = "patience",
    *,
    policy: Policy | None = None,
    moves: str | Sequence[str] | None = None,
    policy_seed: int = 0,
    **options: Any,
) -> pd.DataFrame:
    """Return one game's table after every deal (in No-Deal, every move), by a policy or given moves."""
    chosen, source = common.game_and_source(game, deck, options)
    cards = common.only_deck(chosen, source, "history").deck
    if moves is None:
        coin = common.seed_of(policy_seed, "policy_seed")
        with workers(1) as on:
            moves = on.run(chosen.play, cards, chosen.policy(policy), coin, 0, chosen.facts.budget)["moves"]
    return frame(chosen.history(cards, chosen.read_moves(moves)))


def advise(
    deck: Any = None,
    game: str = "patience",
    *,
    piles: str | Sequence[Any] | None = None,
    seen: Any = None,
    moves: str | Sequence[str] | None = None,
    policy_seed: int = 0,
    max_nodes: int | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Return the best move in a game under way, and what to expect.

    Patience games take four `piles`, each from the bottom up, and the cards already `seen`.
    No-Deal takes the `deck` and the `moves` so far.
    """
    chosen, source = common.game_and_source(game, deck, options)
    position = {
        name: value for name, value in {"piles": piles, "seen": seen, "moves": moves}.items() if value is not None
    }
    if any(given is not None for given in (source.decks, source.deal, source.seed, source.count)):
        position["deck"] = common.only_deck(chosen, source, "advice").deck
    advice = chosen.advise(position, common.seed_of(policy_seed, "policy_seed"), common.budget_of(chosen, max_nodes))
    return frame([{"game": chosen.name, **advice}])


def _wanted(game: Game, best: int | Sequence[int] | None, winnable: bool | None, difficulty: str | None) -> Wanted:
    if difficulty is not None:
        one_of("difficulty", difficulty, finding.DIFFICULTIES)
        if game.win_rate(game.pack.array) is None:
            raise SettingError(f"{game.name} is played face up, so it has no difficulty: ask for a range of lengths")
        if winnable is False:
            raise SettingError("only winnable deals have a difficulty")
        winnable = True
    if winnable and game.remarks():
        raise SettingError("there is no winnable deal to find")
    if best is None:
        return Wanted(winnable=winnable)
    ends = list(best) if isinstance(best, Sequence) else [best, best]
    low = whole_number(f"the lowest {game.facts.best}", ends[0], 0, Wanted().high)
    wanted = Wanted(low, whole_number(f"the highest {game.facts.best}", ends[-1], low, Wanted().high), winnable)
    if reason := game.rules_out(wanted):
        raise SettingError(f"no deal can meet this condition: {reason}")
    return wanted


def find(
    count: int = 1,
    game: str = "patience",
    *,
    winnable: bool | None = None,
    best: int | Sequence[int] | None = None,
    difficulty: str | None = None,
    pysol: bool = False,
    seed: int | None = None,
    limit: int | None = None,
    max_nodes: int | None = None,
    jobs: int | None = None,
    progress: bool = False,
    **rules: Any,
) -> pd.DataFrame:
    """Find deals that meet a condition, each with a solution that has been replayed.

    `best` is a best score or length, or the two ends of a range. `difficulty` is easy, medium or
    hard. The search goes through the shuffles of `seed`, or with `pysol` through PySolFC's deals,
    and gives up with a warning after `limit` decks.
    """
    chosen, count = common.game_of(game, rules), common.count_of(count, 1)
    wanted = _wanted(chosen, best, winnable, difficulty)
    if pysol:
        common.check_numbered_deals(chosen)
        if seed is not None:
            raise SettingError("PySolFC's deals have numbers, not a seed")
    batch = min(1000, chosen.match_batch(wanted)) if pysol else chosen.match_batch(wanted)
    limit = batch * (1000 + 50 * count) if limit is None else whole_number("limit", limit, 1)
    search = finding.Search(
        chosen,
        wanted,
        difficulty,
        None if pysol else common.seed_of(seed or 0),
        common.budget_of(chosen, max_nodes),
        batch,
    )
    with workers(jobs) as on, shown(progress) as update:
        found = [{"game": chosen.name, **record} for record in finding.find(search, count, limit, on, update)]
    if len(found) < count:
        common.log.warning(
            "Only %d of %d deals were found in %s decks: raise --limit to look further.",
            len(found),
            count,
            f"{limit:,}",
        )
    return frame(found)
