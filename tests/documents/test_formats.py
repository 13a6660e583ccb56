"""Exact cases. In most, the translator writes capitals, so that all it touched can be seen."""

import re
import shutil
import subprocess
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import docx
import polib
import pytest
from pysubs2 import SSAFile
from usfmtc import USX

from umtkit.decoding.documents.formats import translate_document
from umtkit.documents import docx as word
from umtkit.documents.document import Document
from umtkit.errors import InputError

CUE = "1\n00:00:01,000 --> 00:00:02,000 X1:1 X2:5\n"
VTT = "WEBVTT a note\n\nNOTE kept\n\nSTYLE\n::cue { color: red }\n\nid\n00:01.000 --> 00:02.000 align:end\n"

# The capitals are what is translated.
SHOUTED = {
    "html": [
        '<title>A DOG</title><script>if (a<b) say("hi")</script><!-- a note --><pre>a\n b</pre>',
        '<p class=x>THE <a title="A DOG" href="?a=1&copy=2&region=3">BLACK\n  DOG</a> RUNS.</p>',
        "A&nbsp;DOG &amp; &copy; CAT CALLS <code>f(x)</code>. <img alt='A CAT' src=a.png>",
        '<ul><li translate="no">red <b>dog<li>A MAN</ul><p translate=no>a<div>A GIRL</div>',
        '<div class="notranslate">a name <span translate="yes">A DOG</span></div>',
        '<span class="material-icons">home</span> A DOG <textarea placeholder="A CAT">x</textarea>',
        '<input type=submit value="A DOG"><input type=submit name=a value="sent"><input value=b>',
        "{% if a > b %}A DOG{% endif %} <?php echo '</p>' ?> A {{ a < b }} CAT &#123;&#123; X }}",
        "A <![foo]> DOG <!--[if mso]>b<![endif]--> <svg><text>a</text></svg> A CAT",
    ],
    "markdown": [
        "---\ntitle: kept\n---\n# A *DOG* #\n\nA CAT\n===\n\n```sh\n{{ some $code\n```\n\n    code\n",
        '> THE [BLACK DOG](<http://a.org/x y> "title") CALLS `f(x)`\n> AND RUNS  \n> FAR\\\nAWAY',
        "1. SEE [THE LIST][ref] OR <http://a.org>, [A DOG][elsewhere]\n   - [x] A TASK\n\n[ref]: a",
        "| A CAT | B |\n| --- | --- |\n| `x\\|y` Z\\|Z | ![A COW](c.png){ width=50% } |",
        "A DOG[^1].\n\n[^1]: https://a.org/x\n[^b]: A CAT\n\n    A COW\n",
        "{% if a %}A DOG{% endif %} $a\\,b$ \\{\\{ X \\}\\}\n\n&#123;&#123; X \\(a + red\\) $5 OR $6",
        "[toc]\n\n{% highlight python %}\nred = 1\n\nprint(red)\n{% endhighlight %}\n\n$$\na\n$$\nA DOG",
        ':::tip A TITLE\nA MAN\n:::\n\n!!! note "A DOG"\n    A CAT\n\n    A GIRL\n\n=== "A"\n\n    A COW',
        "> [!note]\n> A DOG <kbd>ctrl</kbd> <img alt='A CAT'>\n>\n> <div>\n> A COW\n> </div>",
        "".join(f"{'  ' * depth}- A DOG\n" for depth in range(40))
        + "\nA CAT [A]({{ site.url }}/a)",
    ],
    "srt": [
        CUE
        + '{\\an8}<i>THE BLACK DOG\nRUNS</i> <font color="red">FAR</font>\n\n7\n'
        + CUE[2:]
        + "42",
        CUE + "A MAN RUNS IN 2:10:15.4 AND 2:21:30.8\n\nAND OPENS c:\\new\\home\n\n\n",
    ],
    "vtt": [
        VTT + "<v ann>A DOG &amp; <c.red>A CAT</c>\n<00:01.500>RUNS\n00:03.000 --> 00:04.000\nA"
    ],
    "usfm": [
        "\\id gen a book\n\\ide utf-8\n\\rem a note\n\\h A BOOK\n\\c 1\n\\s1 A TITLE\n\\p\n\\v 1a A DOG",
        "\\v 1 A \\nd DOG\\nd*\\f + \\fr 1:1a \\ft OR A \\+it CAT\\+it*.\\f* RUNS~FAR\n\\q1 AWAY",
        '\\v 1 \\w A|lemma="a"\\w* DOG\\x - \\xo 1:1 \\xt mat 2:1\\x* \\qt-s |who="a"\\*RUNS\\qt-e\\*',
        '\\v 1 \\vp 1b\\vp* A \\fig A DOG|src="a.png"\\fig* \\tr \\tc1 A CAT \\tcr2 A COW',
    ],
}


