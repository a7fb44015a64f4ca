import json
import logging
import socket
import sys
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

import fake_server
import pytest
import serve_load
from fake_server import FakeRewriter, folder_source, running, until

from tgls.cli.main import main
from tgls.errors import Unavailable, UserError
from tgls.serving import batching, limits, source
from tgls.serving.access import is_loopback, read_token
from tgls.serving.server import Server

JSON = {"Content-Type": "application/json"}
QUESTION = "How do I pay?"
MANY = [f"How do I pay bill {number}?" for number in range(4 * batching.SENTENCES_A_CORE)]


@pytest.fixture(autouse=True)
def one_core(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="module")
def shared():
    rewriter = FakeRewriter()
    with running(folder_source(rewriter)) as (_, client):
        yield rewriter, client


@pytest.fixture
def client(shared):
    return shared[1]


@pytest.fixture
def paused(shared):
    """The shared server's rewriter, which now waits for a permit before each batch."""
    shared[0].pause()
    yield shared[0]
    shared[0].resume()


def post(client, *texts, **fields):
    return client.post("/rewrite", json={"texts": texts, **fields})


def rewrites(response):
    return [[r["text"] for r in result["rewrites"]] for result in response.json()["results"]]


def address(client):
    return client.base_url.netloc.decode()


def metric(client, name):
    return serve_load.metrics(address(client)).get(name, 0)


def enqueue(client, *texts, **fields):
    """A connection whose request is waiting in the queue."""
    before = metric(client, "tgls_queued_requests")
    connection = serve_load.connect(address(client))
    connection.request("POST", "/rewrite", json.dumps({"texts": texts, **fields}).encode(), JSON)
    until(lambda: metric(client, "tgls_queued_requests") == before + 1)
    return connection


def reply(connection):
    with closing(connection):
        response = connection.getresponse()
        return response.status, json.load(response)


def test_a_reply_has_a_result_for_each_text_and_the_versions(client):
    assert post(client, QUESTION, "", n=2).json() == {
        "results": [
            {
                "source": QUESTION,
                "text": "How can I pay?",
                "status": "rewritten",
                "reason": None,
                "refused_by": None,
                "rewrites": [
                    {"text": "How can I pay?", "score": 0},
                    {"text": "How should I pay?", "score": -1},
                ],
            },
            {
                "source": "",
                "text": "",
                "status": "unchanged",
                "reason": "empty",
                "refused_by": None,
                "rewrites": [],
            },
        ],
        "model_version": "v1",
        "model_address": None,
        "tgls_version": version("tgls"),
    }
    assert post(client).json()["results"] == []


def test_odd_characters_come_back_as_they_went(client):
    texts = ["a\x00b\r\n\u2028", "🙂 日本語 \u202e", "<|endoftext|>", "</script>"]
    sent = client.post("/rewrite", content=json.dumps({"texts": texts}), headers=JSON)
    assert [result["text"] for result in sent.json()["results"]] == texts


def test_the_largest_request_is_answered_in_order(client):
    texts = [
        f"How do I pay for {index} of the ".ljust(100, "e") for index in range(limits.MAX_TEXTS)
    ]
    assert sum(map(len, texts)) == limits.MAX_CHARACTERS
    body = {"texts": texts, "n": limits.MAX_N, "protect": ["é" * 200] * limits.MAX_TERMS}
    results = client.post("/rewrite", content=json.dumps(body), headers=JSON).json()["results"]
    assert [result["text"] for result in results] == [t.replace("do", "can") for t in texts]


def test_requests_share_a_batch_only_with_the_same_n_and_protect(client, paused):
    asked = [{}, {}, {"n": 2}, {"protect": ["do"]}, {}]
    waiting = [enqueue(client, f"I do {index}", **fields) for index, fields in enumerate(asked)]
    paused.resume()
    found = [[r["text"] for r in reply(c)[1]["results"][0]["rewrites"]] for c in waiting]
    assert found == [["I can 0"], ["I can 1"], ["I can 2", "I should 2"], [], ["I can 4"]]
    assert paused.calls == [["I do 0"], ["I do 1", "I do 4"], ["I do 2"], ["I do 3"]]


