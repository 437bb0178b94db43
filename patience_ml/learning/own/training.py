"""Training a user's estimator: a choice of one candidate, which is then stored whole."""

from patience_ml._errors import SettingError
from patience_ml._files import listing
from patience_ml._types import Json
from patience_ml._workers import Workers
from patience_ml.games.catalogue import describe
from patience_ml.games.game import Game
from patience_ml.games.subject import Target
from patience_ml.learning import regression
from patience_ml.learning.card import CurvePoint
from patience_ml.learning.job import Job
from patience_ml.learning.model import Splits, Trained
from patience_ml.learning.own import pickles, trust
from patience_ml.learning.own.estimator import Own, PipelineModel


def _file_of(target: str) -> str:
    return f"{target}.pickle"


def check(job: Job) -> list[str]:
    """Raise now whatever can be known to stop it later, and return the files that it will store."""
    own = job.own
    assert own is not None
    for reader in own.readers:
        if (theirs := reader.chosen_game()).pack != job.game.pack:
            raise SettingError(f"{own.name!r} reads decks of {describe(theirs)}, not of {describe(job.game)}")
    if job.folder:
        trust.check_can_record()
        pickles.pickled(own.name, own.estimator)
    return [_file_of(target.name) for target in own.targets(job.game, job.options.target)]


def train_own(job: Job, on: Workers) -> Trained:
    own = job.own
    assert own is not None
    game = job.game
    features = own.features(game)
    splits = job.school.splits
    splits = splits._replace(train=splits.train[: own.most_decks])

    def chosen_for(target: Target) -> regression.Chosen:
        with own.learning(game, target):
            return regression.choose([regression.Candidate(own.method, None, own.estimator)], features, target, splits)

    targets = {target.name: (target,) for target in own.targets(game, job.options.target)}
    chosen = dict(zip(targets, on.map(chosen_for, targets.values()), strict=True))
    model = PipelineModel(job.name, features, {name: one.fitted for name, one in chosen.items()})
    card: Json = {"features": features, "selections": {name: one.selection for name, one in chosen.items()}}
    files = {}
    if job.folder:
        files = {_file_of(name): pickles.pickled(own.name, one.fitted) for name, one in chosen.items()}
        card["pipelines"] = {name: _file_of(name) for name in chosen}
        card["sources"] = own.sources
        card["versions"] = pickles.python_needed(files)
        trust.record(listing(files))
    return job.school.trained(model, card, files)


def learning_curve(own: Own, game: Game, target: Target, splits: Splits) -> list[CurvePoint]:
    own.targets(game, target.name)
    count = len(splits.train[: own.most_decks])
    sizes = regression.curve_sizes(count, 1) if own.learns_rules else regression.curve_sizes(count)
    with own.learning(game, target):
        return regression.learning_curve(own.estimator, own.features(game), target, splits, [*sizes, count])
