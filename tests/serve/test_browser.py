"""The page, in Chromium or Chrome."""

import shutil

import pytest

from umtkit.files import read_lines
from umtkit.speaker.table import read_answers

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
BROWSER = next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
pytestmark = pytest.mark.skipif(not BROWSER, reason="needs chromium on the PATH")


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=BROWSER, args=OFFLINE)


@pytest.fixture
def page(browser, served):
    """As narrow as a phone. It must raise no error, and ask no other server."""
    page, faults = browser.new_page(viewport={"width": 360, "height": 700}), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda own: served[1] in own.url or faults.append(own.url))
    page.goto(served[1])
    expect(page.locator("#card")).to_contain_text("A phrase model for xa and xb")
    yield page
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert not faults
    page.close()


@pytest.fixture
def line(world):
    return next(read_lines(world.folder / "test.xa"))


def translate(page, text):
    page.locator("#text").fill(text)
    page.keyboard.press("Control+Enter")
    expect(page.locator("#status")).to_have_text("Translated the text.")


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("link", name=name).click()
    return download.value


def tab_to(page, selector):
    for _ in range(40):
        page.keyboard.press("Tab")
        if page.locator(f"{selector}:focus").count():
            return
    pytest.fail(f"the keyboard does not reach {selector}")


def test_corrections_by_keyboard_make_a_table_for_teach(page, served, line):
    translate(page, f"{line}\n{line} qqq")
    expect(page.locator(".output").first).to_have_text(served[0].translate(line, "xa", "xb"))
    tab_to(page, "summary")
    page.keyboard.press("Enter")
    tab_to(page, ".alternatives button")
    alternative = page.locator(":focus").inner_text()
    page.keyboard.press("Enter")
    tab_to(page, "[title^=qqq]")
    page.keyboard.press("Enter")
    page.keyboard.type('=a "b"\n')
    page.reload()
    table = downloaded(page, "Download the corrections").path()
    assert read_answers(table, ("xa", "xb")) == [(line, "xa", alternative), ("qqq", "xa", '=a "b"')]


def test_a_dropped_document_comes_back_translated(page, served, line):
    drop = """(text) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([text], "notes.md"));
        document.dispatchEvent(new DragEvent("drop", { dataTransfer }));
    }"""
    page.evaluate(drop, f"# {line}\n\n    code\n")
    download = downloaded(page, "Download the translation")
    assert download.suggested_filename == "notes.xb.md"
    assert download.path().read_text() == f"# {served[0].translate(line, 'xa', 'xb')}\n\n    code\n"


def test_text_stays_text_and_keeps_its_direction(page):
    translate(page, f"<img src=x onerror=alert(1)> {'a' * 200}\nשלום עולם")
    expect(page.locator(".output").first).to_contain_text("<img src=x")
    assert not page.locator("img").count()
    direction = "(all) => all.map((own) => getComputedStyle(own).direction)"
    assert page.locator(".output").evaluate_all(direction) == ["ltr", "rtl"]


def test_doubtful_words_are_marked(page, line):
    def with_doubts(route):
        answer = route.fetch().json()
        for word, confidence in zip(answer["lines"][0]["words"], (0.9, 0.4, 0.1), strict=False):
            word["confidence"] = confidence
        route.fulfill(json=answer)

    page.route("**/doubts", with_doubts)
    translate(page, line)
    marks = "(all) => all.map((own) => getComputedStyle(own).textDecorationStyle)"
    assert page.locator(".output span").evaluate_all(marks)[:3] == ["solid", "dotted", "wavy"]
