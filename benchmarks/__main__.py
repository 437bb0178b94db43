"""Time each kernel against its plain algorithm: same decks, one core, equal answers.

Run `make bench`, or `python -m benchmarks --peer COMMAND`.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from contextlib import redirect_stdout
from pathlib import Path

# A cache of its own makes the compile times real ones.
_cache = tempfile.TemporaryDirectory()
os.environ["NUMBA_CACHE_DIR"] = _cache.name

import click
import numpy as np

import patience_ml as pm
from benchmarks import plain
from patience_ml._workers import workers
from patience_ml.cli import commands
from patience_ml.cli.printing import columns
from patience_ml.games.catalogue import game_named
from patience_ml.games.game import BEST
from patience_ml.games.no_deal import expectation, longest_game, wins
from patience_ml.games.players import Run, Wanted
from patience_ml.learning.choice import Choice
from patience_ml.learning.model import Inputs

SEED, ROUNDS = 6, 3
PATIENCE, ACES_UP, NO_DEAL = map(game_named, ("patience", "aces-up", "no-deal"))


def timed(job, *arguments):
    began = time.perf_counter()
    result = job(*arguments)
    return result, time.perf_counter() - began


def fastest(job, *arguments):
    return min((timed(job, *arguments) for _ in range(ROUNDS)), key=lambda run: run[1])


def aces_up(decks):
    return ACES_UP.solver.outcomes(decks, Run()).values


def row(job, baseline, ours, compiling=None):
    return {
        "job": job,
        "baseline /s": baseline,
        "ours /s": ours,
        "ratio": ours / baseline,
        "compile s": compiling,
    }


def require_equal(job, expected, found):
    if len(expected) != len(found) or not np.allclose(expected, found, rtol=0, atol=1e-9):
        raise click.ClickException(f"{job}: the answers differ")


def compare(job, decks, baseline, ours):
    baseline(decks[:1])
    _, compiling = timed(ours, decks[:10])
    (expected, slow), (found, fast) = fastest(baseline, decks), fastest(ours, decks)
    require_equal(job, expected, found)
    return row(job, len(decks) / slow, len(decks) / fast, round(compiling, 1))


def screening(count=10_000_000, sample=500):
    """Backtracking would take hours on all the shuffles, so it gets the first few, and checks the wins."""
    pack = NO_DEAL.pack
    _, compiling = timed(wins.screen, pack.array, SEED, 0, 1)
    found, fast = fastest(wins.screen, pack.array, SEED, 0, count)
    lengths, slow = fastest(lambda: plain.best_lengths(pack.shuffles(SEED, 0, sample)))
    require_equal("screening", np.flatnonzero(lengths == 52), found[found < sample])
    require_equal(
        "screening", [plain.best_lengths(pack.shuffles(SEED, index, 1))[0] for index in found], [52] * len(found)
    )
    return row("no-deal winnable, with the shuffle", sample / slow, count / fast, round(compiling, 1))


def against_peer(command, game, policy, count):
    chosen = game_named(game)
    decks = chosen.pack.shuffles(SEED, 0, count)

    def peer(text):
        return subprocess.run(shlex.split(command), input=text, capture_output=True, text=True, check=True).stdout

    texts = [line + "\n" for line in chosen.pack.texts(decks)]
    try:
        (_, starting), (output, slow) = fastest(peer, texts[0]), fastest(peer, "".join(texts))
        scores = [int(line) for line in output.split()]
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        raise click.ClickException(f"the peer did not print a score a line: {error}") from None
    found, fast = fastest(chosen.player(policy).outcomes, decks, Run())
    require_equal("the peer", scores, found.values)
    return row(f"{game} {policy}, against the peer", count / max(slow - starting, 1e-9), count / fast)


def two_cores(count=150_000):
    one, two = (fastest(lambda jobs=jobs: pm.simulate("aces-up", count, policy=BEST, jobs=jobs)) for jobs in (1, 2))
    require_equal("two cores", one[0]["mean"], two[0]["mean"])
    return row("exact aces-up, two cores against one", count / one[1], count / two[1])


def commands_on_a_file(count=15_000):
    """Time whole commands, from the file to JSON Lines, but for their start-up."""
    decks = ACES_UP.pack.shuffles(SEED, 0, count)
    path = Path(_cache.name, "decks.txt")
    path.write_text("\n".join(ACES_UP.pack.texts(decks)), encoding="utf-8")

    def run(line):
        with path.with_suffix(".jsonl").open("w") as output, redirect_stdout(output):
            commands([*line.split(), str(path), "--game", "aces-up", "--format", "jsonl"], standalone_mode=False)

    def rate(line):
        return count / fastest(run, line)[1]

    scores, seconds = fastest(aces_up, decks)
    kernel = count / seconds
    with_moves = rate("solve --jobs 1")
    without = rate("solve --jobs 1 --no-moves")
    written = [json.loads(line)["best_score"] for line in path.with_suffix(".jsonl").read_text("utf-8").splitlines()]
    require_equal("solve", scores, written)
    return [
        row("solve a file, against the kernel", kernel, with_moves),
        row("solve --no-moves, against the kernel", kernel, without),
        row("solve --no-moves, two cores against one", without, rate("solve --jobs 2 --no-moves")),
        row("play --no-moves, against play", rate("play --jobs 1"), rate("play --jobs 1 --no-moves")),
    ]


def network(count=480):
    """Time the network of aces-up against the solver, and on two cores."""
    decks = ACES_UP.pack.shuffles(SEED, 0, count)
    predictor = Choice(model="network", shipped=True).predictor(ACES_UP)
    inputs = Inputs(ACES_UP.subject, decks)

    def rate(jobs):
        with workers(jobs) as on:
            halves = [(inputs[: count // 2],), (inputs[count // 2 :],)]
            return count / fastest(lambda: list(on.map(predictor.predict, halves)))[1]

    one = rate(1)
    return [
        row("aces-up network, against the solver", count / fastest(aces_up, decks)[1], one),
        row("aces-up network, two cores against one", one, rate(2)),
    ]


def rules(game, count):
    """Time the rules model's whole prediction against the network's."""
    decks = game.pack.shuffles(SEED, 0, count)

    def rate(kind, some):
        predictor = Choice(model=kind, shipped=True).predictor(game)
        return len(some) / fastest(lambda: predictor.predict(Inputs(game.subject, some)))[1]

    return row(f"{game.name} rules model, against the network", rate("network", decks[:240]), rate("rules", decks))


def rules_score_alone(count=50_000):
    decks = PATIENCE.pack.shuffles(SEED, 0, count)
    learned = Choice(model="rules", shipped=True).predictor(PATIENCE)
    imagined, seconds = fastest(learned.predict, Inputs(PATIENCE.subject, decks), learned.targets[0])
    walks, simulating = fastest(PATIENCE.player(None).walks, decks)
    require_equal("the rules model", walks, imagined.walks)
    return row("rules model's score alone, against the simulator", count / simulating, count / seconds)


def triage(game, name, least, count):
    """Would it pay to solve first the decks that the model likes? Give the model its best case.

    That is the fastest rate of finds over every share of the decks that it might pass on.
    """
    chosen = game_named(game)
    decks = chosen.pack.shuffles(SEED, 0, count)
    wanted = Wanted(winnable=True) if least is None else Wanted(low=least)
    predictor = Choice(model="features", shipped=True).predictor(chosen)

    def predict():
        return predictor.predict(Inputs(chosen.subject, decks)).estimates[name].predicted

    predicted, predicting = fastest(predict)
    met, solving = fastest(chosen.solver.meets, decks, wanted, 2**62)
    rates = []
    for share in (0.02, 0.1, 0.3):
        some, seconds = fastest(chosen.solver.meets, decks[np.argsort(-predicted)[: int(share * count)]], wanted, 2**62)
        rates.append(some.sum() / (predicting + seconds))
    return row(f"{game} finds, with the model first", met.sum() / solving, max(rates))


def trying_a_model():
    """Time whole processes, on the main job's dataset. The ratio is how many times as long our two commands take."""
    folder = Path(_cache.name)
    file = str(Path(__file__).with_name("my_ridge.py").absolute())
    environment = os.environ | {"XDG_DATA_HOME": _cache.name}  # For the record of trusted models.

    def python(*arguments):
        subprocess.run([sys.executable, *arguments], cwd=folder, env=environment, check=True, capture_output=True)

    def train_and_evaluate():
        python("-m", "patience_ml", "train", "--model", file)
        python("-m", "patience_ml", "evaluate", "--model", file)

    pm.dataset("patience", data_dir=folder / "data", load=False)
    pm.train("patience", model="features", data_dir=folder / "data", models_dir=folder / "models")
    _, script = fastest(python, file)
    _, ours = fastest(train_and_evaluate)
    return row("a plain script, against train and evaluate of its model", 1 / ours, 1 / script)


