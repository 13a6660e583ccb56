import json
import random
import textwrap

import pytest

from umtkit.data.sifting import sift
from umtkit.data.tidying import tidy
from umtkit.errors import InputError

_rng = random.Random(0)
WORDS = ["".join(_rng.choices("abcdefgh", k=_rng.randint(2, 9))) for _ in range(300)] + ["t-shirt"]
SENTENCES = [
    " ".join(_rng.choices(WORDS, k=_rng.randint(5, 20))).capitalize() + "." for _ in range(600)
]
PARAGRAPHS = [" ".join(SENTENCES[n : n + 5]) for n in range(0, 600, 5)]
NOTICE = "Click here to read more of our stories."


def sentences_of(lines):
    return [f"{part.strip()}." for line in lines for part in line.split(".") if part]


@pytest.mark.parametrize(
    "text",
    [
        "\n\n".join(textwrap.fill(paragraph, 72) for paragraph in PARAGRAPHS),
        "\r\n".join(textwrap.fill(paragraph, 40, initial_indent="   ") for paragraph in PARAGRAPHS),
        "\n".join(textwrap.fill(sentence, 80) for sentence in SENTENCES),
        "\n".join(textwrap.fill(paragraph, _rng.randint(60, 85)) for paragraph in PARAGRAPHS),
    ],
    ids=["blank lines", "indents", "each sentence", "ragged"],
)
def test_hard_wrapped_text_gives_its_sentences(write, text):
    assert sentences_of(tidy(write("text", text))) == SENTENCES


def test_a_word_that_the_margin_broke_is_mended(write):
    word = WORDS[0] + WORDS[1]
    text = "\n\n".join(textwrap.fill(paragraph, 72) for paragraph in [*PARAGRAPHS, word])
    lines = tidy(write("text", f"{text}\n\nThe {WORDS[0]}-\n{WORDS[1]} t-\nshirt."))
    assert list(lines)[-1] == f"The {word} t-shirt."


def test_unspaced_lines_are_joined_with_no_space(write):
    letters = [chr(0x5000 + n) for n in range(50)]
    text = "".join("".join(_rng.choices(letters, k=_rng.randint(9, 40))) + "。" for _ in range(99))
    assert "".join(lines := list(tidy(write("text", textwrap.fill(text, 36))))) == text
    assert all(line.endswith("。") for line in lines)


@pytest.mark.parametrize(
    "lines", [SENTENCES, PARAGRAPHS, [sentence[:-1].lower() for sentence in SENTENCES]]
)
def test_clean_text_stays_as_it_is(write, lines):
    assert list(tidy(write("text", "\n".join(lines)))) == lines


@pytest.mark.parametrize("joint", ["\n", " "])
def test_boilerplate_is_kept_once_on_its_own_line_or_within_one(write, joint):
    text = "\n".join(f"{paragraph}{joint}{NOTICE}" for paragraph in PARAGRAPHS)
    assert sentences_of(tidy(write("text", text))) == [*SENTENCES[:5], NOTICE, *SENTENCES[5:]]


def test_running_heads_within_wrapped_paragraphs_go(write):
    lines = "\n".join(textwrap.fill(paragraph, 72) for paragraph in PARAGRAPHS).split("\n")
    pages = ("\n".join([f"Page {n}", *lines[n : n + 20]]) for n in range(0, len(lines), 20))
    assert " ".join(tidy(write("text", "\n".join(pages)))) == " ".join(["Page 0", *SENTENCES])


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ('{"id": 1, "text": "A"}\n', "JSON"),
        ('[\n{"a": 1}]', "JSON"),
        ("[Script Info]", "ASS subtitles"),
    ],
)
def test_markup_is_refused(write, text, kind):
    with pytest.raises(InputError, match=f"is {kind}, not plain text"):
        list(tidy(write("text", text)))


