import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import patience_ml as pm
from patience_ml.cli import commands
from patience_ml.datasets import Manifest
from tests.conftest import DEAL_1, HERE, rows, run


def test_help_imports_nothing_heavy():
    script = "import sys, patience_ml.cli; sys.exit(bool({'numpy', 'numba', 'pandas', 'rich'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_help_groups_every_command():
    titles, listed = [], []
    for line in run("--help").stdout.partition("Show this message and exit.")[2].splitlines():
        titles += re.findall(r"^(\w+):", line)
        listed += re.findall(r"^  (\w+)  ", line)
    assert titles == ["Predicting", "Playing", "Studies"]
    assert listed == list(commands.commands)
    assert listed[0] == "predict"


def test_every_public_name_exists_and_is_documented():
    manual = "".join((HERE.parent / "docs" / page).read_text("utf-8") for page in ("library.md", "apps.md"))
    for name in set(pm.__all__) - {"__version__"}:
        assert getattr(pm, name).__doc__
        assert f"`{name}" in manual
    assert all(f"`{name}`" in (HERE.parent / "docs" / "commands.md").read_text("utf-8") for name in commands.commands)


@pytest.mark.parametrize(
    ("command", "game", "fields"),
    [
        ("play", "patience", "score walk moves"),
        ("play", "no-deal", "length moves"),
        ("solve", "aces-up-app", "best_score winnable proven moves"),
        ("solve", "no-deal", "best_length shortest_length expected_length winnable cycle proven moves"),
        (
            "predict",
            "aces-up",
            "score_predicted score_low score_high score best_score_predicted "
            "best_score_low best_score_high best_score winnable_predicted winnable cluster unusual models model",
        ),
    ],
)
def test_the_fields_of_each_record(command, game, fields):
    found = rows(command, "--game", game, "--seed", 3, "--count", 2)
    assert list(found[0]) == ["game", "deck", *fields.split()]
    assert found == getattr(pm, command)(game=game, seed=3, count=2).to_dict("records")


def test_a_game_can_be_followed():
    assert run("play", "--deck", DEAL_1).stdout.splitlines()[5:9] == [
        "Deal  1  JD 2D 9H JC   discard 2D",
        "         JD / - / 9H / JC   (score -1)",
        "Deal  2  5D 7H 7C 5H   discard 5H, discard 7C, discard 7H",
        "         JD 5D / - / 9H / JC   (score 0)",
    ]
    text = run("play", "--game", "no-deal", "--ranks", 4, "--suits", 1, "--deck", "1 2 4 3", "--policy", "best").stdout
    assert "forward 1 to position 1: turn the 2" in text


def test_random_choices_depend_on_the_seed_and_the_place():
    twice = ["play", "--game", "no-deal", "--deck", DEAL_1, "--deck", DEAL_1]
    first, second = rows(*twice)
    assert first["moves"] != second["moves"]
    assert rows(*twice) == [first, second] != rows(*twice, "--policy-seed", 1)


def test_numbered_deals_name_the_apps_game():
    assert "aces-up-app" in run("solve", "--deal", 2, "--game", "patience").stderr
    assert run("solve", "--deal", 2, "--game", "aces-up-app").stderr == ""


@pytest.mark.parametrize(
    ("line", "shows"),
    [
        (
            "predict --seed 1 --explain",
            "Lower is better.*rules\\* +network +features +true.*pile 4 .*\\[A.*average deck.*80% intervals.*shipped",
        ),
        ("predict --game no-deal --count 5", r"Higher is better.*\n5 "),
        ("solve --deal 1-4 --game aces-up --format csv", 'aces-up,4,KS QC.*,0,true,true,"\\[""deal'),
        ("solve --deal 1 --game aces-up --max-nodes 5", "undecided.*raise\\s--max-nodes"),
        ("solve --seed 1 --game no-deal --moves FFF", "Move \\d, 'F', threw the best result away"),
        ("advise --piles 'AS / 9C / - / KD' --seen 2C", "Advice for patience.*chance of"),
        ("advise --game no-deal --seed 1 --moves FB", "go back"),
        ("find --game aces-up --difficulty easy --app pysol", "deal 49, best_score 0"),
        ("features --game no-deal", "bounds: . of . in use.*cover_bound: cover bound"),
        ("features --family aces", "rows\\s+of\\s+four.*aces_13: "),
        ("dataset --count 1e2", "patience +0 +100.*no-deal"),
        ("clusters", "0 .* best.*Unmet cards: .*standard policy.*continuum"),
        ("clusters --evidence", "silhouette"),
        (
            "evaluate --game no-deal --seed 5 --count 100 --verbose",
            "rules.*network.*features.*baseline.*best_length.*Only luck",
        ),
        ("simulate --game no-deal --policy random,best --count 50 --ranks 6", "best minus random.*█"),
        ("forecast --after-deal 6 --score 9 --count 20000", "on average.*█"),
        ("winnability --game no-deal --ranks 4 --count 1,000", "screening.*sampling.*apart"),
        ("paths --examples cycle", "kind: cycle"),
        ("paths --exact --ranks 3 --suits 2", "other-path"),
    ],
)
def test_readable_views(line, shows):
    assert re.search(shows, run(*shlex.split(line)).stdout, re.DOTALL)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("play", "no decks given"),
        ("play --deal 1 --seed 1", "more than one way"),
        ("play --count 0", "count must be at least 1"),
        ("play --seed -1", "seed must be at least 0"),
        ("play --seed 1 --game chess", "game must be one of"),
        ("play --seed 1 --policy random", "a policy of patience must be one of"),
        ("play --seed 1 --repeats 1", "patience has no rule 'repeats'"),
        ("play --seed 1 --game no-deal --ranks 40", "at most 128"),
        ("play --deal 1 --ranks 5", "full pack"),
        ("solve --count 2 --moves deal", "takes one deck"),
        ("predict --seed 1 --models-dir nowhere", "no models in nowhere"),
        ("dataset --count -5", "count must be at least 1"),
        ("dataset --jobs 0", "jobs must be at least 1"),
        ("dataset --game aces-up-app", "no datasets or models of features"),
        ("train", f"no dataset in {Path('data/patience')}"),
        ("evaluate", f"no dataset in {Path('data/patience')}"),
        ("evaluate --game aces-up-app", "give a --seed"),
        ("predict --seed 1 --model ridge", "model must be one of rules, network, features"),
        ("predict --seed 1 --game aces-up-app --model features", "use --model network"),
        ("train --decks-seen 5", "is for --model network"),
        ("train --model network --count 5", "--count is for --model rules or features"),
        ("play --seed 1 --app kpatience", "--deal"),
        ("find --app freecell", "app must be one of"),
        ("clusters --k 1", "k must be at least 2"),
        ("forecast --game no-deal --after-deal 1 --score 0", "no deals"),
        ("find --winnable --best 3", "no deal can meet"),
        ("find --game no-deal --difficulty easy", "no difficulty"),
        ("paths --exact", "an exact count takes at most"),
        ("advise --seed 1", "never the deck"),
    ],
)
def test_bad_input_gets_one_message(line, cause):
    result = run(*shlex.split(line), code=2)
    assert result.stdout == ""
    assert len(result.stderr.splitlines()) == 1
    assert cause in result.stderr


