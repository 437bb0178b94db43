"""The verbs that play, solve and find decks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any, cast

from patience_ml._api import common, deck_inputs
from patience_ml._api.common import Row, frame
from patience_ml._api.deck_inputs import Batch, Source, each_deck, game_and_source
from patience_ml._api.progress import shown
from patience_ml._errors import SettingError, one_of, whole_number
from patience_ml._kernels.marks import expect_decks
from patience_ml._types import Fields
from patience_ml._workers import workers
from patience_ml.decks.pysol import APPS
from patience_ml.games.catalogue import describe, heading, variation
from patience_ml.games.game import Game, Policy, Question
from patience_ml.games.players import Played
from patience_ml.games.position import texts
from patience_ml.games.replay import stages
from patience_ml.games.solver import Wanted
from patience_ml.studies import finding, grading, hints, mistakes
from patience_ml.studies.ramp import Quota

if TYPE_CHECKING:
    import pandas as pd

_BATCH = 500
_HASTE = 64
"""A search by rating gets this many times fewer nodes. The deals that need more are nearly all lost."""


def read_decks(decks: Any = None, game: str | None = None, **options: Any) -> pd.DataFrame:
    """Return decks in the plain notation, with their ids.

    `decks` is text, a path, a list, an array or a DataFrame. In its place, `deal=` takes the
    deal numbers of an `app=`, and `seed=` and `count=` shuffle. `encoding=` names integer card codes,
    `from_end=True` reads lists that are dealt from the end, and `skip_invalid=True` goes on past
    bad decks. Any other option changes a rule of the game, as in `ranks=7` or `repeats=2`.

    The path may be a game saved by KPatience or PySolFC. `game` is by default "aces-up-app" for
    those, and "patience" for all else.
    """
    chosen, source = game_and_source(game, decks, **options)
    records = (record for batch in source.batches(chosen, _BATCH) for record in batch.headings(chosen))
    return source.frame(records).drop(columns=list(heading(chosen)), errors="ignore")


def _played_fields(game: Game, played: Played, with_moves: bool) -> Fields:
    fields: Fields = {game.outcome_name: played.outcome}
    if played.walk is not None:
        fields["walk"] = played.walk
    if with_moves:
        fields["moves"] = texts(played.moves)
    if played.proven is not None:
        fields["proven"] = played.proven
    return fields


def play_records(
    game: Game,
    source: Source,
    policy: Policy | None,
    policy_seed: int,
    no_moves: bool,
    max_nodes: int | None,
    jobs: int | None,
) -> Iterator[Row]:
    player = game.player(policy)
    run = common.run_of(game, max_nodes, policy_seed)
    play_batch = player.results if no_moves else player.games

    def answers(batch: Batch) -> list[Fields]:
        games = play_batch(batch.decks, run._replace(first=batch.first))
        return [_played_fields(game, played, not no_moves) for played in games]

    threads = 1 if callable(policy) else jobs  # A user's function may not expect more.
    return each_deck(game, answers, source.batches(game, min(_BATCH, player.batch)), threads)


def play(
    decks: Any = None,
    game: str | None = None,
    *,
    policy: Policy | None = None,
    policy_seed: int = 0,
    no_moves: bool = False,
    max_nodes: int | None = None,
    jobs: int | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Play decks by a policy: its name, or a function from a view of the game to one of `view.moves`.

    `no_moves` leaves the moves out, which is faster. `decks` and `options` are those of `read_decks`.
    """
    chosen, source = game_and_source(game, decks, **options)
    return source.frame(play_records(chosen, source, policy, policy_seed, no_moves, max_nodes, jobs))


def solve_records(
    game: Game,
    source: Source,
    policy: str | None,
    moves: str | Sequence[str] | None,
    no_moves: bool,
    max_nodes: int | None,
    jobs: int | None,
) -> Iterator[Row]:
    solver = game.solver
    name = game.policy_name(policy)
    budget = common.run_of(game, max_nodes).budget
    moves = source.moves(moves)
    played = None if moves is None else game.moves_of(moves)

    def answers(batch: Batch) -> Iterator[Row]:
        review: dict[str, object] = {}
        if played is not None:
            review.update(mistakes.review_within(game, batch.decks[0], played, budget))
        if no_moves:
            review.pop("continuation", None)
        for found, line in solver.solve(batch.decks, name, budget, with_moves=not no_moves):
            yield {**found, **review} if no_moves else {**found, "moves": texts(line), **review}

    if played is not None:
        return each_deck(game, answers, [source.only_deck(game, "reviewing moves")], jobs)
    return each_deck(game, answers, source.batches(game, min(_BATCH, solver.batch)), jobs)


