"""The Patience family as a `Game`, and what its models learn, are shown and are checked against."""

from collections.abc import Callable
from functools import partial
from random import Random

import numpy as np

from patience_ml._errors import DeckError, SettingError
from patience_ml._types import Array, Decks, Labels
from patience_ml.decks.pack import PILES, Pack, suited_pack
from patience_ml.games.game import Game, Grader, Parts
from patience_ml.games.patience import graders, policies, transcripts
from patience_ml.games.patience.cards import ACES_UP, ACES_UP_APP, CARD_OF, CODES, PATIENCE, Rules, may_move
from patience_ml.games.patience.features import features_of
from patience_ml.games.patience.position import DEAL, PatiencePosition, Shift, read_moves
from patience_ml.games.patience.solver import PatienceSolver, best_line
from patience_ml.games.players import Run
from patience_ml.games.subject import Storage, Subject, Target, Turns

OPTIONS = ("ranks", "suits", *Rules._fields)
_FAMILY = {
    "patience": ("Patience", PATIENCE),
    "aces-up": ("Aces Up", ACES_UP),
    "aces-up-app": ("Aces Up, as the apps play it", ACES_UP_APP),
}
_CHANCE_OF_MOVING = 0.6
_STANDARD = (
    "makes every discard, and fills the leftmost empty pile with the highest card that may move and covers another"
)


def _tables(rules: Rules, play_turn: Callable[[PatiencePosition], None], decks: Decks) -> list[list[list[list[int]]]]:
    games = []
    for deck in decks:
        position = PatiencePosition.of(deck, rules)
        tables = []
        while position.stock:
            position.push(DEAL)
            play_turn(position)
            tables.append([[CARD_OF[code] for code in pile] for pile in position.piles])
        games.append(tables)
    return games


def _free_turn(position: PatiencePosition) -> None:
    choices = Random(bytes(position.tops() + position.stock))  # A deck is always played the same way.
    while True:
        position.discard_all()
        shifts = [move for move in position.legal_moves() if isinstance(move, Shift)]
        if not shifts or choices.random() >= _CHANCE_OF_MOVING:
            return
        position.push(shifts[int(choices.random() * len(shifts))])


def _codes(tops: Array, heights: Array) -> Array:
    return np.ascontiguousarray(CODES.take(tops) * (heights > 0))


def _step(rules: Rules, tops: Array, heights: Array) -> Array:
    return transcripts.standard_steps(_codes(tops, heights), np.ascontiguousarray(heights), rules.any_card_moves)


def _legal(rules: Rules, tops: Array, heights: Array) -> Array:
    codes = _codes(tops, heights)
    movable = may_move(codes.T, rules.any_card_moves) & ((0 if rules.lone_moves else 1) < heights.T)
    legal = np.empty((PILES, PILES + 1, len(codes)), bool)
    legal[:, :PILES] = movable[:, None] & (heights.T == 0)
    legal[:, PILES] = transcripts.beaten_piles(codes)
    return legal


def _exact_labels(solver: PatienceSolver, decks: Decks, run: Run) -> Labels:
    """With compulsory discards, every deck can be solved."""
    walks = solver.standard.walks(decks)
    solved = solver.outcomes(decks, Run())
    if not solved.proven.all():
        raise DeckError("a deck has more positions in one turn than the solver can hold")
    return {"score": walks[:, -1], "best_score": solved.values, "winnable": solved.won, "walk": walks}


def _exact_lessons(solver: PatienceSolver, decks: Decks, run: Run) -> Labels:
    sizes = range(PILES, decks.shape[1] + 1, PILES)
    best_so_far = [solver.outcomes(decks[:, :size].copy(), Run(budget=run.budget)).values for size in sizes]
    return {
        "standard_discards": solver.standard.transcripts(decks).discard_deals(decks),
        "best_discards": solver.transcripts(decks, run.budget)[0].discard_deals(decks),
        "best_walk": np.column_stack(best_so_far),
    }


