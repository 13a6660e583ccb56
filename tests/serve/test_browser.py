"""The page, in Chromium or Chrome."""

import shutil
from io import BytesIO

import docx
import pytest

from umtkit.files import read_lines
from umtkit.speaker.answers import answer_lines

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
def new_tab(browser, served):
    """Each is as narrow as a phone. It must raise no error, and ask no other server."""
    context, faults = browser.new_context(viewport={"width": 360, "height": 700}), []
    context.grant_permissions(["clipboard-read"])
    context.set_default_timeout(15_000)

    def opened():
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda own: served[1] in own.url or faults.append(own.url))
        page.goto(served[1])
        expect(page.locator("#card")).to_contain_text("A phrase model for xa and xb")
        return page

    yield opened
    assert all(own.evaluate("document.documentElement.scrollWidth") <= 360 for own in context.pages)
    assert not faults
    context.close()


@pytest.fixture
def page(new_tab):
    return new_tab()


@pytest.fixture
def lines(world):
    return list(read_lines(world.folder / "test.xa"))


@pytest.fixture
def line(lines):
    return lines[0]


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


def screen(page):
    expect(page.locator("#documents")).to_have_attribute("aria-busy", "false")
    return page.locator(".output").all_inner_texts()


def table(page):
    return list(answer_lines(downloaded(page, "Download the corrections").path(), ("xa", "xb")))


def correct_word(page, sentence, answer):
    """Correct a sentence's first word, and give the question that the page offered."""
    page.locator(".output").nth(sentence).get_by_role("button").first.click()
    question = page.locator("#question").input_value()
    page.keyboard.type(f"{answer}\n")
    expect(page.locator(".output").nth(sentence)).to_contain_text(answer)
    return question


def correct_sentence(page, sentence, text):
    item = page.locator(".lines > li").nth(sentence)
    item.locator("summary").click()
    item.locator("textarea").fill(text)
    page.keyboard.press("Enter")
    expect(item.locator(".output")).to_have_text(text)


def drop(page, files):
    script = """(files) => {
        const dataTransfer = new DataTransfer();
        for (const [name, bytes] of files)
            dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
        document.dispatchEvent(new DragEvent("drop", { dataTransfer }));
    }"""
    page.evaluate(script, [[name, list(content)] for name, content in files.items()])


def test_corrections_by_keyboard_make_a_table_for_teach(page, served, line):
    translate(page, f"{line}\n{line[:-1]} qqq")
    expect(page.locator(".output").first).to_have_text(served[0].translate(line, "xa", "xb"))
    assert page.locator(".output [tabindex='0']").count() == 2
    tab_to(page, "summary")
    page.keyboard.press("Enter")
    tab_to(page, ".alternatives button")
    alternative = page.locator(":focus").inner_text()
    assert page.locator(":focus mark").count()
    page.keyboard.press("Enter")
    expect(page.locator(".output").first).to_have_text(alternative)
    tab_to(page, ".output span")
    for _ in range(page.locator(".output").last.locator("span:has(~ [title^=qqq])").count()):
        page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    expect(page.locator("#sentence")).to_contain_text("qqq")
    page.keyboard.type('=a "b"\n')
    page.reload()
    assert table(page) == [(line, "xa", alternative), ("qqq", "xa", '=a "b"')]


@pytest.mark.parametrize("verdict", ["good", "weak", "failed"])
def test_a_correction_stays_and_is_what_is_copied_and_downloaded(
    with_verdict, new_tab, lines, verdict
):
    with_verdict(verdict)
    page = new_tab()
    assert page.locator("#warning").is_visible() == (verdict != "good")
    translate(page, text := f"{lines[0]} {lines[1]}\n{lines[0]}")
    question = correct_word(page, 0, "Zorro")
    correct_sentence(page, 1, "Noir et/ou blanc, (sic)")
    assert table(page) == [(question, "xa", "Zorro"), (lines[1], "xa", "Noir et/ou blanc, (sic)")]
    shown = screen(page)
    assert shown[0] == shown[2]
    translate(page, text)
    assert screen(page) == shown
    page.reload()
    expect(page.locator(".output")).to_have_text(shown)

    page.locator("summary").first.click()
    page.locator(".alternatives button").first.click()
    expect(page.locator(".output").first).not_to_have_text(shown[0])
    picked = screen(page)
    assert "Zorro" in picked[0]
    page.get_by_role("button", name="Copy").click()
    copied = page.evaluate("navigator.clipboard.readText()")
    saved = downloaded(page, "Download the translation").path().read_text()
    assert copied == saved == "{} {}\n{}".format(*picked)
    page.get_by_role("button", name="Undo").first.click()
    expect(page.locator(".output")).to_have_text(shown)


