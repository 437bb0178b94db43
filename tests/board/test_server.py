"""The board's server: its answers, and what it refuses."""

import json
import mimetypes
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from pathlib import Path

import pytest

import patience_ml as pm
from patience_ml.board import app, searching, serving
from patience_ml.board.app import MOST_BYTES, create_app
from patience_ml.games.catalogue import GAMES, Listing, game_named
from patience_ml.learning.kinds import kinds_of
from tests.conftest import DEAL_1, run
from tests.games import golf

pytest_plugins = ["tests.board.visitor"]

DEAL_2 = pm.read_decks(deal=2, game="aces-up-app")["deck"][0]
NOT_READY = 202
ROOT = {"PYTHONPATH": str(Path(pm.__file__).parent.parent)}


@pytest.fixture
def client():
    return create_app().test_client()


@pytest.fixture
def ask(client):
    def post(question, status=200, **fields):
        while (response := client.post(f"/api/{question}", json=fields)).status_code == NOT_READY:
            pass
        assert response.status_code == status, response.text
        return response.json

    return post


@pytest.mark.parametrize("game", GAMES)
def test_the_deck_view_is_told_what_predict_says(ask, game):
    [expected] = pm.predict(DEAL_2, game, explain=True).to_dict("records")
    predictions = ask("predictions", game=game, deck=DEAL_2)
    truth = ask("truth", game=game, deck=DEAL_2)
    assert predictions["cards"] == pytest.approx(expected["cards"], abs=0.00051)
    assert set(predictions["models"]) == {kind.name for kind in kinds_of(game_named(game))}
    for name, value in truth["values"].items():
        assert value == pytest.approx(expected[name])
    for model, estimates in predictions["models"].items():
        [said] = pm.predict(DEAL_2, game, model=model).to_dict("records")
        predicted = {f"{name}_predicted": estimate["predicted"] for name, estimate in estimates.items()}
        assert predicted == {name: value for name, value in said.items() if name.endswith("_predicted")}
    if game.startswith("aces-up"):
        assert truth["grade"]["rating"] == pm.grade(DEAL_2, game)["rating"][0]


@pytest.mark.parametrize("game", GAMES)
def test_the_game_view_is_told_what_play_and_solve_say(ask, game):
    fields = {"game": game, "deck": DEAL_2}
    [facts] = [facts for facts in ask("catalogue")["games"] if facts["name"] == game]
    for policy in facts["policies"]:
        moves = ask("line", **fields, policy=policy)["moves"]
        end = ask("table", **fields, moves=",".join(moves))
        assert end["outcome"] == pm.play(DEAL_2, game, policy=policy)[facts["outcome"]][0]
    start = ",".join(moves[:1])
    legal = ask("table", **fields, moves=start)["view"]["moves"]
    assert set(ask("forecasts", **fields, moves=start)) == (set(legal) if facts["hides_cards"] else set())
    bests = ask("bests", **fields, moves=start)
    for move in legal:
        [expected] = pm.solve(DEAL_2, game, moves=f"{start},{move}").to_dict("records")
        review = ask("review", **fields, moves=f"{start},{move}")
        assert bests[move]["found"] == bests[move]["bound"] == review["best_from_here"] == expected["best_from_here"]
        assert review["mistake_kind"] == expected["mistake_kind"]


def test_a_search_that_ran_out_is_undecided(ask, monkeypatch):
    monkeypatch.setitem(searching.EFFORTS, "short", 1e-7)
    fields = {"game": "aces-up", "deck": pm.read_decks(seed=77)["deck"][0]}
    truth = ask("truth", **fields)
    assert (truth["values"]["best_score"], truth["values"]["winnable"], truth["grade"]) == (None, None, None)
    assert ask("line", **fields, policy="best")["proven"] is False
    assert ask("bests", **fields)["deal"]["bound"] == 0 < ask("bests", **fields)["deal"]["found"]
    best = pm.solve(fields["deck"], "aces-up")["best_score"][0]
    assert ask("truth", **fields, search="long")["values"]["best_score"] == best
    assert ask("line", **fields, policy="best", search="long")["proven"] is True


def test_a_game_that_lacks_parts_leaves_the_board_working(ask, monkeypatch):
    monkeypatch.setitem(GAMES, "golf", Listing(golf.make))
    *others, facts = ask("catalogue")["games"]
    assert len(others) == 4
    assert (facts["policies"], facts["targets"], facts["has_solver"]) == (["greedy"], [], False)
    fields = {"game": "golf", "deck": DEAL_2}
    moves = ask("line", **fields, policy="greedy")["moves"]
    end = ask("table", **fields, moves=",".join(moves))
    assert (end["outcome"], end["over"]) == (pm.play(DEAL_2, "golf")["score"][0], True)
    assert ask("review", 422, **fields)["error"] == "golf has no solver"


