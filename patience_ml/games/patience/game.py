"""The Patience family as a `Game`."""

from functools import partial

from patience_ml._errors import SettingError
from patience_ml._types import Deck, Decks
from patience_ml.decks.pack import suited_pack
from patience_ml.games.game import Game, Grader, Parts
from patience_ml.games.patience.cards import CODES
from patience_ml.games.patience.labels import subject_of
from patience_ml.games.patience.moves import read_moves
from patience_ml.games.patience.players.advice import advise
from patience_ml.games.patience.players.forecasting import forecasts
from patience_ml.games.patience.players.graders import casual_wins, total_score
from patience_ml.games.patience.players.policies import CarefulPlayer, StandardPlayer
from patience_ml.games.patience.position import PatiencePosition
from patience_ml.games.patience.rules import ACES_UP, ACES_UP_APP, PATIENCE, Rules
from patience_ml.games.patience.solver.interface import PatienceSolver
from patience_ml.games.players import Run

OPTIONS = ("ranks", "suits", *Rules._fields)
_CASUAL_GAMES = 1000
_PERSISTENT_PLAYERS = 64
_TRIES = 100
_FAMILY = {
    "patience": ("Patience", PATIENCE),
    "aces-up": ("Aces Up", ACES_UP),
    "aces-up-app": ("Aces Up, as the apps play it", ACES_UP_APP),
}


def _winnable(solver: PatienceSolver, decks: Decks, budget: int) -> list[bool | None]:
    _, won, may_win, _ = solver.outcomes(decks, Run(budget=budget), verdict_only=True)
    return [bool(is_won) if is_won == is_open else None for is_won, is_open in zip(won, may_win, strict=True)]


def _win_rate(rules: Rules, suits: int, deck: Deck) -> float:
    return casual_wins(deck, CODES, rules.any_card_moves, suits, _CASUAL_GAMES) / _CASUAL_GAMES


def _resistance(rules: Rules, suits: int, deck: Deck) -> float:
    return total_score(deck, CODES, rules, suits, _PERSISTENT_PLAYERS, _TRIES) / (_PERSISTENT_PLAYERS * _TRIES)


def make(name: str, ranks: int = 13, suits: int = 4, **switches: bool) -> Game:
    for switch, value in switches.items():
        if not isinstance(value, bool):
            raise SettingError(f"{switch} must be True or False, not {value!r}")
    title, plain_rules = _FAMILY[name]
    rules = plain_rules._replace(**switches)
    pack = suited_pack(ranks, suits)
    suits = int(suits)
    standard = StandardPlayer(rules, suits)
    solver = PatienceSolver(pack, rules, suits)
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
            players={"standard": standard, "careful": CarefulPlayer(rules)},
            solver=solver,
            adviser=partial(advise, pack, rules),
            forecaster=forecasts,
            grader=Grader(
                partial(_winnable, solver), partial(_win_rate, rules, suits), partial(_resistance, rules, suits)
            ),
            subject=subject_of(pack, standard, solver),
        ),
    )
