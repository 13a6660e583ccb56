import json
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from io import BytesIO
from threading import Event
from urllib.parse import urlsplit

import pytest
from libretranslatepy import LibreTranslateAPI

from umtkit.files import read_lines
from umtkit.serve.app import create_app
from umtkit.serve.service import Following, TakingTurns, Turns


@pytest.fixture
def post(served):
    def posted(body, path="/translate", **headers):
        connection = HTTPConnection(urlsplit(served[1]).netloc, timeout=30)
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        text = (
            body if isinstance(body, str) else json.dumps({"source": "xa", "target": "xb"} | body)
        )
        connection.request("POST", path, text, {"Content-Type": "application/json"} | headers)
        with connection.getresponse() as response:
            content = response.read()
        connection.close()
        return response.status, json.loads(content) if content.startswith(b"{") else content

    return posted


@pytest.fixture
def lines(world):
    return list(read_lines(world.folder / "test.xa"))


def test_libretranslates_own_client(served, lines):
    model, client = served[0], LibreTranslateAPI(served[1])
    assert [own["code"] for own in client.languages()] == ["xa", "xb"]
    assert client.translate(lines[0], "xa", "xb") == model.translate(lines[0], "xa", "xb")
    assert client.detect(lines[0])[0]["language"] == "xa"


def test_lists_html_alternatives_and_detection(served, post, lines):
    made = list(served[0].translate(lines[:2], "xa", "xb"))
    assert post({"q": lines[:2]}) == (200, {"translatedText": made})
    html = post({"q": f"<p>{lines[0]}</p>", "format": "html"})
    assert html == (200, {"translatedText": f"<p>{made[0]}</p>"})
    _, answer = post({"q": lines[0], "source": "auto", "alternatives": 2})
    assert answer["detectedLanguage"]["language"] == "xa"
    assert len({answer["translatedText"], *answer["alternatives"]}) == 3


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ({}, 400, "missing q"),
        ({"q": [1]}, 400, "only texts"),
        ({"q": "a", "target": "fr"}, 400, "no language 'fr'"),
        ({"q": "a", "format": "pdf"}, 400, "not supported"),
        ({"q": "a", "alternatives": -1}, 400, "from 0 to 20"),
        ("[]", 400, "JSON object"),
        ("[" * 200_000, 400, "JSON object"),
        ({"q": "a" * 100_001}, 413, "use 'umt translate'"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_request_gets_its_cause(post, body, status, message):
    found, answer = post(body)
    assert found == status
    assert message in answer["error"]


def test_an_oversized_request_is_refused_before_it_is_sent(post):
    for status, answer in (post("", Content_Length=str(10**9)), post(" " * 3_000_000)):
        assert status == 413 and "use 'umt translate'" in answer["error"]


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.example"},
        {"Origin": "null"},
        {"Sec_Fetch_Site": "cross-site"},
        {"Host": "rebound.example", "Origin": "http://rebound.example"},
    ],
)
def test_other_sites_pages_are_refused(post, headers):
    assert post({"q": "a"}, **headers)[0] == post({"q": "a"}, "/doubts", **headers)[0] == 403


def test_clients_at_once_each_get_their_own_text(served, post, lines):
    def both(line):
        return post({"q": line})[1]["translatedText"], post({"q": line}, "/doubts")[1]["document"]

    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(both, lines))
    assert answers == [(own, own) for own in served[0].translate(lines, "xa", "xb")]


def test_a_model_that_takes_the_folders_place_is_served_with_its_warning(post, with_verdict):
    assert "warning" not in post({"q": "a"})[1]
    with_verdict("weak")
    assert all("'weak'" in post({"q": q})[1]["warning"] for q in ("a", ["a"]))
    assert post({"q": "a"}, "/doubts")[1]["model"]["record"]["verdict"] == "weak"


@pytest.mark.parametrize(
    ("name", "layout"),
    [
        ("a.txt", "{0} {1}\n\n{0}"),
        ("a.md", "# {0}\n\n- {1} {0}\n"),
        ("a.html", "<h1>{0}</h1><p>{1} <b>{0}</b></p>"),
        (
            "a.srt",
            "1\n00:00:01,000 --> 00:00:02,000\n{0}\n\n2\n00:00:03,000 --> 00:00:04,000\n{1} {0}\n",
        ),
        ("a.po", 'msgid "{0}"\nmsgstr ""\n\nmsgid "{1} {0}"\nmsgstr ""\n'),
    ],
)
def test_a_correction_reaches_each_place_of_its_sentence_in_the_document(post, lines, name, layout):
    body = {"q": layout.format(*lines), "name": name, "corrections": [[lines[0], "Mine.", ""]]}
    answer = post(body, "/doubts")[1]
    shown = [own["translation"] for own in answer["lines"]]
    assert sorted(own["source"] for own in answer["lines"]) == sorted([*lines[:2], lines[0]])
    assert shown.count("Mine.") == answer["document"].count("Mine.") == 2
    assert all(own in answer["document"].replace('"\n"', "") for own in shown)


