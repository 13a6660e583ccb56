import re
from html.parser import HTMLParser

import polib
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from pysubs2 import SSAFile

from umtkit.cli.main import umt
from umtkit.decoding.bundle import bundle
from umtkit.decoding.documents.formats import format_of, translate_document
from umtkit.errors import InputError
from umtkit.files import read_tokens

HTML = """<!DOCTYPE html>
<html lang="en"><head><title>a dog</title><script>if (a<b) say("hi")</script></head>
<body><!-- a note -->
<P class=x>the <a href="/a?b=1&amp;c">black dog</a> runs &amp; calls <code>f(x)</code>.</P>
<img src="a.png" alt="a cat"><p translate="no">a <b>name</b></p><pre>some
  code</pre></body></html>
"""
HTML_SHOUTED = """<!DOCTYPE html>
<html lang="fr"><head><title>A DOG</title><script>if (a<b) say("hi")</script></head>
<body><!-- a note -->
<P class=x>THE <a href="/a?b=1&amp;c">BLACK DOG</a> RUNS &amp; CALLS <code>f(x)</code>.</P>
<img src="a.png" alt="A CAT"><p translate="no">a <b>name</b></p><pre>some
  code</pre></body></html>
"""
MARKDOWN = """---
title: kept
---
# a *dog* #

> the [black dog](http://a.org/x_y "title") calls `f(x)`
> and runs

1. see [the list][ref] or <http://a.org>
   - [x] a task[^note]

```sh
some code
```

| a cat | b |
| --- | --- |
| `x\\|y` z | ![a cow](c.png) |

[ref]: http://a.org/list
"""
MARKDOWN_SHOUTED = """---
title: kept
---
# A *DOG* #

> THE [BLACK DOG](http://a.org/x_y "title") CALLS `f(x)` AND RUNS

1. SEE [THE LIST][ref] OR <http://a.org>
   - [x] A TASK[^note]

```sh
some code
```

| A CAT | B |
| --- | --- |
| `x\\|y` Z | ![A COW](c.png) |

[ref]: http://a.org/list
"""
SRT = """1
00:00:01,000 --> 00:00:02,500
{\\an8}<i>the black dog
runs far away</i>

2
01:00:03,000 --> 01:00:04,000
- a cat?
- <font color="red">no</font>, a cow.

"""
SRT_SHOUTED = """1
00:00:01,000 --> 00:00:02,500
{\\an8}<i>THE BLACK DOG
RUNS FAR AWAY</i>

2
01:00:03,000 --> 01:00:04,000
- A CAT?
- <font color="red">NO</font>, A COW.

"""
PO = r"""#: a.c:1
#, c-format
msgctxt "menu"
msgid "open %s for {name}\n"
msgstr ""

msgid "%d dog"
msgid_plural "%d dogs"
msgstr[0] ""
msgstr[1] ""
msgstr[2] ""

msgid "done"
msgstr "fini"
"""


def shout(lines):
    return [line.upper() for line in lines]


def backwards(lines):
    return [" ".join(re.findall(r"<\d+>.*?</\d+>|\S+", line)[::-1]) for line in lines]


@pytest.mark.parametrize(
    ("kind", "document", "expected"),
    [
        ("html", HTML, HTML_SHOUTED),
        ("markdown", MARKDOWN, MARKDOWN_SHOUTED),
        ("srt", SRT, SRT_SHOUTED),
    ],
    ids=["html", "markdown", "srt"],
)
def test_only_the_text_changes(kind, document, expected):
    assert translate_document(document, kind, shout, "fr") == expected
    from_windows = "\ufeff" + document.replace("\n", "\r\n")
    assert translate_document(from_windows, kind, shout, "fr") == expected


def test_a_catalogue_gets_fuzzy_translations_where_it_has_none():
    catalogue = polib.pofile(translate_document(PO, "po", shout, "fr"))
    first, plural, done = catalogue
    assert (first.msgstr, first.msgctxt) == ("OPEN %s FOR {name}\n", "menu")
    assert (sorted(first.flags), first.occurrences) == (["c-format", "fuzzy"], [("a.c", "1")])
    assert plural.msgstr_plural == {0: "%d DOG", 1: "%d DOGS", 2: "%d DOGS"}
    assert (done.msgstr, done.fuzzy, catalogue.metadata["Language"]) == ("fini", False, "fr")