@pytest.mark.parametrize(
    ("kind", "expected"), [(kind, own) for kind in SHOUTED for own in SHOUTED[kind]]
)
@pytest.mark.parametrize("saved", ["{}", "\ufeff{}"])
def test_all_the_text_changes_and_nothing_else(judge, caplog, kind, expected, saved):
    expected = saved.format(expected if saved == "{}" else expected.replace("\n", "\r\n"))
    source = re.sub(
        r"WEBVTT|NOTE|STYLE|X[12]|(\w)", lambda m: (m[1] or "").lower() or m[0], expected
    )
    assert translate_document(source, kind, judge.shout, "fr") == expected
    assert not caplog.text


def seen(kind, source):
    lines = []
    translate_document(source, kind, lambda own: lines.extend(own) or own, "fr")
    return lines


@pytest.mark.parametrize(
    ("kind", "source", "lines"),
    [
        (
            "html",
            "a red<br>shirt<td>a\n  dog<td><a>b</a><a>c</a>",
            ["a red", "shirt", "a dog", "b", "c"],
        ),
        ("html", "<b>D</b>ogs ride a skate<wbr>board", ["Dogs ride a skateboard"]),
        (
            "html",
            "in H<sub>2</sub>O, <a>dog</a>s sw<i>i</i>m",
            ["in <1/>, <2>dogs</2> <3>swim</3>"],
        ),
        ("markdown", "a dog[^1] and\na cat[^2]", ["a dog<1/> and a cat"]),
        (
            "srt",
            CUE + ">> a man\n>> a\nwoman\nJOHN: hi\nMary: Oh\n♪ a ♪\n- b",
            ["a man", "a woman", "hi", "Oh", "a", "b"],
        ),
        ("usfm", "\\v 1 a\\f + \\ft b\\f* c \\v 2 d", ["b", "a<1/> c", "d"]),
        ("po", 'msgid "Whi&te %d dogs\\tmy_name"\nmsgstr ""', ["White 2 dogs", "my_name"]),
        (
            "po",
            'msgid "{n, plural, one {a {x}} other {b}} and {y} c"\nmsgstr ""',
            ["a <1/>", "b", "and <1/> c"],
        ),
        ("text", " a\tb \r\n\r\nc", ["a", "b", "c"]),
    ],
)
def test_what_a_model_sees(kind, source, lines):
    assert seen(kind, source) == lines


def saying(text):
    return lambda lines: [text] * len(lines)


@pytest.mark.parametrize(
    ("kind", "source", "translation", "expected"),
    [
        ("html", "<p>a <b>big dog</b></p>", "<1> x y </1> z", "<p><b>x y</b> z</p>"),
        ("html", "<b>D</b>ogs run", "« Les chiens", "« <b>L</b>es chiens"),
        ("html", "it is 5&nbsp;km off", "à 5 km d'ici on est", "à 5&nbsp;km d'ici on est"),
        ("html", "a <!-- b -->c", "x y", "x y<!-- b -->"),
        ("html", "<img alt=dog>", 'un "chien"', '<img alt="un &quot;chien&quot;">'),
        ("html", "<option>red", "rouge", '<option value="red">rouge'),
        (
            "html",
            "<html lang=en><meta charset=latin1>a",
            "é",
            "<html lang=fr><meta charset=utf-8>é",
        ),
        ("markdown", "[a dog]\n\n[a dog]: x", "b", "[b][a dog]\n\n[a dog]: x"),
        ("markdown", "# a dog\n[x](#a-dog)", "b", '# <a id="a-dog"></a>b\n[b](#a-dog)'),
        ("markdown", "> aa bb\n> cc dd", "aaa bbb - d e", "> aaa bbb\n> \\- d e"),
        ("markdown", "<p>a_b</p>", "[x](y_z)", "<p>&#91;x&#93;(y_z)</p>"),
        ("markdown", "a * b_c", "x * y_z", "x * y_z"),
        ("markdown", "a * b", "*x* {{ y }}", "\\*x\\* \\{\\{ y \\}\\}"),
        ("srt", CUE + "aa bb cc\ndd ee ff", "w x y z", CUE + "w x\ny z"),
        ("usfm", "\\v 1 a", "\\v 2 a|b~c", "\\v 1 ＼v 2 a｜b∼c"),
    ],
)
def test_a_translation_is_fitted_in(kind, source, translation, expected):
    assert translate_document(source, kind, saying(translation), "fr") == expected