def test_json_lines_give_their_field_and_plain_files_beside_them_stay_plain(write):
    records = [{"a": {"b": "One.\nTwo \ud83d"}}, {"a": {"b": None}}, {"a.b": "Three."}]
    paths = [write("j", "\n\n".join(map(json.dumps, records))), write("e", ""), write("p", "Four.")]
    assert list(tidy(paths, field="a.b")) == ["One.", "Two", "Three.", "Four."]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"text": "a"}\n{"text": 3}', "line 2: its field 'text' is not text"),
        ('{"text": "a"}\n{"text": ', "line 2: is not a JSON line"),
        ('[\n{"text": "a"}\n]', "line 1: is not a JSON line"),
        ('// exported\n{"text": "a"}', "line 1: is not a JSON line"),
        ('{"text": ""}', "has no text"),
    ],
)
def test_other_json_is_refused_with_its_line(write, content, message):
    with pytest.raises(InputError, match=message):
        list(tidy(write("j", content), field="text"))


def test_only_lines_that_are_plainly_in_the_other_language_are_sifted_out(world, write):
    xa, xb = (path.read_text().splitlines() for path in world.paths)
    quoting = [f"{own} {other}" for own, other in zip(xa[:20], xb, strict=False)]
    mixed, other = (
        write("mixed", "\n".join(xa + quoting + xb[:700])),
        write("o", "\n".join(xb[700:])),
    )
    assert list(sift(mixed, other)) == xa + quoting
    assert list(sift(other, mixed)) == xb[700:]
    assert list(sift(other, other)) == xb[700:]


@pytest.mark.parametrize(
    ("pattern", "kept"),
    [
        ("The train leaves from platform {} today.", 100),
        ("{} people came to see the game.", 100),
        ("the price of this bag is {} shillings at the market", 100),
        ("The Journal of Invented Things, page {}", 1),
        ("{} THE HISTORY OF THE WORLD.", 1),
        ("Page {} of 100", 1),
    ],
)
def test_lines_that_differ_in_a_number_stay_unless_they_are_a_running_title(write, pattern, kept):
    lines = [own for n in range(100) for own in (pattern.format(n), SENTENCES[n])]
    assert len(list(tidy(write("text", "\n".join(lines)), unwrap=False))) == 100 + kept


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a", "<!DOCTYPE html><script>x</script><p>A <b>dog</b>\nruns.<p>A cat."),
        ("a.md", "# A *dog* runs.\n\n```\nx\n```\n- A [cat](x)."),
        ("a.txt", "1\n00:00:01,000 --> 00:00:02,000\n- <i>A dog\nruns.</i>\n- A cat.\n"),
        ("a.SFM", "\\id GEN\n\\c 1\n\\v 1 A dog\\x - \\xt Mat 1\\x*\n\\q1 runs.\n\\v 2 A cat."),
        ("a.po", 'msgid "A dog runs."\nmsgstr "Un"\n\nmsgid "A cat."\nmsgstr ""'),
        ("a.txt", "GEN 1:1\tA dog runs.\n\nGEN 1:2\tA cat."),
        ("a.txt", "# a comment\n40001001\tA dog runs.\n40001002\t\n40001003\tA cat."),
        ("a.txt", "1 Samuel 1:1 A dog runs.\nSong of Solomon 1:2-3 A cat."),
        ("a.txt", "1|1|A dog runs.\n1|2|A cat."),
        ("a.tsv", "17\teng\tA dog runs.\n18\teng\tA cat."),
    ],
)
def test_a_documents_text_comes_without_its_markup_or_ids(write, name, content):
    assert list(tidy(write(name, content), language="en")) == ["A dog runs.", "A cat."]


def test_what_a_system_hides_in_a_folder_is_passed_over(write):
    for name in ("Thumbs.db", "desktop.ini", "~$a.docx"):
        write(name, b"\0\xff")
    assert list(tidy(write("a.txt", "A dog.").parent)) == ["A dog."]


def test_a_sentence_goes_on_across_a_page(write):
    lines = textwrap.wrap(" ".join(SENTENCES), 70)
    pages = (
        f"{chr(10).join(lines[n : n + 40])}\n\n{n // 40 + 1}\n\n" for n in range(0, len(lines), 40)
    )
    assert sentences_of(tidy(write("text", "\f".join(pages)))) == SENTENCES