@click.command()
@click.option("--peer", metavar="COMMAND", help="A program that reads a deck a line and prints a score a line.")
@click.option("--peer-game", default="aces-up", show_default=True)
@click.option("--peer-policy", default=BEST, show_default=True)
@click.option("--peer-count", default=10_000, show_default=True)
def main(peer, peer_game, peer_policy, peer_count):
    cards, ranks = ACES_UP.pack.shuffles(SEED, 0, 500_000), NO_DEAL.pack.shuffles(SEED, 0, 1000)
    rows = [
        compare("exact aces-up", cards[:5000], plain.aces_up_best_scores, aces_up),
        compare(
            "no-deal best_length",
            ranks,
            plain.best_lengths,
            lambda d: longest_game.best_lengths(d, longest_game.UNLIMITED),
        ),
        compare(
            "no-deal expected_length",
            ranks,
            plain.expected_lengths,
            lambda d: expectation.mean_lengths(d, 0.5, longest_game.UNLIMITED),
        ),
        screening(),
        compare(
            "patience score",
            cards,
            plain.patience_scores,
            lambda decks: PATIENCE.player(None).outcomes(decks, Run()).values,
        ),
        two_cores(),
        *commands_on_a_file(),
        *network(),
        rules(PATIENCE, 10_000),
        rules(ACES_UP, 1000),
        rules(NO_DEAL, 1000),
        rules_score_alone(),
        triage("aces-up", "winnable", None, 5000),
        triage("no-deal", "best_length", 45, 5000),
        trying_a_model(),
    ]
    columns([*rows, against_peer(peer, peer_game, peer_policy, peer_count)] if peer else rows)


main()