def test_two_tabs_keep_each_others_corrections(new_tab, lines):
    first, second = new_tab(), new_tab()
    for page in (first, second):
        translate(page, "\n".join(lines[:3]))
    second.locator("summary").last.click()
    second.locator(".lines textarea").last.fill("Half typed")
    correct_sentence(first, 0, "From the first.")
    expect(second.locator(".output").first).to_have_text("From the first.")
    expect(second.locator(".lines textarea").last).to_have_value("Half typed")
    correct_sentence(second, 1, "From the second.")
    expect(first.locator(".output").nth(1)).to_have_text("From the second.")
    rows = [(lines[0], "xa", "From the first."), (lines[1], "xa", "From the second.")]
    assert table(first) == table(second) == rows


def test_a_double_click_removes_one_correction_and_it_can_come_back(page, lines):
    translate(page, "\n".join(lines[:2]))
    untouched = screen(page)
    correct_sentence(page, 0, "One.")
    correct_sentence(page, 1, "Two.")
    page.get_by_role("button", name="Remove").first.dblclick()
    expect(page.locator(".output")).to_have_text([untouched[0], "Two."])
    assert table(page) == [(lines[1], "xa", "Two.")]
    page.reload()
    page.get_by_role("button", name="Bring back").click()
    expect(page.locator(".output")).to_have_text(["One.", "Two."])


def test_a_word_that_is_corrected_again_is_taught_once_and_needs_a_source(page, line):
    translate(page, line)
    correct_word(page, 0, "Zorro")
    question = correct_word(page, 0, "Lobo")
    assert table(page) == [(question, "xa", "Lobo")]
    page.locator(".output span").last.click()
    page.locator("#question").fill(" ")
    page.keyboard.press("Enter")
    expect(page.locator("#dialog")).to_be_visible()


def test_the_corrections_of_an_earlier_release_are_kept(page, line):
    rows = [[line, "xa", "Mine."], ["one", "xb", "uno"]]
    page.evaluate("(rows) => localStorage['corrections xa xb'] = JSON.stringify(rows)", rows)
    page.reload()
    assert sorted(table(page)) == sorted(map(tuple, rows))


def test_each_dropped_document_comes_back_corrected_or_is_refused(page, served, line):
    drop(
        page, {"notes.md": f"# {line}\n\n    code\n".encode(), "a.html": f"<p>{line}</p>".encode()}
    )
    expect(page.locator(".output")).to_have_text([served[0].translate(line, "xa", "xb")] * 2)
    correct_sentence(page, 0, "Mine.")
    saved = {}
    for link in page.get_by_role("link", name="Download the translation").all():
        with page.expect_download() as download:
            link.click()
        saved[download.value.suggested_filename] = download.value.path().read_text()
    assert saved == {"notes.xb.md": "# Mine.\n\n    code\n", "a.xb.html": "<p>Mine.</p>"}
    drop(page, {"latin.txt": b"\xe9"})
    expect(page.locator("#status")).to_contain_text("not UTF-8")
    assert not page.get_by_role("link", name="Download the translation").count()


def test_a_word_document_comes_back_corrected(page, line):
    document, packed = docx.Document(), BytesIO()
    document.add_paragraph(line)
    document.save(packed)
    drop(page, {"a.docx": packed.getvalue()})
    correct_sentence(page, 0, "Mine.")
    saved = downloaded(page, "Download the translation").path()
    assert [own.text for own in docx.Document(saved).paragraphs] == ["Mine."]


def test_swap_takes_the_translation_back_and_the_wrong_language_is_noticed(page, served, lines):
    translate(page, text := " ".join(lines[:3]))
    made = " ".join(screen(page))
    page.get_by_role("button", name="Swap").click()
    expect(page.locator("#text")).to_have_value(made)
    expect(page.locator(".source").first).to_have_attribute("lang", "xb")
    translate(page, text)
    expect(page.locator("section .warning")).to_contain_text("looks like xa")
    page.get_by_role("button", name="Swap").click()
    expect(page.locator("section .warning")).to_be_hidden()
    expect(page.locator("#text")).to_have_value(text)


def test_text_stays_text_and_keeps_its_direction(page):
    translate(page, f"<img src=x onerror=alert(1)> <3> {'a' * 200}\nשלום עולם")
    expect(page.locator(".output").first).to_contain_text("<img src=x")
    expect(page.locator(".output").first).to_contain_text("<3>")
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
