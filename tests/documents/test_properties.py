"""What holds for any document of each format."""

import re
import shutil
import subprocess
from contextlib import suppress
from html import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from umtkit.documents.document import Document
from umtkit.errors import InputError

WORDS = st.sampled_from(["dog", "cat,", "élan", "runs."])
CUE = "00:00:01{0}000 --> 00:00:02{0}000\n"
PO = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"\n\n'
XLIFF = '<xliff version="1.2"><file source-language="en"><body>\n{}</body></file></xliff>'
# For each format: its inline markup, its spaces, its blocks, and what is around those.
GRAMMARS = {
    "html": (
        [
            "<b>{}</b>",
            "<a href='?a&copy=1'>{}</a>",
            "{} <code>x</code>",
            "{} &amp;",
            "{} {{{{ x }}}}",
        ],
        [" ", "\n  ", "&nbsp;", "  ", "<br>"],
        ["<p>{}</p>", "<li>{}\n", "<td class=x> {} </td>", "{{% if x %}}{}{{% endif %}}"],
        "<!doctype html>{}",
    ),
    "markdown": (
        ["*{}*", "[{}](x_y)", "{} `x`", "{} \\*", "{}[^1]", "{} $x$", "<b>{}</b>", "{} &copy;"],
        [" ", "  ", "\xa0"],
        [
            "{}\n\n",
            "## {} ##\n",
            "- {0}\n  {0}\n\n",
            "> {0}\n> {0}\n\n",
            "| {0} |\n|-|\n| {0} |\n\n",
        ],
        "---\nx: y\n---\n{}",
    ),
    "srt": (
        ["<i>{}</i>", "{{\\an8}}{}"],
        [" ", "\n", "\n- "],
        ["1\n" + CUE.format(",") + "{}\n\n"],
        "{}",
    ),
    "vtt": (
        ["<c.x>{}</c>", "{} &lt;"],
        [" ", "\n", "\n<v x>"],
        [CUE.format(".") + "{}\n\n"],
        "WEBVTT\n\n{}",
    ),
    "usfm": (
        ["\\nd {}\\nd*", '\\w {}|x="y"\\w*', "{}\\x - \\xt x\\x*"],
        [" ", "\n", "~", "\n\\q1 ", "\\f + \\ft dog\\f* "],
        ["\\v 1 {}\n", "\\s1 {}\n\\p\n"],
        "\\id x\n\\c 1\n{}",
    ),
    "po": (
        ["<b>{}</b>", "{} %s", "{} %d", '\\"{}\\"', "{} 5%%"],
        [" ", "\\n", ' "\n"', "\\t"],
        ['#, c-format\nmsgctxt "{{}}"\nmsgid "{}"\nmsgstr ""\n\n'],
        PO + "{}",
    ),
    "xliff": (
        ['<g id="1">{}</g>', '{} <x id="2"/>', "{} &amp;", '<bx id="3"/>{}<ex id="3"/>', "{} %s"],
        [" ", "\n  ", "&#160;"],
        ["<trans-unit><source>{}</source></trans-unit>\n"],
        XLIFF,
    ),
}
KINDS = [*GRAMMARS, "docx"]
MARKUP = [
    *"*_`[]()|\\#>-!&<\"'%{}$~\n\t\x01 a",
    "<b>",
    "</p>",
    "<script>",
    "<!--",
    "<1>",
    "</1>",
    "<2/>",
]
MARKUP += [
    "1.",
    "%s",
    "%(a)",
    "{x}",
    "{{",
    "{%",
    "{\\an1}",
    "\\N",
    "\\v 9",
    "```",
    "](x)",
    "-->",
    "]]>",
]


@st.composite
def documents(draw, kind, word_file):
    if kind == "docx":
        runs = st.tuples(st.sampled_from(["", "*"]), WORDS, st.sampled_from([" ", "\t", " & ", ""]))
        return word_file(
            *draw(st.lists(st.lists(runs.map("".join), min_size=1), min_size=1, max_size=3))
        )
    inline, spaces, blocks, whole = (
        own if isinstance(own, str) else st.sampled_from(own) for own in GRAMMARS[kind]
    )
    pieces = st.one_of(WORDS, st.builds(str.format, inline, WORDS))
    rest = st.lists(st.tuples(spaces, pieces).map("".join), max_size=6).map("".join)
    made = draw(
        st.lists(
            st.builds(str.format, blocks, st.tuples(pieces, rest).map("".join)),
            min_size=1,
            max_size=4,
        )
    )
    text = whole.format("".join(own.replace('"{}"', f'"{n}"') for n, own in enumerate(made)))
    return (
        draw(st.sampled_from(["", "\ufeff"]))
        + text.replace("\n", draw(st.sampled_from(["\n", "\r\n"])))
    ).encode()


def translated(content, kind, translate):
    return Document(content, kind).translated(translate, "fr")


def text_of(content, kind):
    document = Document(content, kind)
    is_bilingual = kind in ("po", "xliff")
    if is_bilingual:
        content = re.sub(rb"fuzzy|needs-", b"x", content)
    return (
        [unit["fr"] for unit in Document(content, kind).units(["en", "fr"])]
        if is_bilingual
        else list(document.lines())
    )


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=30)
@given(st.data())
def test_a_document_comes_back_byte_for_byte_but_for_its_words(judge, kind, data):
    source = data.draw(documents(kind, judge.word_file))
    assert translated(source, kind, list) == source
    made = translated(source, kind, judge.shout)
    assert made != source and not re.search("dog|cat|élan|runs", " ".join(text_of(made, kind)))
    if kind in ("po", "xliff"):  # they gain lines, and lose none
        lines = iter(
            re.sub(
                r" fuzzy,| target-language=\"fr\"|(?s:<target.*?</target>)", "", made.decode()
            ).split("\n")
        )
        assert all(own in lines for own in source.decode().split("\n") if "msgstr" not in own)
    elif kind == "docx":
        assert text_of(made, kind) == judge.shout(text_of(source, kind))
    else:
        assert made.decode().lower() == source.decode().lower()


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=40)
@given(st.data(), *[st.lists(st.sampled_from(MARKUP), max_size=3).map("".join)] * 2)
def test_a_translation_never_becomes_markup(judge, kind, data, before, after):
    def hostile(lines):
        return [f"{before}{line} z {after}" for line in judge.backwards(lines)]

    source = data.draw(documents(kind, judge.word_file))
    made, plain = (translated(source, kind, how) for how in (hostile, judge.shout))
    assert made == source or judge.outline(kind, made) == judge.outline(kind, plain)
    if kind == "po" and shutil.which("msgfmt"):
        checked = made.removeprefix("\ufeff".encode())
        subprocess.run(["msgfmt", "-cfo-", "-"], input=checked, check=True, capture_output=True)


@pytest.mark.parametrize("kind", GRAMMARS)
@given(st.data())
def test_a_broken_document_is_refused_or_comes_back(judge, kind, data):
    inline, spaces, blocks, whole = GRAMMARS[kind]
    scraps = [part for own in (*inline, *blocks) for part in own.format("\0").split("\0")]
    soup = data.draw(
        st.lists(st.sampled_from([*scraps, *spaces, *MARKUP, "\r", "Dog"]), max_size=25)
    )
    text = "".join(soup)
    source = whole.format(blocks[0].format(escape(text) if kind == "xliff" else text)).encode()
    with suppress(InputError):
        assert translated(source, kind, list) == source
        letters = [
            re.findall(r"\w", own.decode().lower())
            for own in (source, translated(source, kind, judge.shout))
        ]
        assert set(letters[0]) <= set(letters[1])