def solve(
    decks: Any = None,
    game: str | None = None,
    *,
    policy: str | None = None,
    moves: str | Sequence[str] | None = None,
    no_moves: bool = False,
    max_nodes: int | None = None,
    jobs: int | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Find the best play of decks. With the `moves` that someone played, review them and play on from there.

    A saved game brings its own moves.
    A review lists the `mistakes`, each poor or unlucky, and explains the first that lost the best result.
    `policy` is the one whose `expected_length` is wanted. `no_moves` leaves the solutions out, which
    is faster. A search that runs past `max_nodes` leaves `proven` false. `decks` and `options` are
    those of `read_decks`.
    """
    chosen, source = game_and_source(game, decks, **options)
    return source.frame(solve_records(chosen, source, policy, moves, no_moves, max_nodes, jobs))


def history(
    deck: Any = None,
    game: str | None = None,
    *,
    policy: Policy | None = None,
    moves: str | Sequence[str] | None = None,
    policy_seed: int = 0,
    **options: Any,
) -> pd.DataFrame:
    """Return one game's position after every deal (in No-Deal, every move), by a policy or given moves."""
    chosen, source = game_and_source(game, deck, **options)
    decks = source.only_deck(chosen, "history").decks
    if moves is None:
        with workers(1) as on:
            made = on.run(chosen.player(policy).games, decks, common.run_of(chosen, None, policy_seed))[0].moves
    else:
        made = chosen.moves_of(moves)
    changed = heading(chosen) if variation(chosen) else {}
    return frame({**changed, **(position.snapshot() or {})} for position in stages(chosen.start(decks[0]), made))


def advice_record(
    game: Game, source: Source, piles: Any, seen: Any, moves: Any, peek: bool, policy_seed: int, max_nodes: int | None
) -> Row:
    moves = source.moves(moves)
    question = Question(
        deck=source.only_deck(game, "advice").decks[0] if source.is_given else None,
        moves=None if moves is None else game.moves_of(moves),
        piles=piles,
        seen=seen,
    )
    if peek and question.deck is None:
        raise SettingError("--peek needs the stock's order: give the deck and --moves, or a saved game")
    run = common.run_of(game, max_nodes, policy_seed)
    with workers(1) as on:
        record = {**heading(game), **on.run(game.adviser, question, run)}
        if peek:
            record |= on.run(hints.hint, game, question.deck, question.moves or [], run.budget)
    return record


def advise(
    deck: Any = None,
    game: str | None = None,
    *,
    piles: str | Sequence[Any] | None = None,
    seen: Any = None,
    moves: str | Sequence[str] | None = None,
    peek: bool = False,
    policy_seed: int = 0,
    max_nodes: int | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Return the best move in a game under way, what to expect, and the `alternatives`.

    Give the `deck` and the `moves` so far, or a saved game. Patience games also take four `piles`,
    each from the bottom up, and the cards already `seen`. Advice never looks at the stock's order,
    but `peek` adds the solver's `best_move`, which does, and the `best_from_here` that it keeps.
    """
    chosen, source = game_and_source(game, deck, **options)
    return frame([advice_record(chosen, source, piles, seen, moves, peek, policy_seed, max_nodes)])


def _wanted(game: Game, best: int | Sequence[int] | None, winnable: bool | None, is_graded: bool) -> Wanted:
    if winnable not in (None, True, False):
        raise SettingError(f"winnable must be True, False or None, not {winnable!r}")
    if is_graded:
        if game.parts.grader is None:
            raise SettingError(
                f"{game.name} has no difficulty or rating, which need a hidden stock: ask for a range with --best"
            )
        if winnable is False:
            raise SettingError("only winnable deals have a difficulty or a rating")
        winnable = True
    if winnable and game.never_won:
        raise SettingError("there is no winnable deal to find")
    if best is None:
        return Wanted(winnable=winnable)
    ends = list(best) if isinstance(best, Sequence) and len(best) else [best]
    low = whole_number(f"the lowest {game.solver.best_name}", ends[0], 0, Wanted().high)
    high = whole_number(f"the highest {game.solver.best_name}", ends[-1], low, Wanted().high)
    wanted = Wanted(low, high, winnable)
    if reason := game.solver.rules_out(wanted):
        raise SettingError(f"no deal can meet this condition: {reason}")
    return wanted


def _quota(game: Game, rating: Any, ramp: bool, count: int) -> Quota | None:
    if rating is None and not ramp:
        return None
    if not grading.is_rated(game):
        raise SettingError(f"ratings are measured only for the plain games, so {describe(game)} has none")
    ends = (0, 100) if rating is None else rating
    is_pair = isinstance(ends, Sequence) and len(ends) == 2 and all(isinstance(end, Real) for end in ends)
    if not is_pair or not 0 <= ends[0] < ends[1] <= 100:
        raise SettingError(f"rating is a rising range within 0 to 100, such as 80-100 or (80, 100), not {rating!r}")
    return (Quota.ramp if ramp else Quota.anywhere)(ends[0], ends[1], count)


def find(
    count: int = 1,
    game: str = "patience",
    *,
    winnable: bool | None = None,
    best: int | Sequence[int] | None = None,
    difficulty: str | None = None,
    rating: Sequence[float] | None = None,
    level: int | None = None,
    ramp: bool = False,
    pysol: bool = False,
    app: str | None = None,
    seed: int | None = None,
    limit: int | None = None,
    max_nodes: int | None = None,
    jobs: int | None = None,
    progress: bool = False,
    **rules: Any,
) -> pd.DataFrame:
    """Find deals that meet a condition, each with a solution that has been replayed.

    `best` is a best score or length, or the two ends of a range. `difficulty` is easy, medium or
    hard. `rating` is the two ends of a range within 0 to 100, or `level`, 1 to 5, is a fifth of it.
    With `ramp` the deals' ratings rise evenly through the range. The search goes through the
    shuffles of `seed`, or the numbered deals of an `app`, "pysol" or "kpatience", and gives up with
    a warning after `limit` decks. `pysol` is short for the first.
    """
    chosen = common.game_of(game, **rules)
    count = common.count_of(count, 1)
    if difficulty is not None:
        one_of("difficulty", difficulty, grading.DIFFICULTIES)
        if ramp:
            raise SettingError("a ramp rises through ratings: narrow it with --rating or --level, not --difficulty")
    if level is not None:
        if rating is not None:
            raise SettingError("a level is a range of ratings: give --level or --rating, not both")
        rating = grading.LEVELS[whole_number("level", level, 1, len(grading.LEVELS))]
    wanted = _wanted(chosen, best, winnable, is_graded=difficulty is not None or rating is not None or ramp)
    quota = _quota(chosen, rating, ramp, count)
    batch = chosen.solver.match_batch(wanted)
    if pysol and app not in (None, "pysol"):
        raise SettingError(f"give --pysol or --app {app}, not both")
    app = "pysol" if pysol else app
    if app is not None:
        one_of("app", app, APPS)
        deck_inputs.check_numbered_deals(chosen)
        if seed is not None:
            raise SettingError("the apps' deals have numbers, not a seed")
        batch = min(1000, batch)
    limit = batch * (1000 + 50 * count) if limit is None else whole_number("limit", limit, 1)
    budget = common.run_of(chosen, max_nodes).budget
    if quota and max_nodes is None:
        budget //= _HASTE
    search = finding.Search(chosen, wanted, difficulty, app, common.seed_of(seed or 0), budget, batch, quota)
    expect_decks(limit)
    with workers(jobs) as on, shown(progress) as update:
        found = [{**heading(chosen), **record} for record in finding.find(search, count, limit, on, update)]
    if len(found) < count:
        common.log.warning(
            f"Only {len(found)} of {count} deals were found in {limit:,} decks: raise --limit to look further."
        )
    if ramp:
        found.sort(key=lambda record: cast(float, record["rating"]))
    return frame(found)
