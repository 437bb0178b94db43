"""The rules kind of model, run from its data alone: no scikit-learn, and no pickles.

Each model stores the names of the targets whose rules were `proved`. Only of those is it ever sure.
"""

import json
from dataclasses import dataclass

import numpy as np

from patience_ml._errors import ModelError
from patience_ml._types import Decks, Labels
from patience_ml._workers import Workers
from patience_ml.decks.pack import Pack
from patience_ml.games.subject import Circle, Subject, Target, Turns
from patience_ml.learning.model import DECIMALS, Guesses, Inputs, Model, Proof, Reader
from patience_ml.learning.rules import proof
from patience_ml.learning.rules.hops import Hops, longest_lines, turned_chances
from patience_ml.learning.rules.imagining import NARROW, best_scores
from patience_ml.learning.rules.rulebook import Choices, Rulebook
from patience_ml.learning.rules.tables import CODES

RULES_FILE = "rules.json"
SCORE, BEST_SCORE, WINNABLE = "score", "best_score", "winnable"
EXPECTED_LENGTH, BEST_LENGTH = "expected_length", "best_length"
_LINES = 2048
_MOST_FORKS = 100_000


def played_by(book: Rulebook, decks: Decks) -> Guesses:
    walks, ends = book.imagine(decks)
    return Guesses({SCORE: walks[:, -1]}, cards=ends.hold(CODES[decks]), walks=walks)


def policy_proof(book: Rulebook, turns: Turns, pack: Pack, on: Workers, decks: Decks, labels: Labels) -> Proof:
    missed = book.imagine(decks).walks[:, -1] != labels[SCORE]
    return proof.check_policy(book, turns.step, pack, on)._replace(missed=int(missed.sum()))


class _RulesModel(Model):
    def least_doubt(self, target: Target) -> float:
        """It is seldom wrong, so it holds 80% of the truths with no width. It may claim that only where it is sure."""
        return 10.0**-DECIMALS if target.name in self.proved and not target.is_whole else 1.0


@dataclass
class PilesModel(_RulesModel):
    """One game by the policy gives the score. Every game by the choices gives the best score."""

    turns: Turns
    policy: Rulebook
    choices: Choices
    width: int
    proved: tuple[str, ...] = ()
    slow = (BEST_SCORE, WINNABLE)

    def __post_init__(self) -> None:
        self.batch = 128 if self.width == NARROW else 2048

    def guess_one(self, inputs: Inputs, target: str) -> Guesses:
        if target != SCORE:
            return self.guess(inputs)
        played = played_by(self.policy, inputs.decks)
        score = played.values[SCORE]
        return played._replace(limits={SCORE: (score, score)}) if SCORE in self.proved else played

    def guess(self, inputs: Inputs) -> Guesses:
        played = self.guess_one(inputs, SCORE)
        found, is_whole = best_scores(self.choices, inputs.decks, self.width)
        best = np.minimum(found, played.values[SCORE])  # A narrow search may have dropped the policy's own game.
        limits = dict(played.limits)
        if SCORE in self.proved:
            is_sure = BEST_SCORE in self.proved
            least = np.where(is_sure & is_whole, best, 0)
            most = best if is_sure else played.values[SCORE]
            limits |= {BEST_SCORE: (least, most), WINNABLE: (most == 0, least == 0)}
        values = {**played.values, BEST_SCORE: best, WINNABLE: (best == 0).astype(float)}
        return Guesses(values, cards=played.cards, walks=played.walks, limits=limits)

    def rules(self) -> list[str]:
        between = "That is the standard policy. These are the choices of any player:"
        return [*self.policy.sentences(), between, *self.choices.sentences()]

    def prove(self, pack: Pack, on: Workers, decks: Decks, labels: Labels) -> dict[str, Proof]:
        choices = proof.check_choices(self.choices, self.turns.legal, pack, on)
        if choices.verdict == "undecided":
            found, is_whole = best_scores(self.choices, decks, self.width)
            missed = np.where(is_whole, found != labels[BEST_SCORE], found < labels[BEST_SCORE])
            choices = choices._replace(missed=int(missed.sum()))
        policy = policy_proof(self.policy, self.turns, pack, on, decks, labels)
        return {SCORE: policy, BEST_SCORE: choices, WINNABLE: choices}


@dataclass
class CircleModel(_RulesModel):
    circle: Circle
    hops: Hops
    proved: tuple[str, ...] = ()
    slow = (EXPECTED_LENGTH, BEST_LENGTH)
    batch = 100

    def guess_one(self, inputs: Inputs, target: str) -> Guesses:
        arrows = self.hops.arrows(inputs.decks)
        if target == EXPECTED_LENGTH:
            turned = turned_chances(arrows, _LINES)
            length = turned.sum(axis=1)
            # With the right rules, all of its error comes from pooling rare lines, and longer games have more.
            spreads = {target: length} if target in self.proved else {}
            return Guesses({target: length}, spreads, cards=np.minimum(turned, 1))
        longest, is_whole = longest_lines(arrows, _MOST_FORKS)
        limits = {target: (longest, np.where(is_whole, longest, arrows.shape[1]))}
        return Guesses({target: longest}, limits=limits if target in self.proved else {})

    def guess(self, inputs: Inputs) -> Guesses:
        mean = self.guess_one(inputs, EXPECTED_LENGTH)
        best = self.guess_one(inputs, BEST_LENGTH)
        return Guesses({**mean.values, **best.values}, mean.spreads, cards=mean.cards, limits=best.limits)

    def rules(self) -> list[str]:
        return self.hops.sentences()

    def prove(self, pack: Pack, on: Workers, decks: Decks, labels: Labels) -> dict[str, Proof]:
        return dict.fromkeys(self.slow, on.run(proof.check_hops, self.hops, self.circle.leads_to, pack))


def rules_model(subject: Subject, read: Reader) -> Model:
    try:
        stored = json.loads(read(RULES_FILE))
        if subject.circle:
            return CircleModel(subject.circle, Hops.of(stored["hops"]), tuple(stored["proved"]))
        assert subject.turns is not None
        policy = Rulebook.of(stored["policy"])
        choices = Choices.of(stored["choices"])
        return PilesModel(subject.turns, policy, choices, stored["width"], tuple(stored["proved"]))
    except (KeyError, TypeError, ValueError) as error:
        raise ModelError(f"{RULES_FILE} cannot be read ({error}): upgrade patience-ml, or train again") from None