def test_models_and_clusters_are_those_of_the_commands_before_and_after_the_main_job(ask, trained):
    def answers():
        found = [ask("clusters", game="aces-up", on=on)["view"]["clusters"] for on in ("features", "walk")]
        means = [[cluster["mean"] for cluster in clusters] for clusters in found]
        assert means == [pm.clusters("aces-up", on=on)["mean"].tolist() for on in (None, "walk")]
        score = ask("predictions", game="aces-up", deck=DEAL_2)["models"]["features"]["score"]["predicted"]
        assert score == pm.predict(DEAL_2, "aces-up", model="features")["score_predicted"][0]
        return [*means, score]

    before = answers()
    shutil.copytree(trained["data_dir"], "data")
    shutil.copytree(trained["models_dir"], "models")
    assert all(old != new for old, new in zip(before, answers(), strict=True))


def test_the_pages_files_have_their_types_whatever_the_system_says():
    expected = {"/css/page.css": "text/css", "/js/main.js": "text/javascript", "/icon.svg": "image/svg+xml"}
    for path in expected:
        mimetypes.add_type("text/plain", Path(path).suffix)
    client = create_app().test_client()
    assert {path: client.head(path).mimetype for path in expected} == expected


def test_the_compiling_process_ends_once_nobody_listens():
    command = [sys.executable, "-m", "patience_ml.board.serving"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=os.environ | ROOT) as compiler:
        compiler.stdout.close()
        assert b"print(question" in compiler.stderr.read()
    assert compiler.returncode != 0


def test_the_compiling_process_imports_nothing_from_the_current_folder(monkeypatch):
    Path("random.py").write_text("open('ran', 'w'); raise SystemExit", encoding="utf-8")
    monkeypatch.setenv("PYTHONPATH", ROOT["PYTHONPATH"])
    monkeypatch.setattr(serving, "_ask_everything", lambda aloud: None)
    first_lines = []

    def run_to_first_question(command, check, **streams):
        with subprocess.Popen(command, **streams) as compiler:
            first_lines.append(compiler.stdout.readline().strip())
            compiler.kill()

    monkeypatch.setattr(subprocess, "run", run_to_first_question)
    serving.warm_up()
    assert not Path("ran").exists()
    assert first_lines == [b"shuffle"]


def test_a_number_that_the_apps_deal_differently_needs_its_app(ask):
    assert "kpatience" in ask("deal", 422, number="40007")["error"]
    decks = [ask("deal", number="40007", app=name)["deck"] for name in ("pysol", "kpatience")]
    assert decks[0] != decks[1] == ask("deal", number="# ms40007")["deck"]


def test_the_ways_to_a_deck(ask):
    assert ask("deal", number="1")["deck"] == ask("read", game="patience", text=DEAL_1.lower())["deck"] == DEAL_1
    assert ask("deal", number="40000", app="kpatience")["deck"] == pm.read_decks(deal="ms40000")["deck"][0]
    assert len({DEAL_1, *(pm.read_decks(ask("shuffle")["deck"])["deck"][0] for _ in range(2))}) == 3
    assert ask("read", game="patience", text=DEAL_1, order="end")["deck"].split() == DEAL_1.split()[::-1]
    assert ask("read", 422, game="patience", text=DEAL_1[3:])["needs_order"] is False


@pytest.mark.parametrize("text", ["deck.txt", "-"])
@pytest.mark.parametrize(("question", "field"), [("read", "text"), ("table", "deck")])
def test_a_decks_text_is_never_a_path(ask, question, field, text):
    Path("deck.txt").write_text(DEAL_1, encoding="utf-8")
    error = ask(question, 422, game="patience", **{field: text})["error"]
    assert ("reads no files" if text == "deck.txt" else "no cards") in error


def test_moves_are_never_a_path(ask):
    Path("moves.txt").write_text("deal", encoding="utf-8")
    assert "'@moves.txt', is not deal" in ask("table", 422, game="patience", deck=DEAL_1, moves="@moves.txt")["error"]


@pytest.mark.parametrize(
    ("question", "fields", "cause"),
    [
        ("read", {"text": DEAL_1[3:]}, "JD"),
        ("read", {"text": f"{DEAL_1}\n{DEAL_2}"}, "takes one deck"),
        ("read", {"text": ["AS"]}, "text must be text"),
        ("deal", {"number": "1-99999999999"}, "give one deal's number"),
        ("deal", {"number": "12,345"}, "give one deal's number"),
        ("deal", {"number": "0"}, "give one deal's number"),
        ("deal", {"number": " "}, "give one deal's number"),
        ("table", {"game": "spider"}, "game must be one of"),
        ("table", {"moves": "deal,deal"}, "move 2, 'deal', is not legal"),
        ("table", {"moves": "deal," * 501}, "at most 500 moves"),
        ("line", {"policy": "lucky"}, "must be one of standard"),
        ("review", {"search": "for ever"}, "search must be one of"),
        ("objection", {}, "give the moves"),
        ("clusters", {"on": "luck"}, "on must be one of"),
    ],
)
def test_bad_input_is_explained(ask, question, fields, cause):
    assert cause in ask(question, 422, **{"game": "patience", "deck": DEAL_1, **fields})["error"]


