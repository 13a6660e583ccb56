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