def test_each_mistake_of_a_deck_gets_a_line():
    lines = run("play", "--game", "no-deal", "--deck", "1 " + "1 2 3 4 5 6 7 8 9 10 " * 4, code=2).stderr.splitlines()
    assert len(lines) == 3
    assert "1 comes 5 times, not 4" in lines[1]


def test_a_wait_is_announced_even_through_a_pipe():
    script = "from patience_ml import cli; cli._SECONDS_OF_SILENCE = 1; cli.main()"
    command = [sys.executable, "-c", script, "play", "-"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        assert "Still working" in process.stderr.readline()
        assert "score" in process.communicate(DEAL_1)[0]


@pytest.mark.parametrize("charset", ["utf-8", "utf-8-sig", "utf-16"])
def test_moves_are_read_from_a_file_as_powershell_writes_it(charset):
    Path("moves.txt").write_text("deal,\r\ndiscard 2D\r\n", charset)
    review = "solve", "--deck", DEAL_1, "--moves"
    assert rows(*review, "@moves.txt") == rows(*review, "deal, discard 2D")


def test_a_files_name_is_no_pattern():
    Path("decks[1].csv").write_text(DEAL_1, "utf-8")
    Path("decks1.csv").write_text("another", "utf-8")
    command = [sys.executable, "-m", "patience_ml", "play", "decks[1].csv", "--format", "csv"]
    assert DEAL_1 in subprocess.check_output(command, text=True)


def test_games_side_by_side_give_what_one_process_does():
    def made(folder, *jobs):
        done = run("dataset", "--count", 300, "--data-dir", folder, "--format", "jsonl", *jobs)
        manifests = [Path(folder, game, "_manifest.json").read_bytes() for game in ("patience", "no-deal")]
        return done.stdout.replace(folder, ""), manifests

    assert made("apart", "--jobs", 2) == made("alone", "--jobs", 1)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(("name", "code"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_games_side_by_side_stop_with_their_command(name, code):
    count = 2_000_000
    command = [sys.executable, "-m", "patience_ml", "dataset", "--count", str(count), "--jobs", "2"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if "Labelling" in line)
        process.send_signal(getattr(signal, name))
        rest = process.stderr.read()  # The pipe ends only once every process has.
    assert "Traceback" not in rest
    assert name == "SIGKILL" or "Warning" not in rest
    assert process.returncode == code
    for manifest in Path("data").glob("*/_manifest.json"):
        assert Manifest.read(manifest.parent).count < count


def test_the_main_job_says_its_result_briefly_and_the_pipeline_first():
    said = "".join(run(*verb).stdout for verb in (["dataset", "--count", 1000], ["train"], ["evaluate"]))
    assert len(said.splitlines()) <= 48  # Two screens, of which the rankings take a quarter.
    order = "features model.*guessing the mean.*K-means"
    references = "rules model.*network"
    assert re.search(
        f"Patience: .*{order}.*{references}.*No-Deal: .*{order}.*report.html.*Next: ", " ".join(said.split())
    )
    alone = run("evaluate", "--game", "patience", "--model", "features").stdout
    assert "features model" in alone
    assert "rules model" not in alone
    assert "winnable" not in run("predict", "--seed", 7, "--model", "features").stdout
    assert "winnable" not in run("evaluate", "--game", "patience", "--model", "features", "--verbose").stdout