@pytest.mark.parametrize("texts", [MANY, [" ".join(MANY)]], ids=["many texts", "one text"])
def test_a_short_request_does_not_wait_for_the_whole_of_a_long_one(client, paused, texts):
    long = enqueue(client, *texts)
    until(lambda: paused.calls)
    short = enqueue(client, "I do")
    paused.permits.release(2)
    assert reply(short)[0] == 200
    assert metric(client, "tgls_queued_requests") == 1
    paused.resume()
    found = [result["text"] for result in reply(long)[1]["results"]]
    assert found == [text.replace(" do ", " can ") for text in texts]


@pytest.mark.parametrize("texts", [MANY, [" ".join(MANY)]], ids=["many texts", "one text"])
def test_a_request_whose_client_has_left_is_dropped(client, paused, texts):
    before = metric(client, 'tgls_requests_total{route="/rewrite",status="499"}')
    begun = enqueue(client, *texts)
    until(lambda: paused.calls)
    for connection in [begun, enqueue(client, "never begun")]:
        connection.close()
    until(lambda: metric(client, "tgls_queued_requests") == 0)
    paused.resume()
    assert rewrites(post(client, QUESTION)) == [["How can I pay?"]]
    assert paused.calls == [MANY[: batching.SENTENCES_A_CORE], [QUESTION]]
    assert metric(client, 'tgls_requests_total{route="/rewrite",status="499"}') == before + 2


