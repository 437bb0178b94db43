"""No-Deal as a `Game`, and what models of it learn. They know only the plain rules, with any pack."""

from functools import partial
from typing import cast

import numpy as np

from patience_ml._errors import SettingError, one_of, whole_number
from patience_ml._types import Array, Decks, Labels, Row
from patience_ml.decks.pack import ROOK, UNO, Pack, ranked_pack
from patience_ml.games.game import Game, Parts, Question
from patience_ml.games.no_deal import expectation, longest_game, steps
from patience_ml.games.no_deal.features import features_of
from patience_ml.games.no_deal.graph import targets_of
from patience_ml.games.no_deal.longest_game import MAX_CARDS
from patience_ml.games.no_deal.position import Go, NoDealPosition, Strategy, read_moves
from patience_ml.games.no_deal.solver import NoDealSolver
from patience_ml.games.no_deal.steps import BEYOND, NO_FLIP, Rules
from patience_ml.games.players import Run
from patience_ml.games.position import STOP, texts
from patience_ml.games.subject import Circle, Storage, Subject, Target

OPTIONS = ("pack", "ranks", "suits", "lose", "win_at", "repeats", "flip_rank")
_PACKS = {"standard": ranked_pack(), "rook": ROOK, "uno": UNO}
_RULES = Rules(BEYOND)
_RANDOM = Strategy(_RULES, steps.RANDOM)
_GAMES_A_DECK = 255


def _expected_lengths(decks: Decks) -> Array:
    return expectation.mean_lengths(decks, 0.5, longest_game.UNLIMITED)


def _best_lengths(decks: Decks) -> Array:
    return longest_game.best_lengths(decks, longest_game.UNLIMITED)


def _labels(decks: Decks, run: Run) -> Labels:
    return {
        "length": _RANDOM.outcomes(decks, run).values,
        "expected_length": _expected_lengths(decks),
        "best_length": _best_lengths(decks),
    }


def _leads_to(decks: Decks) -> Array:
    return np.array([targets_of(deck) for deck in decks])


def _turned(decks: Decks) -> list[list[int]]:
    orders = []
    for targets, played in zip(_leads_to(decks).tolist(), _RANDOM.games(decks, Run()), strict=True):
        order = [0]
        for move in cast(list[Go], played.moves):
            order.append(targets[order[-1]][move.way])
        orders.append(order)
    return orders


def _lessons(decks: Decks, run: Run) -> Labels:
    return {**_labels(decks, run), "turned": steps.turned_shares(decks, _RULES, run.seed, run.first, _GAMES_A_DECK)}


def _subject(pack: Pack) -> Subject | str:
    """Return what models learn of a pack, or why there is nothing."""
    size = len(pack)
    if size > MAX_CARDS:
        return (
            f"a pack of {size} cards is too large to label exactly, so it has no features, datasets or models: "
            f"those take up to {MAX_CARDS} cards, and `play`, `simulate` and `solve` take any pack"
        )
    mean = "mean cards turned by the random policy"
    return Subject(
        targets=(
            Target("expected_length", mean, 1, size, is_whole=False, mean_of="length"),
            Target("best_length", "cards turned in the longest game", 1, size, bound="cover_bound"),
        ),
        features=features_of(pack),
        labels=_labels,
        storage=Storage(default_count=20_000, shard_size=2_000),
        network="no-deal" if pack == ranked_pack() else None,
        lessons=_lessons,
        card_meaning="turned by the random policy",
        policy_meaning="tosses a coin when both ways are open",
        lone_labels={"expected_length": _expected_lengths, "best_length": _best_lengths},
        circle=Circle(_turned, _leads_to),
    )


def _plan(solver: NoDealSolver, position: NoDealPosition, first: list[Go], budget: int) -> Row:
    """Describe the best game that goes on with some moves."""
    after = position.copy().play(first)
    line = solver.best_line(after, budget)
    moves = texts([*first, *line.moves])
    return {
        "move": moves[0] if moves else STOP,
        "moves": moves,
        "position": position.state.position,
        "length": position.outcome,
        solver.best_name: after.play(line.moves).outcome,
        "proven": line.value == line.bound,
    }


def _advise(solver: NoDealSolver, question: Question, run: Run) -> Row:
    if question.deck is None or question.piles is not None or question.seen is not None:
        raise SettingError("advice in no-deal takes the deck and the moves so far")
    position = NoDealPosition(question.deck, solver.rules).play(question.moves or [])
    best = _plan(solver, position, [], run.budget)
    others = [move for move in position.legal_moves() if move.text != best["move"]]
    return {**best, "alternatives": [_plan(solver, position, [move], run.budget) for move in others]}


def _never_won(pack: Pack, rules: Rules) -> str | None:
    dead_ends = sum(card % len(pack) == 0 for card in pack.cards)
    most = len(pack) - dead_ends + 1
    if rules.flip_rank != NO_FLIP or most >= min(len(pack), rules.win_at):
        return None
    return f"No deck of this pack can be won: {dead_ends} cards are dead ends, so a game turns {most} at most."


def _pack_of(name: str, ranks: int | None, suits: int | None) -> Pack:
    pack = _PACKS[one_of("pack", name, _PACKS)]
    if ranks is None and suits is None:
        return pack
    if name != "standard":
        raise SettingError(f"ranks and suits reshape the standard pack, not the {name} pack")
    return ranked_pack(13 if ranks is None else ranks, 4 if suits is None else suits)


def make(
    pack: str = "standard",
    ranks: int | None = None,
    suits: int | None = None,
    lose: str | None = None,
    win_at: int | None = None,
    repeats: int = 0,
    flip_rank: int | None = None,
) -> Game:
    cards = _pack_of(pack, ranks, suits)
    if lose is not None:
        one_of("lose", lose, ("stuck", "concede"))
    if win_at is not None:
        win_at = whole_number("win_at", win_at, 1, len(cards) if flip_rank is None else BEYOND)
    if flip_rank is not None:
        flip_rank = whole_number("flip_rank", flip_rank, cards.cards[0], cards.cards[-1])
    rules = Rules(
        win_at=BEYOND if win_at is None else win_at,
        repeats=whole_number("repeats", repeats, 0, 1000),
        concede=lose == "concede",
        flip_rank=NO_FLIP if flip_rank is None else flip_rank,
    )
    solver = NoDealSolver(cards, rules, to_lose=bool(lose))
    goal = "turning every card" if win_at is None else f"turning {win_at} cards"
    is_uno = cards == UNO
    return Game(
        name="no-deal",
        title="No-Deal",
        pack=cards,
        start=partial(NoDealPosition, rules=rules),
        read_moves=read_moves,
        outcome_name="length",
        lower_is_better=bool(lose),
        direction="Playing to lose: shorter is better." if lose else f"Higher is better: {goal} wins.",
        settings={
            "pack": "uno" if is_uno else "standard",
            "ranks": 13 if is_uno else cards.cards[-1],
            "suits": 4 if is_uno else cards.cards.count(1),
            "lose": lose,
            "win_at": win_at,
            "repeats": rules.repeats,
            "flip_rank": flip_rank,
        },
        never_won=_never_won(cards, rules),
        parts=Parts(
            players={name: Strategy(rules, number) for number, name in enumerate(steps.POLICIES)},
            solver=solver,
            adviser=partial(_advise, solver),
            subject=_subject(cards),
        ),
    )
