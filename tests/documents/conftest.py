"""Other people's readers of each format, to judge ours by."""

import re
import xml.etree.ElementTree as tree
from html.parser import HTMLParser
from io import BytesIO
from types import SimpleNamespace
from zipfile import ZipFile

import docx
import polib
import pytest
from markdown_it import MarkdownIt

READ = {"alt", "title", "placeholder", "content", "value", "label", "lang", "xml:lang", "charset"}
TEMPLATES = r"\{\{|\{%|<\?|<%"


def html_outline(text):
    def started(tag, attributes):
        found.append(str((tag, [own for own in attributes if not is_read(own[0])])))

    def is_read(name):
        return name in READ or name in ("aria-label", "aria-description")

    found, parser = [], HTMLParser()
    parser.handle_starttag = started
    parser.handle_endtag = parser.handle_comment = found.append
    parser.feed(text.replace("<![", "<!_"))
    return sorted(found + re.findall(TEMPLATES, text))


def markdown_outline(text):
    rendered = MarkdownIt().enable(["table", "strikethrough"]).render(text.removeprefix("\ufeff"))
    rendered = re.sub('<a id="[^"]*"></a>', "", rendered).replace("{", "(")
    return html_outline(rendered), sorted(re.findall(r"(?<!\\)\{[{%]", text))


def cues_outline(text):
    return re.findall(r".*-->.*", text), sorted(re.findall(r"</?[a-z][^<>\n]*>|\{\\.*?\}", text))


def catalogue_outline(text):
    def directives(message):
        return sorted(re.findall(r"%%|%\(?\w|\{\w*\}?|</?[a-z]+>|\$\w", message))

    return [
        (own.msgid, [d for d in directives(own.msgstr or own.msgid) if d != "%%"])
        for own in polib.pofile(text.removeprefix("\ufeff") + "\n")
    ]


def xml_outline(content):
    return sorted(
        str((own.tag, {k: v for k, v in own.items() if not re.search("space|descr|title", k)}))
        for own in tree.fromstring(content).iter()
    )


def docx_outline(content):
    with ZipFile(BytesIO(content)) as package:
        return {
            name: xml_outline(package.read(name)) if name.endswith(".xml") else package.read(name)
            for name in package.namelist()
        }


OUTLINES = {
    "html": html_outline,
    "markdown": markdown_outline,
    "srt": cues_outline,
    "vtt": cues_outline,
    "po": catalogue_outline,
    "xliff": lambda text: xml_outline(text.lstrip("\ufeff \r\n")),
    "usfm": lambda text: sorted(re.findall(r"\\[cv] \S+|\\[+\w-]*\*?|\|[^\\]*", text)),
}


def outline(kind, content):
    """A document's markup, without its text or the order of its tags."""
    return docx_outline(content) if kind == "docx" else OUTLINES[kind](content.decode())


def shout(lines):
    return [line.upper() for line in lines]


def backwards(lines):
    return [" ".join(re.findall(r"(?:<(?:\d+)>.*?</\d+>|\S)+", line)[::-1]) for line in lines]


def word_file(*paragraphs):
    """Each paragraph is a list of runs. A run that starts with * is bold."""
    document, packed = docx.Document(), BytesIO()
    for runs in paragraphs:
        paragraph = document.add_paragraph()
        for text in runs:
            paragraph.add_run(text.removeprefix("*")).bold = text.startswith("*") or None
    document.save(packed)
    return packed.getvalue()


@pytest.fixture(scope="session")
def judge():
    return SimpleNamespace(outline=outline, shout=shout, backwards=backwards, word_file=word_file)