def test_a_batch_grows_with_the_cores(client, paused, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    paused.resume()
    assert post(client, *MANY).status_code == 200
    assert list(map(len, paused.calls)) == [64, 64]


def test_a_request_past_the_deadline_gets_504_and_costs_nothing_more():
    rewriter = FakeRewriter()
    with running(folder_source(rewriter), deadline=0.5) as (_, client):
        rewriter.pause()
        late = post(client, *MANY)
        assert (late.status_code, "deadline" in late.json()["detail"]) == (504, True)
        rewriter.resume()
        assert post(client, QUESTION).status_code == 200
        assert rewriter.calls == [MANY[: batching.SENTENCES_A_CORE], [QUESTION]]


def test_metrics_count_why_texts_are_unchanged_and_how_many_are_reworded():
    with running(folder_source(FakeRewriter())) as (_, client):
        post(client, "How do I order a card?", QUESTION, "Hi", "", " ", "I am here.")
        found = serve_load.metrics(address(client))
    assert {name: count for name, count in found.items() if "texts_total" in name} == {
        'tgls_texts_total{status="rewritten"}': 2,
        'tgls_texts_total{status="unchanged"}': 4,
        "tgls_reworded_texts_total": 1,
        'tgls_unchanged_texts_total{reason="too_short"}': 1,
        'tgls_unchanged_texts_total{reason="empty"}': 2,
        'tgls_unchanged_texts_total{reason="no_safe_rewrite"}': 1,
    }


def test_a_failure_costs_only_its_own_request_and_no_text_is_recorded(client, paused, caplog):
    caplog.set_level(logging.DEBUG, "uvicorn")
    waiting = [enqueue(client, text) for text in ["I am first", "I do secret", "secret poison"]]
    paused.resume()
    assert [reply(connection)[0] for connection in waiting] == [200, 200, 500]
    assert client.get("/secret?secret").status_code == 404
    assert client.post("/rewrite", content='{"secret', headers=JSON).status_code == 422
    assert "The model failed on a request: ValueError" in caplog.text
    assert "secret" not in caplog.text + client.get("/metrics").text


@pytest.mark.parametrize("limit", [("MAX_QUEUED_REQUESTS", 2), ("MAX_QUEUED_CHARACTERS", 30)])
def test_a_full_queue_refuses_and_then_recovers(client, paused, monkeypatch, limit):
    monkeypatch.setattr(limits, *limit)
    waiting = [enqueue(client, QUESTION) for _ in range(2)]
    refused = post(client, QUESTION)
    assert (refused.status_code, refused.headers["Retry-After"]) == (429, "5")
    assert client.get("/health").json()["status"] == "ok"
    paused.resume()
    assert [reply(connection)[0] for connection in waiting] == [200, 200]
    assert post(client, QUESTION).status_code == 200


BAD_BODIES = {
    "empty": (b"", "Invalid JSON"),
    "cut off": (b'{"texts": ["a"', "Invalid JSON"),
    "not UTF-8": (b'{"texts": ["\xff"]}', "Invalid JSON"),
    "lone surrogate": (rb'{"texts": ["a \ud83d b"]}', "Invalid JSON"),
    "surrogate in a key": (rb'{"texts": [], "\udc00": 1}', "Invalid JSON"),
    "deep": (b"[" * 100_000, "Invalid JSON"),
    "n of NaN": (b'{"texts": [], "n": NaN}', "n: "),
    "n of many digits": (b'{"texts": [], "n": ' + b"9" * 5000 + b"}", "out of range"),
    "a list": (["a"], "body: "),
    "a bare text": ({"texts": "a"}, "texts: "),
    "null text": ({"texts": ["a", None]}, "texts.1: "),
    "misspelt": ({"texts": [], "protected": []}, "protected: "),
    "n of 0": ({"texts": [], "n": 0}, "n: "),
    "n of true": ({"texts": [], "n": True}, "n: "),
    "n too large": ({"texts": [], "n": 65}, "64"),
    "many texts": ({"texts": ["a"] * 1001}, "1000"),
    "many characters": ({"texts": ["a" * 50_000, "a" * 50_001]}, "100,001 characters"),
    "free of a close model": ({"texts": [], "wording": "free"}, "close wording alone"),
    "many terms": ({"texts": [], "protect": ["a"] * 101}, "100"),
    "long term": ({"texts": [], "protect": ["a" * 201]}, "200"),
    "blank term": ({"texts": [], "protect": [" "]}, "protect.0: "),
}


@pytest.mark.parametrize("name", BAD_BODIES)
def test_a_bad_body_gets_422_with_its_cause(client, name):
    body, cause = BAD_BODIES[name]
    content = body if isinstance(body, bytes) else json.dumps(body)
    response = client.post("/rewrite", content=content, headers=JSON)
    assert response.status_code == 422
    assert cause in response.json()["detail"]


def test_a_form_is_refused_with_the_header_to_send(client):
    response = client.post("/rewrite", data={"texts": "a"})
    assert response.status_code == 415
    assert "Content-Type: application/json" in response.json()["detail"]


def unfinished(client, headers, body):
    connection = serve_load.connect(address(client))
    connection.request("POST", "/rewrite", headers=JSON | headers)
    connection.send(body)
    return reply(connection)[0]


def test_a_large_body_is_refused_before_its_end(client):
    assert unfinished(client, {"Content-Length": str(10**12)}, b"{") == 413
    chunks = (b"10000\r\n" + b" " * 0x10000 + b"\r\n") * 17
    assert unfinished(client, {"Transfer-Encoding": "chunked"}, chunks) == 413
    assert client.post("/rewrite", content=b" " * 5_000_000, headers=JSON).status_code == 413


def test_a_stalled_upload_gives_up_its_place(client, monkeypatch):
    monkeypatch.setattr(limits, "UPLOAD_SECONDS", 0.01)
    assert unfinished(client, {"Content-Length": "100"}, b"{") == 408
    assert metric(client, "tgls_queued_requests") == 0


def test_loopback_answers_only_to_its_own_names(client):
    assert client.get("/health", headers={"Host": "rebound.example:8000"}).status_code == 400
    assert client.get("/health", headers={"Host": "localhost:9000"}).status_code == 200
    assert all(map(is_loopback, ["LOCALHOST", "127.0.0.1:80", "[::1]:8000"]))
    assert not any(map(is_loopback, ["localhost.example", "127.0.0.1.example", "[", ""]))


@pytest.mark.parametrize(
    ("host", "token", "warns"),
    [("0.0.0.0", None, True), ("0.0.0.0", "t", False), ("127.0.0.1", None, False)],
)
def test_an_open_server_beyond_loopback_is_warned_of(caplog, host, token, warns):
    class Bound:
        def getsockname(self):
            return host, 8000

    Server(folder_source(FakeRewriter()), Bound(), token)
    assert ("Set TGLS_TOKEN" in caplog.text) == warns


def test_a_token_guards_rewriting_and_metrics():
    with running(folder_source(FakeRewriter()), "s3cret") as (_, client):
        for header in [b"", b"Bearer s3cre", b"Bearer s3crett", b"Basic s3cret", b"Bearer \xe9"]:
            client.headers.update({b"Authorization": header})
            assert post(client, QUESTION).status_code == client.get("/metrics").status_code == 401
        assert {client.get(p).status_code for p in ["/", "/health", "/openapi.json"]} == {200}
        client.headers["Authorization"] = "Bearer s3cret"
        assert post(client, QUESTION).status_code == client.get("/metrics").status_code == 200


def test_an_empty_token_does_not_open_the_server():
    assert (read_token({}), read_token({"TGLS_TOKEN": "abc\n"})) == (None, "abc")
    with pytest.raises(UserError, match="TGLS_TOKEN is empty"):
        read_token({"TGLS_TOKEN": ""})


def test_openapi_describes_the_request_and_its_refusals(client):
    api = client.get("/openapi.json").json()
    route = api["paths"]["/rewrite"]["post"]
    fields = route["requestBody"]["content"]["application/json"]["schema"]["properties"]
    assert list(fields) == ["texts", "n", "protect", "wording"] and fields["n"]["maximum"] == 64
    assert list(route["responses"]) == [
        "200",
        "401",
        "408",
        "413",
        "415",
        "422",
        "429",
        "503",
        "504",
    ]
    assert list(api["paths"]) == ["/rewrite", "/health", "/metrics"]


def test_the_manual_states_every_limit():
    manual = (Path(__file__).parents[2] / "docs" / "serving.md").read_text(encoding="utf-8")
    stated = {name: value for name, value in vars(limits).items() if name.isupper()}
    assert [name for name, value in stated.items() if f" {value:,} " not in manual] == []


class FakeRegistry:
    """Version 3 is damaged, and version 4 loads but cannot rewrite."""

    def __init__(self):
        self.champion, self.is_down, self.polls, self.loads = 1, False, 0, []
        self.recalled = set()

    def resolve(self, _):
        self.polls += 1
        if self.is_down:
            raise Unavailable("The store does not answer.")
        return f"models:/m/{self.champion}"

    def load(self, address):
        self.loads.append(number := int(address[-1]))
        if number == 3:
            raise UserError("The model is damaged.")
        return (
            None
            if number == 4
            else FakeRewriter(f"v{number}", wording="free" if number == 1 else "close")
        )

    def move(self, champion, is_down=False):
        self.champion, self.is_down = champion, is_down
        seen = self.polls
        until(lambda: self.polls > seen + 2)


@pytest.fixture
def following(monkeypatch):
    monkeypatch.setattr(source, "POLL_SECONDS", 0.01)
    monkeypatch.setattr(source, "POLLS_BEFORE_RETRY", 10**6)
    registry = FakeRegistry()
    is_recalled = registry.recalled.__contains__
    alias = source.Source("models:/m@champion", registry.load, registry.resolve, None, is_recalled)
    with running(alias) as (_, client):
        yield registry, alias, client


def state(client):
    health, answer = client.get("/health").json(), post(client, QUESTION).json()
    assert metric(client, "tgls_alias_current") == (health["alias"] == "current")
    return health["alias"], answer["model_version"], answer["model_address"]


def test_a_request_begun_before_a_swap_is_finished_by_the_old_model(following):
    registry, alias, client = following
    old = alias.current.rewriter
    old.pause()
    begun, later = enqueue(client, *MANY), enqueue(client, "I am later")
    registry.move(2)
    old.resume()
    assert [reply(connection)[1]["model_version"] for connection in (begun, later)] == ["v1", "v2"]
    assert sum(map(len, old.calls)) == len(MANY)
    assert alias.current.rewriter.calls == [[source.TRIAL], ["I am later"]]
    assert metric(client, 'tgls_model_info{address="models:/m/2",version="v2"}') == 1


def test_a_request_for_free_wording_is_refused_if_a_close_model_takes_over(following):
    registry, alias, client = following
    (old := alias.current.rewriter).pause()
    begun, later = (enqueue(client, QUESTION, wording="free") for _ in range(2))
    registry.move(2)
    old.resume()
    assert [reply(connection)[0] for connection in (begun, later)] == [200, 422]


def test_a_damaged_version_leaves_the_old_one_serving(following):
    registry, _, client = following
    for damaged in (3, 4):
        registry.move(damaged)
        assert state(client) == ("refused", "v1", "models:/m/1")
    registry.move(2)
    assert state(client) == ("current", "v2", "models:/m/2")
    assert registry.loads == [1, 3, 4, 2]


def test_a_recalled_version_is_not_served_while_it_has_no_successor(following):
    registry, _, client = following
    registry.recalled.add("models:/m/1")
    registry.move(3)
    for answer in (post(client, QUESTION), client.get("/health")):
        assert answer.status_code == 503 and "deletion request" in answer.json()["detail"]
    registry.move(2)
    assert state(client) == ("current", "v2", "models:/m/2")


def test_a_refused_version_is_tried_again_later(following, monkeypatch):
    monkeypatch.setattr(source, "POLLS_BEFORE_RETRY", 1)
    following[0].move(3)
    until(lambda: following[0].loads.count(3) > 1)


def test_the_server_outlives_an_outage_and_says_so_once(following, caplog):
    registry, _, client = following
    registry.move(2, is_down=True)
    assert state(client) == ("unreachable", "v1", "models:/m/1")
    registry.move(2)
    assert state(client) == ("current", "v2", "models:/m/2")
    assert caplog.text.count("The store does not answer.") == 1


def test_only_a_starting_server_takes_the_caches_word_for_the_alias(monkeypatch):
    from tgls.serving import registry

    store, cache = FakeRegistry(), ["models:/m/1"]
    monkeypatch.setattr(registry, "_ask_store", store.resolve)
    monkeypatch.setattr(registry, "resolve", lambda _: cache.pop())
    resolver, store.is_down = registry.Resolver(), True
    assert resolver("models:/m@champion") == "models:/m/1"
    with pytest.raises(Unavailable):
        resolver("models:/m@champion")
    store.is_down = False
    assert resolver("models:/m@champion") == "models:/m/1"
    store.champion, cache = 2, ["models:/m/2"]
    assert resolver("models:/m@champion") == "models:/m/2"


def test_what_the_drain_has_no_time_for_gets_503(monkeypatch):
    monkeypatch.setattr(limits, "DRAIN_SECONDS", 0)
    rewriter = FakeRewriter()
    with running(folder_source(rewriter)) as (server, client):
        rewriter.pause()
        with closing(enqueue(client, QUESTION)) as connection:
            server.should_exit = True
            response = connection.getresponse()
            assert (response.status, response.getheader("Retry-After")) == (503, "5")


def test_the_command_survives_load_a_flood_and_sigterm():
    trial = serve_load.run_trial([sys.executable, fake_server.__file__], clients=50, seconds=0.5)
    assert trial.faults() == []
    assert trial.drain == {"200": 50}
    assert trial.figures["texts a batch"] > 1
    trial.megabytes = list(range(1000, 1240, 20))
    assert trial.faults() == ["memory stays flat"]


def test_mistakes_in_the_command_are_named(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("tgls.cli.serve._log_to_stderr", lambda: None)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        cases = {
            "Choose another --host or --port": str(taken.getsockname()[1]),
            "There is no port": "70000",
            "is not a TGLS model": "0",
        }
        for message, port in cases.items():
            assert main(["serve", str(tmp_path), "--port", port]) == 2
            assert message in capsys.readouterr().err
    for deadline in ("0", "nan"):
        assert main(["serve", str(tmp_path), "--deadline", deadline]) == 2
        assert "seconds above 0" in capsys.readouterr().err