@pytest.mark.parametrize(
    ("name", "source", "shown", "corrected", "document"),
    [
        ("a.md", "Aa [bb](u) `c`.", "Aa bb `c`.", "`c` zz bb.", "`c` zz [bb](u)."),
        ("a.md", "Aa `c` bb.", "Aa `c` bb.", "Aa *bb*.", "Aa `c` \\*bb\\*."),
        ("a.html", "Aa <b>bb</b> c.", "Aa bb c.", "<7> bb c.", "&lt; 7&gt; <b>bb</b> c."),
        ("", "Aa <3> bb.", "Aa <3> bb.", "Zz <3>.", "Zz <3>."),
        (
            "a.html",
            "<p>Aa &lt;3&gt; bb.</p>",
            "Aa <3> bb.",
            "<i>z <3>",
            "<p>&lt;i&gt;z &lt;3&gt;</p>",
        ),
    ],
)
def test_markup_outlives_a_correction_and_none_is_added(
    post, name, source, shown, corrected, document
):
    body = {"q": source, "name": name, "corrections": [[shown, corrected, ""]]}
    assert post(body, "/doubts")[1]["document"].strip() == document


def test_what_clients_send_loosely(served, post, lines):
    made = served[0].translate(lines[0], "xa", "xb")
    loose = {
        "q": [lines[0], "", f"{lines[0]}\n"],
        "source": "XA",
        "target": "xb-CA",
        "format": None,
    }
    assert post(loose) == (200, {"translatedText": [made, "", f"{made}\n"]})
    _, answer = post({"q": made, "source": "auto"})
    assert (answer["translatedText"], answer["detectedLanguage"]["language"]) == (made, "xb")
    assert json.loads(post({"q": [made, made]}, "/detect")[1])[0]["language"] == "xb"


@pytest.fixture(scope="module")
def client(served):
    return create_app(Following(served[2]), origins=["moz-extension://*"]).test_client()


def test_what_clients_ask_of_the_server(client):
    assert client.get("/health").json == {"status": "ok"}
    settings = client.get("/frontend/settings").json
    assert settings["language"]["target"]["code"] == "xb"
    assert {".txt", ".docx"} < set(settings["supportedFilesFormat"])
    for path, operations in client.get("/spec").json["paths"].items():
        (method,) = operations
        assert client.open(path, method=method).status_code == {"get": 200, "post": 400}[method]


def test_a_file_is_translated_and_fetched(served, client, lines):
    def sent(name, content):
        form = {"file": (BytesIO(content), name), "source": "auto", "target": "xb"}
        return client.post("/translate_file", data=form).json

    fetched = client.get(sent("a.md", f"# {lines[0]}\r\n".encode())["translatedFileUrl"])
    assert fetched.text == f"# {served[0].translate(lines[0], 'xa', 'xb')}\r\n"
    assert fetched.headers["Content-Disposition"] == "attachment; filename=a.xb.md"
    assert "is a PDF" in sent("a.pdf", b"%PDF-1.4")["error"]
    assert client.get("/download_file/a.md").status_code == 404


@pytest.mark.parametrize(
    ("origin", "status"), [("moz-extension://a", 200), ("http://a.example", 403)]
)
def test_only_an_allowed_origin_may_call(client, origin, status):
    headers = {"Origin": origin, "Sec-Fetch-Site": "cross-site"}
    for answer in (
        client.options("/translate", headers=headers),
        client.get("/languages", headers=headers),
    ):
        assert answer.status_code == status
        assert answer.headers.get("Access-Control-Allow-Origin") == (
            origin if status == 200 else None
        )


def test_a_short_request_is_answered_while_a_long_one_goes_on():
    class Waiting:
        def translate(self, sentences):
            begun.set()
            answered.wait(0.05)
            return sentences

    begun, answered = Event(), Event()
    shared, long = TakingTurns(Waiting(), Turns()), [["a"] * 400_000]
    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(shared.translate, long)
        begun.wait()
        assert shared.translate([["b"]]) == [["b"]] and not slow.done()
        answered.set()
        assert slow.result() == long