def test_an_unknown_search_is_refused_even_where_the_answer_is_known(ask):
    assert ask("review", game="patience", deck=DEAL_1)["proven_from_here"]
    assert "search must be one of" in ask("review", 422, game="patience", deck=DEAL_1, search="for ever")["error"]


def test_only_its_own_page_is_answered(client):
    def status(**headers):
        return client.post("/api/shuffle", json={}, headers=headers).status_code

    assert status(Host="127.0.0.1:8052", Origin="http://127.0.0.1:8052") == status(Host="localhost:8052") == 200
    assert status(Host="board.example") == client.get("/", headers={"Host": "board.example"}).status_code == 400
    for origin in ("http://board.example", "http://127.0.0.1:9", "null"):
        assert status(Host="127.0.0.1:8052", Origin=origin) == 403
    assert client.post("/api/shuffle", data="{}", content_type="text/plain").status_code == 415


def test_requests_of_the_wrong_size_or_shape(ask, client):
    assert f"at most {MOST_BYTES:,} bytes" in ask("read", 413, game="patience", text="AS " * MOST_BYTES)["error"]
    for body in ("[]", "{", "[" * 16_000):
        assert client.post("/api/read", data=body, content_type="application/json").status_code == 400
    ask("nothing", 404)


def test_a_port_in_use(monkeypatch):
    with socket.create_server((serving.HOST, 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}: another program is using it" in run("board", "--port", port, code=2).stderr
        monkeypatch.setattr(serving, "USUAL_PORT", port)
        server = serving.listen(None)
    assert server.effective_host == "127.0.0.1"
    assert int(server.effective_port) != port
    server.close()


def status_of(request):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=30) as response:
        return response.status


def question_to(address, question, **fields):
    body = json.dumps(fields).encode()
    return urllib.request.Request(f"{address}api/{question}", body, {"Content-Type": "application/json"})


@pytest.mark.parametrize("question", ["truth", "bests", "review"])
def test_however_many_ask_one_search_runs_and_the_page_is_served(board_address, endless_searches, question):
    decks = [*pm.read_decks(seed=31, count=15)["deck"]] * 2
    asked = [question_to(board_address, question, game="aces-up-app", deck=deck, search="long") for deck in decks]
    with ThreadPoolExecutor(len(asked)) as visitors:
        statuses = visitors.map(status_of, asked)
        assert status_of(board_address) == 200
        assert set(statuses) == {NOT_READY}
    assert len(endless_searches) == 1
    assert sum(not job.cancelled() for job in searching._jobs.values()) == 1  # None is left to run for nobody.


def test_only_so_many_requests_wait(board_address, endless_searches, monkeypatch):
    monkeypatch.setattr(app, "_SECONDS_OF_WAITING", 600)
    asked = question_to(board_address, "truth", game="aces-up-app", deck=DEAL_2, search="longest")
    visitors = ThreadPoolExecutor(30)
    replies = as_completed([visitors.submit(status_of, asked) for _ in range(30)])
    assert {next(replies).result() for _ in range(30 - searching.MOST_WAITING)} == {NOT_READY}
    assert status_of(board_address) == 200
    visitors.shutdown(wait=False)


def test_a_job_is_shared_and_one_that_failed_is_tried_again():
    outcomes = [pm.PatienceError("damaged"), "mended", "again"]

    def work():
        if isinstance(outcome := outcomes.pop(0), Exception):
            raise outcome
        return outcome

    with pytest.raises(pm.PatienceError, match="damaged"):
        searching.Waiter(60).result("models", work, work)
    assert [searching.Waiter(60).result("models", work, work) for _ in range(2)] == ["mended", "mended"]


@contextmanager
def board_in_a_terminal(preparation):
    """Yield the command's process and its address. Ctrl-C, as a terminal sends it, must then stop it cleanly."""
    script = f"import sys, time; from patience_ml.board import answers, serving; {preparation}"
    command = [sys.executable, "-c", f"{script}; from patience_ml.cli import main; main()"]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    arguments = ["board", "--port", "0", "--no-browser"]
    with subprocess.Popen(command + arguments, env=os.environ | ROOT, start_new_session=True, **streams) as server:
        try:
            [address] = [word for word in server.stdout.readline().split() if word.startswith("http")]
            yield server, address
            os.killpg(server.pid, signal.SIGINT)
            assert server.communicate(timeout=60)[1].strip() == "Interrupted."
            assert server.returncode == 130
        finally:
            server.kill()


needs_signals = pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl-C to one process")


@needs_signals
def test_a_search_does_not_outlive_ctrl_c():
    preparation = "answers._truth = lambda ask: time.sleep(600); serving.warm_up = lambda: None"
    with board_in_a_terminal(preparation) as (_, address):
        assert status_of(question_to(address, "truth", game="aces-up", deck=DEAL_2)) == NOT_READY


@needs_signals
def test_ctrl_c_while_the_compiling_process_starts_prints_no_traceback():
    preparation = "sys.addaudithook(lambda event, _: event == 'subprocess.Popen' and print('starting', flush=True))"
    with board_in_a_terminal(preparation) as (server, _):
        assert server.stdout.readline() == "starting\n"
        time.sleep(0.2)  # It is then importing.