def test_a_lost_mark_stays_in_its_place(judge):
    def forgetful(lines):
        return [re.sub("<.*?>", "", line).upper() for line in lines]

    assert translate_document("a <b>b</b> c", "html", forgetful, "x") == "A <b>B</b> C"
    crowded = "a <b>b</b> " * 1200
    assert translate_document(crowded, "html", judge.shout, "x") == "A <b>B</b> " * 1200


@pytest.mark.parametrize(
    ("kind", "source", "warning"),
    [
        ("html", "a\n<!-- b <p>c", "line 2: a tag or a comment has no end"),
        ("html", "a\n<code>b<p>c", "line 2: <code> has no end tag"),
        ("html", "<html translate=no>a</html>", "no text left to translate"),
        ("html", "b<br>\n" + "a &lt;1&gt; " * 1200, "is left as it was"),
        ("vtt", VTT + "a\n\nlost words", "line 12: is no cue"),
        ("usfm", "\\v 1 a\n\\zz b", r"line 2: \\zz is no marker"),
        ("po", 'msgid "a"\nmsgid_plural "b"\nmsgstr[0] ""', "plural forms of xx are not known"),
    ],
    ids=lambda value: value[:20],
)
def test_nothing_is_left_in_silence(judge, caplog, kind, source, warning):
    translate_document(source, kind, judge.shout, "xx")
    assert re.search(warning, caplog.text)


