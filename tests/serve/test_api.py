import json
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from libretranslatepy import LibreTranslateAPI

from umtkit.files import read_lines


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
        ({"q": "a" * 100_001}, 413, "use 'umt translate'"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_request_gets_its_cause(post, body, status, message):
    found, answer = post(body)
    assert found == status
    assert message in answer["error"]


def test_an_oversized_request_is_refused_before_it_is_sent(post):
    assert post("", Content_Length=str(10**9))[0] == 413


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