def _bounded_labels(solver: PatienceSolver, decks: Decks, run: Run) -> Labels:
    """Under the apps' rules, a search may end with only a range for the best score."""
    solved = solver.outcomes(decks, Run(budget=solver.budget))
    return {
        "best_score": np.where(solved.proven, solved.values, np.nan),
        "winnable": np.where(solved.won == solved.may_win, solved.won, np.nan),
    }


def _bounded_lessons(solver: PatienceSolver, decks: Decks, run: Run) -> Labels:
    """`left` flags the cards that the best game found leaves. It is a label only if the two scores agree."""
    found = np.empty(len(decks), np.int8)
    bound = np.empty(len(decks), np.int8)
    left = np.empty(decks.shape, bool)
    for row, deck in enumerate(decks):
        position = solver.first_deal(deck)
        found[row], bound[row], moves = best_line(position, run.budget)
        left[row] = np.isin(CODES[deck], np.concatenate(position.play(moves).piles))
    return {"best_found": found, "lower_bound": bound, "left": left}


def _subject(pack: Pack, rules: Rules, solver: PatienceSolver) -> Subject:
    worst = len(pack) - pack.suits
    score = Target("score", f"cards left by the standard policy, minus {pack.suits}", 0, worst)
    best_score = Target("best_score", f"cards left by the best play, minus {pack.suits}", 0, worst)
    winnable = Target("winnable", "chance that some play wins", 0, 1, is_chance=True)
    is_full = len(pack) == len(CODES)
    if rules.compulsory_discards:
        return Subject(
            targets=(score, best_score, winnable._replace(is_rare=is_full and not rules.any_card_moves)),
            features=features_of(pack),
            labels=partial(_exact_labels, solver),
            storage=Storage(default_count=60_000, shard_size=20_000),
            network="patience" if is_full else None,
            lessons=partial(_exact_lessons, solver),
            card_meaning="left by the standard policy",
            policy_meaning=_STANDARD,
            lone_labels={score.name: solver.standard.scores},
            turns=Turns(
                standard=partial(_tables, rules, policies.standard_turn),
                free=partial(_tables, rules, _free_turn),
                step=partial(_step, rules),
                legal=partial(_legal, rules),
            ),
        )
    return Subject(
        targets=(best_score, winnable),
        features=features_of(pack),
        labels=partial(_bounded_labels, solver),
        storage=None,
        network="apps" if is_full else None,
        lessons=partial(_bounded_lessons, solver),
        card_meaning="left by the best play",
        policy_meaning=_STANDARD,
    )


def make(name: str, ranks: int = 13, suits: int = 4, **switches: bool) -> Game:
    for switch, value in switches.items():
        if not isinstance(value, bool):
            raise SettingError(f"{switch} must be True or False, not {value!r}")
    title, plain_rules = _FAMILY[name]
    rules = plain_rules._replace(**switches)
    pack = suited_pack(ranks, suits)
    suits = int(suits)
    solver = PatienceSolver(pack, rules, suits)
    win_rate = partial(graders.win_rate, rules.any_card_moves, suits)
    return Game(
        name=name,
        title=title,
        pack=pack,
        start=partial(PatiencePosition.of, rules=rules),
        read_moves=read_moves,
        outcome_name="score",
        lower_is_better=True,
        direction="Lower is better: a score of 0 wins.",
        settings={"ranks": int(ranks), "suits": suits, **rules._asdict()},
        parts=Parts(
            players={
                "standard": solver.standard,
                "careful": policies.CarefulPlayer(rules),
                "discards-only": policies.DiscardingPlayer(rules, suits),
            },
            solver=solver,
            adviser=partial(policies.advise, pack, rules),
            forecaster=policies.forecasts,
            grader=Grader(solver.winnable, win_rate, partial(graders.resistance, rules, suits)),
            subject=_subject(pack, rules, solver),
        ),
    )