@pytest.mark.parametrize(
    ("kind", "source", "cause"),
    [
        ("srt", "Just text.", "--format text"),
        ("vtt", "Just text.", "--format text"),
        ("usfm", "Just text.", "--format text"),
        ("po", 'msgid "a"\nmsgstr ""\n\nwrong', "line 4: is not a PO file"),
        ("xliff", "<xliff>\n<a></xliff>", "line 2: is not well-formed"),
        ("xliff", '<!DOCTYPE x [<!ENTITY a "b">]><xliff/>', "declares entities"),
        ("xliff", "<xliff>" + "<g>" * 300, "over 200 deep"),
        ("xliff", '<xliff version="2.0" trgLang="de"/>', "asks for de, not fr"),
        ("markdown", ">" * 200 + " a", "quotations over 100"),
        ("docx", "Just text.", "is not a DOCX file"),
        ("tmx", "<tmx/>", "umt run --pairs"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals(judge, kind, source, cause):
    with pytest.raises(InputError, match=cause):
        translate_document(source, kind, judge.shout, "fr")


def test_other_parsers_read_the_translations(judge):
    cues = SSAFile.from_string(translate_document(VTT + "a dog\n", "vtt", judge.shout, "x"))
    assert [(cue.start, cue.text) for cue in cues] == [(1000, "A DOG")]
    book = translate_document(
        "\\id GEN\n\\c 1\n\\p\n\\v 1 a \\nd dog\\nd*\n", "usfm", judge.shout, "x"
    )
    assert USX.fromUsfm(book).getroot().find(".//char").text == "DOG"


HEADER = 'msgid ""\nmsgstr ""\n"Content-Type: text/plain; charset=UTF-8\\n"\n"Language: fr\\n"\n\n'
KEPT = r"""msgid "a \033[1mred\033[0m dog"
msgstr ""
  "un chien"

#, fuzzy
#~| msgid "old cat"
#~ msgid "old dog"
#~ msgstr "vieux"

"""


def test_a_catalogue_gets_fuzzy_translations_where_it_has_none(judge):
    entry = '#: a.c:1\n{}#| msgid "b"\nmsgctxt "menu"\nmsgid "open "\n"\\"%s\\"\\n"\nmsgstr "{}"\n'
    made = translate_document(HEADER + KEPT + entry.format("", ""), "po", judge.shout, "fr")
    assert made == HEADER + KEPT + entry.format("#, fuzzy\n", r"OPEN \"%s\"\n")


def message(text, translate, flags="a"):
    source = f'#, {flags}\nmsgid "{text}"\nmsgstr ""\n'
    return polib.pofile(translate_document(source, "po", translate, "fr"))[0].msgstr


@pytest.mark.parametrize(
    "expected",
    [
        "PHOTOS (*.jpg;*.png) AT %H:%M",
        "ON dd/mm/yyyy USE --color=red OR -v FOR :count DOGS",
        "A [RED DOG](https://example.org/dog) AND `a cat` <b class=x>%(name)s</b> $home 5%%",
        "{count, plural, one {# BLACK DOG} other {# BLACK DOGS}}",
        "WHI&TE DOG",
    ],
)
def test_code_in_a_message_stays(judge, expected):
    assert message(expected.lower().replace("%h:%m", "%H:%M"), judge.shout) == expected


@pytest.mark.parametrize(
    ("text", "flags", "translation", "expected"),
    [
        ("%d percent of dogs", "c-format", "2 % de chiens", "%d %% de chiens"),
        ("dogs", "python-format", "%s", "%%s"),
        ("dogs", "a", "100 % %s <b> $a", "100 % % s < b> $ a"),
        ("a {0}", "java-format", "l'<1/> {1}", "l’{0} (1)"),
        ("Bl_ack dog", "a", "Chien noir de Paris", "Chien noir de P_aris"),
        ("&Black", "a", "Noir", "&Noir"),
    ],
)
def test_a_translation_is_no_directive(text, flags, translation, expected):
    assert message(text, saying(translation), flags) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [("a %(x)s b %(y)s c", "c %(y)s b %(x)s a"), ("a b %s c %f d", "b a %s c %f d")],
)
def test_only_named_placeholders_may_pass_each_other(judge, text, expected):
    assert message(text, judge.backwards) == expected


POLISH = "nplurals=3; plural=(n==1 ? 0 : n%10>=2 && n%10<=4 ? 1 : 2);"


@pytest.mark.parametrize(
    ("stated", "forms", "language", "expected"),
    [
        ("", "nplurals=INTEGER; plural=EXPRESSION;", "fr", ["ONE DOG", "%d DOGS"]),
        ("", "nplurals=2; plural=(n != 1);", "ja", ["%d DOGS"]),
        ("en", "nplurals=2; plural=(n != 1);", "ru", ["%d DOGS"] * 3),
        ("", POLISH, "xx", ["ONE DOG", "%d DOGS", "%d DOGS"]),
        ("pl", POLISH, "sw", ["ONE DOG", "%d DOGS"]),
        ("", "", "ar", ["%d DOGS", "ONE DOG", *["%d DOGS"] * 4]),
    ],
)
def test_plural_forms_are_the_target_languages(judge, stated, forms, language, expected):
    header = f'msgid ""\nmsgstr "Language: {stated}\\nPlural-Forms: {forms}\\n"\n'
    entry = '#, c-format\nmsgid "one dog"\nmsgid_plural "%d dogs"\nmsgstr[0] ""\nmsgstr[1] ""\n'
    made = translate_document(f"{header}\n{entry}", "po", judge.shout, language)
    catalogue = polib.pofile(made)
    assert list(catalogue[0].msgstr_plural.values()) == expected
    assert catalogue.metadata["Plural-Forms"].startswith(f"nplurals={len(expected)};")
    if shutil.which("msgfmt"):
        subprocess.run(
            ["msgfmt", "-cfo-", "-"], input=made.encode(), check=True, capture_output=True
        )


XLIFF_1 = """<?xml version="1.0"?>
<xliff version="1.2"><file source-language="en"{language}><body>
  <trans-unit id="é">
    <source>a <g id="1">dog</g> &amp; <ph id="2">&lt;br/></ph> %s</source>{first}
    <note>a note</note>
  </trans-unit>
  <trans-unit id="2"><source><![CDATA[<b>a</b> cat]]></source>{second}</trans-unit>
  <trans-unit id="3"><source>done</source><target>fini</target></trans-unit>
  <group translate="no"><trans-unit id="4"><source>kept</source></trans-unit></group>
</body></file></xliff>"""
XLIFF_2 = """<xliff version="2.0" srcLang="en"{language}><file><unit id="1">
<segment{state}><source>a <pc id="1">dog</pc> <mrk translate="no">rex</mrk></source>{target}</segment>
<ignorable><source> </source></ignorable></unit></file></xliff>"""


@pytest.mark.parametrize(
    "waiting", ["<target/>", '<target state="new"><![CDATA[<b>a</b> cat]]></target>']
)
def test_xliff_1(judge, waiting):
    target = '<target state="needs-review-translation">{}</target>'.format
    first = "\n    " + target('A <g id="1">DOG</g> &amp; <ph id="2">&lt;br/></ph> %s')
    second = target("&lt;b&gt;A&lt;/b&gt; CAT")
    source = XLIFF_1.format(language="", first="", second=waiting)
    expected = XLIFF_1.format(language=' target-language="fr"', first=first, second=second)
    assert translate_document(source, "xliff", judge.shout, "fr") == expected


def test_xliff_2_in_utf_16(judge):
    declared = '<?xml version="1.0" encoding="{}"?>'.format
    source = declared("UTF-16") + XLIFF_2.format(language="", state="", target="")
    target = '<target>A <pc id="1">DOG</pc> <mrk translate="no">rex</mrk></target>'
    expected = XLIFF_2.format(language=' trgLang="fr"', state=' state="translated"', target=target)
    document = Document(source.encode("utf-16"), "xliff")
    assert document.translated(judge.shout, "fr").decode() == declared("UTF-8") + expected
    assert document.translated(list, "fr") == source.encode("utf-16")


@pytest.mark.parametrize(
    ("runs", "line", "translation", "expected"),
    [
        (
            ["a bl", "ack ", "*dog", " runs"],
            "a black <1>dog</1> runs",
            "un <1>chien</1> noir <&>",
            "un *chien* noir <&>",
        ),
        (
            ["*dogs", " run far"],
            "<1>dogs</1> run far",
            "les <1>chiens</1> courent",
            "*les chiens* courent",
        ),
        (["a\ta"], "a", "b c", "b c\tb c"),
    ],
)
def test_a_word_document_keeps_its_looks(judge, runs, line, translation, expected):
    source = judge.word_file(runs)
    made = Document(source, "docx").translated(
        lambda own: [{line: translation}[s] for s in own], "x"
    )
    (paragraph,) = docx.Document(BytesIO(made)).paragraphs
    assert "".join(f"*{r.text}*" if r.bold else r.text for r in paragraph.runs) == expected
    assert judge.outline("docx", made) == judge.outline("docx", source)


def test_a_word_documents_tables_headers_and_comments_are_translated(judge):
    document, packed = docx.Document(), BytesIO()
    document.add_table(1, 1).cell(0, 0).text = "a cell"
    document.sections[0].header.paragraphs[0].text = "a header"
    document.add_comment(document.add_paragraph("a text").runs, "a comment")
    document.save(packed)
    made = Document(packed.getvalue(), "docx").translated(judge.shout, "x")
    assert sorted(Document(made, "docx").lines()) == ["A CELL", "A COMMENT", "A HEADER", "A TEXT"]


def test_a_package_is_measured_before_it_is_unpacked(monkeypatch):
    packed = BytesIO()
    with ZipFile(packed, "w", ZIP_DEFLATED) as package:
        package.writestr("word/document.xml", " " * 2_000_000)
    monkeypatch.setattr(word, "LARGEST_XML", 1_000_000)
    monkeypatch.setattr(ZipFile, "open", None)
    with pytest.raises(InputError, match="unpacks to over 1 MB"):
        Document(packed.getvalue(), "docx")
