"""`umt translate` on documents, and on files that it does not know."""

import gzip
import re

import pytest
from click.testing import CliRunner

from umtkit.cli.main import umt
from umtkit.decoding.bundle import bundle
from umtkit.documents import document
from umtkit.documents.document import Document
from umtkit.documents.formats import format_of
from umtkit.files import read_tokens


@pytest.fixture(scope="module")
def translate(phrase_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("documents") / "model"
    bundle(phrase_model, ("xa", "xb"), lowercase=True).save(folder)
    call = ["translate", "--model", folder, "--from", "xa", "--to", "xb"]
    return lambda *more, **given: CliRunner().invoke(umt, list(map(str, [*call, *more])), **given)


@pytest.mark.parametrize(
    ("name", "start", "kind"),
    [
        ("A.HTM", "", "html"),
        ("a.en.srt.gz", "", "srt"),
        ("a.md.txt", "# A", "text"),
        ("a.txt", "\ufeff\\id GEN", "usfm"),
        ("a.xml", '<?xml version="1.0"?>\n<!-- a -->\n<xliff>', "xliff"),
        ("a.xml", '<?xml version="1.0"?>\n<mteval>', "text"),
        ("a", '# a note\nmsgid ""', "po"),
        ("a.tex", "A dog.", "text"),
    ],
)
def test_the_format_is_in_the_suffix_or_the_start(name, start, kind):
    assert format_of(name, start, labels=["tex"]) == kind


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a", b"%PDF-1.7\n%\xe2", "is a PDF"),
        ("a.txt", b"{\\rtf1 a}", "is RTF"),
        ("a.odt", b"PK\3\4\0", "is an ODT document"),
        ("a.docx", b"\xd0\xcf\x11\xe0", "old or locked"),
        ("a.tmx", b"<tmx/>", "is a TMX translation memory"),
        ("a.xml", b"<resources/>", "is XML of a kind"),
        ("a.txt", b"[Script Info]\n", "is ASS subtitles"),
        ("a.json", b'{\n "a": "b"}', "is JSON"),
        ("-", b"WEBVTT\n", "is WebVTT"),
        ("-", b"%PDF-1.7\n", "is a PDF"),
        ("a.html.gz", gzip.compress(b"a" * 10**6), "has more than 1,000 characters"),
    ],
)
def test_what_cannot_be_translated_is_refused_by_name(
    translate, write, monkeypatch, name, content, said
):
    monkeypatch.setattr(document, "LARGEST", 1000)
    done = translate(input=content) if name == "-" else translate(write(name, content))
    assert (done.exit_code, done.stdout) == (1, "") and said in done.stderr


def test_a_word_document_is_written_to_a_file(translate, judge, world, write):
    line = " ".join(world.test[0][0])
    source = write("a.docx", judge.word_file([line]))
    assert translate(source, "-o", made := source.with_name("b.docx")).exit_code == 0
    assert list(Document.read(made, "docx").lines()) == translate(input=line).stdout.splitlines()


def test_a_real_model_puts_the_markup_around_the_translated_word(translate, world, write):
    gold = dict(read_tokens(world.folder / "dictionary.tsv"))
    marked = [(words, n) for words in world.test[0][:20] for n in range(1, len(words) - 1)]
    lines = (" ".join([*own[:n], f"<b>{own[n]}</b>", *own[n + 1 :]]) for own, n in marked)
    page = write("page.html", "\n".join(f"<p>{line}</p>" for line in lines))
    enclosed = re.findall("<b>(.*)</b>", translate(page).stdout.lower())
    right = [gold.get(own[n]) == word for (own, n), word in zip(marked, enclosed, strict=True)]
    assert sum(right) > 0.8 * len(right)