@pytest.mark.parametrize(
    ("message", "expected"),
    [("a %(x)s b %(y)d c", "c %(y)d b %(x)s a"), ("a b %s c %d d", "b a %s c %d d")],
)
def test_only_named_placeholders_may_pass_each_other(message, expected):
    (entry,) = polib.pofile(
        translate_document(f'msgid "{message}"\nmsgstr ""', "po", backwards, "x")
    )
    assert entry.msgstr == expected


def test_markup_moves_with_its_words():
    assert translate_document("<p>a <b>big dog</b></p>", "html", backwards, "x") == (
        "<p><b>big dog</b> a</p>"
    )
    assert translate_document("a **big dog**", "markdown", backwards, "x") == "**big dog** a"


def html_outline(document):
    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, *dict(attributes)))
    parser.handle_endtag = parser.handle_comment = lambda tag: tags.append((tag,))
    parser.feed(document)
    return sorted(tags)


def po_outline(document):
    messages = [
        text for e in polib.pofile(document) for text in (e.msgstr, *e.msgstr_plural.values())
    ]
    return [sorted(re.findall(r"%\w|\{\w+\}|</?[a-z]+>", text)) for text in messages]


def srt_outline(document):
    cues = SSAFile.from_string(document, "srt", keep_html_tags=True)
    return [
        (c.start, c.end, sorted(re.findall(r"</?[a-z][^<>]*>|\{\\.*?\}|-->", c.text))) for c in cues
    ]


MARKUP = [
    *"*_`[]()|\\#>-!&<\"'%",
    "<b>",
    "</p>",
    "<script>",
    "<!--",
    "<1>",
    "</1>",
    "<2/>",
    "1.",
    "~~",
]
MARKUP += ["%s", "{x}", "{\\an1}", "\\N", "```", "](x)", "-->", "a", " "]


@pytest.mark.parametrize(
    ("kind", "document", "outline"),
    [
        ("html", HTML, html_outline),
        (
            "markdown",
            MARKDOWN,
            lambda text: html_outline(MarkdownIt().enable("table").render(text)),
        ),
        ("srt", SRT, srt_outline),
        ("po", PO, po_outline),
    ],
    ids=["html", "markdown", "srt", "po"],
)
@given(st.lists(st.sampled_from(MARKUP), max_size=4), st.lists(st.sampled_from(MARKUP), max_size=4))
def test_a_translation_never_becomes_markup(kind, document, outline, before, after):
    def hostile(lines):
        return ["".join([*before, line, *after]) for line in lines]

    made, plain = (translate_document(document, kind, how, "x") for how in (hostile, shout))
    assert outline(made) == outline(plain)


@pytest.mark.parametrize("kind", ["srt", "po"])
def test_a_file_of_another_format_is_refused(kind):
    with pytest.raises(InputError, match="--format text"):
        translate_document("Just some text.\n", kind, shout, "x")


def test_the_format_is_in_the_suffix():
    names = ["A.HTM", "a.en.srt.gz", "a.pot", "README.md", "md", "a.md.txt", "-"]
    assert list(map(format_of, names)) == ["html", "srt", "po", "markdown", *["text"] * 3]


def test_a_real_model_puts_the_markup_around_the_translated_word(world, phrase_model, write):
    folder = write("a", "").with_name("model")
    bundle(phrase_model, ("xa", "xb"), lowercase=True).save(folder)
    gold = dict(read_tokens(world.folder / "dictionary.tsv"))
    marked = [(words, n) for words in world.test[0][:20] for n in range(1, len(words) - 1)]
    lines = (" ".join([*own[:n], f"<b>{own[n]}</b>", *own[n + 1 :]]) for own, n in marked)
    page = write("page.html", "\n".join(f"<p>{line}</p>" for line in lines))
    call = ["translate", "--model", str(folder), "--from", "xa", "--to", "xb", str(page)]
    enclosed = re.findall("<b>(.*)</b>", CliRunner().invoke(umt, call).stdout.lower())
    right = [gold.get(own[n]) == word for (own, n), word in zip(marked, enclosed, strict=True)]
    assert sum(right) > 0.8 * len(right)
