"""Users' models of format 4, which name their functions and classes without holding them.

So today's copy of that code is used, and the model's stored predictions for some decks show whether it has changed.
"""

import sys
from collections.abc import Mapping
from importlib.util import find_spec
from numbers import Number
from pathlib import Path
from types import FunctionType, SimpleNamespace
from typing import Any

import numpy as np

from patience_ml._errors import ModelError
from patience_ml.games.game import Game
from patience_ml.learning.model import Inputs
from patience_ml.learning.own.estimator import PipelineModel
from patience_ml.learning.own.source import Source, imported, run_file
from patience_ml.learning.pipelines import parts_of
from patience_ml.learning.store import Stored

_PROBE_SEED = 2**41
_PROBES = 200


def _recipe_of(part: Any) -> Any:
    """Return an estimator's classes and settings, as the card has them."""
    if hasattr(part, "get_params") and not isinstance(part, type):
        return {type(part).__name__: _recipe_of(part.get_params(deep=False))}
    if isinstance(part, Mapping):
        return {str(name): _recipe_of(value) for name, value in part.items() if name not in ("n_jobs", "memory")}
    if isinstance(part, list | tuple | range | np.ndarray):
        return [_recipe_of(value) for value in part]
    if isinstance(part, float):
        return f"{part:.9g}"
    return str(part) if isinstance(part, str | Number) else type(part).__name__


def _with_named_lambdas(code: Source) -> Source:
    """A function with no name of its own was stored under its place in the model."""
    for number, part in enumerate(parts_of(getattr(code.module, "model", None))):
        if isinstance(part, FunctionType) and "<" in part.__qualname__:
            setattr(code.module, f"function_{number}", part)
    return code


def _users_definitions(names: list[str], stored: Stored, code: Source | None) -> dict[str, SimpleNamespace]:
    """Return, by module, those of some names that no import would find: in the named file, or the running script."""
    modules: dict[str, SimpleNamespace] = {}
    for module_name, _, name in (one.rpartition(".") for one in names):
        if module_name != "__main__" and find_spec(module_name.partition(".")[0]):
            continue
        places = [code.neighbours.get(module_name), code.module] if code else []
        found = [getattr(place, name) for place in (*places, sys.modules["__main__"]) if hasattr(place, name)]
        if not found:
            raise ModelError(
                f"{stored.folder} needs {name} from {module_name.removesuffix('_py')}: install that library, give "
                f"the file that defines it, as in --model {stored.name}.py, or define it in the running script"
            )
        setattr(modules.setdefault(module_name, SimpleNamespace()), name, found[0])
    return modules


def opened(game: Game, stored: Stored, file: Path | None) -> PipelineModel:
    import skops.io  # It imports the whole of scikit-learn, so it waits until it is wanted.

    card: Any = stored.card
    code = _with_named_lambdas(run_file(file)) if file else None
    estimators = {}
    for target, name in card["pipelines"].items():
        names = skops.io.get_untrusted_types(data=stored.read(name))
        with imported(_users_definitions(names, stored, code)):
            estimators[target] = skops.io.loads(stored.read(name), trusted=names)
    model = PipelineModel(stored.name, card["features"], estimators)
    guesses = model.guess(Inputs(game.subject, game.pack.shuffles(_PROBE_SEED, 0, _PROBES))).values
    has_new_settings = code and hasattr(code.module, "model") and _recipe_of(code.module.model) != card["recipe"]
    if has_new_settings or not all(np.allclose(old, guesses[name], atol=1e-4) for name, old in card["probes"].items()):
        raise ModelError(f"the code of {stored.folder} has changed since training: undo the change, or train it again")
    return model
