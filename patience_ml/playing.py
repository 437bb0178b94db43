"""The verbs that read, play and solve decks, and advise on a game under way."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from patience_ml._errors import SettingError
from patience_ml._types import Deck, Fields, Row, frame
from patience_ml._workers import workers
from patience_ml.games.catalogue import heading, run_of, variation
from patience_ml.games.game import Game, Policy, Question
from patience_ml.games.players import Played
from patience_ml.games.position import STOP, Move, stages, texts
from patience_ml.inputs import Answers, Batch, Source, each_deck, framed, game_and_source
from patience_ml.studies import mistakes

if TYPE_CHECKING:
    import pandas as pd


_BATCH = 500


def read_decks(decks: Any = None, game: str | None = None, **options: Any) -> pd.DataFrame:
    """Return decks in the plain notation, with their ids.

    `decks` is text, a path, a list, an array or a DataFrame. In its place, `deal=` takes the
    deal numbers of an `app=`, and `seed=` and `count=` shuffle. `encoding=` names integer card codes,
    `from_start=True` or `from_end=True` says which card is dealt first, and `skip_invalid=True` goes on
    past bad decks. Any other option changes a rule of the game, as in `ranks=7` or `repeats=2`.

    The path may be a game saved by KPatience or PySolFC. `game` is by default "aces-up-app" for those
    and for deal numbers, the game that a table's records name, and else "patience".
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


def played_decks(
    decks: Any = None,
    game: str | None = None,
    *,
    policy: Policy | None = None,
    policy_seed: int = 0,
    no_moves: bool = False,
    max_nodes: int | None = None,
    jobs: int | None = None,
    **options: Any,
) -> Answers:
    """Play decks by a policy: its name, or a function from a view of the game to one of `view.moves`.

    `no_moves` leaves the moves out, which is faster. `decks` and `options` are those of `read_decks`.
    """
    chosen, source = game_and_source(game, decks, **options)
    player = chosen.player(policy)
    run = run_of(chosen, max_nodes, policy_seed)
    play_batch = player.results if no_moves else player.games

    def answers(batch: Batch) -> list[Fields]:
        games = play_batch(batch.decks, run._replace(first=batch.first))
        return [_played_fields(chosen, played, not no_moves) for played in games]

    threads = 1 if callable(policy) else jobs  # A user's function may not expect more.
    batches = source.batches(chosen, min(_BATCH, player.batch))
    return Answers(chosen, source, each_deck(chosen, answers, batches, threads))


def solved_decks(
    decks: Any = None,
    game: str | None = None,
    *,
    policy: str | None = None,
    moves: str | Sequence[str] | None = None,
    no_moves: bool = False,
    max_nodes: int | None = None,
    jobs: int | None = None,
    **options: Any,
) -> Answers:
    """Find the best play of decks. With the `moves` that someone played, review them and play on from there.

    A saved game brings its own moves.
    A review lists the `mistakes`, each poor or unlucky, and explains the first that lost the best result.
    `policy` is the one whose `expected_length` is wanted. `no_moves` leaves the solutions out, which
    is faster. A search that runs past `max_nodes` leaves `proven` false. `decks` and `options` are
    those of `read_decks`.
    """
    chosen, source = game_and_source(game, decks, **options)
    solver = chosen.solver
    name = chosen.policy_name(policy)
    budget = run_of(chosen, max_nodes).budget
    best_line = partial(solver.best_line, budget=budget)
    moves = source.moves(moves)
    played = None if moves is None else chosen.moves_of(moves)

    def answers(batch: Batch) -> Iterator[Row]:
        review = {} if played is None else mistakes.review(chosen, batch.decks[0], played, best_line)
        if no_moves:
            review.pop("continuation", None)
        for found, line in solver.solve(batch.decks, name, budget, with_moves=not no_moves):
            yield {**found, **review} if no_moves else {**found, "moves": texts(line), **review}

    size = min(_BATCH, solver.batch)
    batches = source.batches(chosen, size) if played is None else [source.only_deck(chosen, "reviewing moves")]
    return Answers(chosen, source, each_deck(chosen, answers, batches, jobs))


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
            made = on.run(chosen.player(policy).games, decks, run_of(chosen, None, policy_seed))[0].moves
    else:
        made = chosen.moves_of(moves)
    changed = heading(chosen) if variation(chosen) else {}
    return frame({**changed, **(position.snapshot() or {})} for position in stages(chosen.start(decks[0]), made))


def advised_move(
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
) -> Answers:
    """Return the best move in a game under way, what to expect, and the `alternatives`.

    Give the `deck` and the `moves` so far, or a saved game. Patience games also take four `piles`,
    each from the bottom up, and the cards already `seen`. Advice never looks at the stock's order,
    but `peek` adds the solver's `best_move`, which does, and the `best_from_here` that it keeps.
    """
    chosen, source = game_and_source(game, deck, **options)
    moves = source.moves(moves)
    question = Question(
        deck=source.only_deck(chosen, "advice").decks[0] if source.is_given else None,
        moves=None if moves is None else chosen.moves_of(moves),
        piles=piles,
        seen=seen,
    )
    if peek and question.deck is None:
        raise SettingError("--peek needs the stock's order: give the deck and --moves, or a saved game")
    run = run_of(chosen, max_nodes, policy_seed)
    with workers(1) as on:
        record = {**heading(chosen), **on.run(chosen.adviser, question, run)}
        if peek:
            record |= on.run(hint, chosen, question.deck, question.moves or [], run.budget)
    return Answers(chosen, Source(), [record])


def _last_progress(game: Game, deck: Deck, moves: Sequence[Move]) -> int:
    """Count the moves up to the last that cannot be played back. Those after it only rearranged the table."""
    position = game.start(deck)
    count = 0
    for number, move in enumerate(moves, 1):
        before = position.outcome
        if position.play([move]).outcome != before:
            count = number
    return count


def hint(game: Game, deck: Deck, moves: Sequence[Move], budget: int) -> Fields:
    """Return a move that keeps the best result.

    Two searches could send a card back and forth between gaps for ever. So a search starts where the game last made
    progress, and its line stands for as long as the player follows it.
    """
    settled = _last_progress(game, deck, moves)
    position = game.start(deck).play(moves[:settled])
    line = game.solver.best_line(position, budget)
    for move in moves[settled:]:
        position.push(move)
        is_followed = line.moves[:1] == [move]
        line = line._replace(moves=line.moves[1:]) if is_followed else game.solver.best_line(position, budget)
    return {
        "best_move": line.moves[0].text if line.moves else STOP,
        "best_from_here": position.play(line.moves).outcome,
        "proven_from_here": line.value == line.bound,
    }


play = framed(played_decks, "play")
solve = framed(solved_decks, "solve")
advise = framed(advised_move, "advise")
