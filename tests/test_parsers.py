"""Each of the project's own parsers reads a damaged file, or refuses it in one short line."""

import struct

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from umtkit.config import with_preset
from umtkit.embeddings.vectors import read_vectors
from umtkit.errors import UmtError
from umtkit.evaluation.table import collect_scores
from umtkit.lexicon.files import probabilities, read_lexicon
from umtkit.phrase.table import read_moses
from umtkit.statistical.arpa import read_arpa
from umtkit.text.casing import Truecaser
from umtkit.text.segmenters import read_segmenter
from umtkit.text.sgml import read_text
from umtkit.text.vocabulary import Vocabulary
from umtkit.training.phrase_rounds import PhraseSettings

pytestmark = pytest.mark.filterwarnings("error")

ARPA = b"\\data\\\n\\1-grams:\n-1 <s> -0.5\n-1 </s>\n-0.5 a\n\\2-grams:\n-0.2 <s> a\n\\end\\\n"
READERS = {
    "lexicon": (lambda p: probabilities(read_lexicon(p)), b'source;target\n"a";x;0,5\nb;y;1\n'),
    "vectors": (read_vectors, b"2 2\na 0.5 1e-3\nb -1 2\n"),
    "binary": (read_vectors, b"1 2\na " + struct.pack("<2f", 1, 2)),
    "arpa": (lambda p: read_arpa(p).score([["a", "b"]]), ARPA),
    "phrases": (lambda p: read_moses(p, []), b"a b ||| x ||| 0.5 0.5 1 1 ||| 0-0\n"),
    "sgml": (lambda p: list(read_text(p)), b'<srcset>\n<seg id="1">a &#233;</seg>\n'),
    "truecaser": (Truecaser.read, b"the (5/6) The (1)\n"),
    "compounds": (read_segmenter, b"#umtkit compounds 1\npart kama 4\njoin ab a b\n"),
    "unspaced": (read_segmenter, "#umtkit unspaced 1\n狗 -1.5\n".encode()),
    "vocabulary": (Vocabulary.read, b"5\ta\n3\tb\n"),
    "toml": (lambda p: with_preset(PhraseSettings(), str(p)), b"rounds = 3\n[weights]\nphrase=1\n"),
    "json": (lambda p: collect_scores([p]), b'{"bleu": 1, "tokenized_bleu": 2.5, "chrf": 3}'),
}
DAMAGE = [
    b"",
    b"9" * 5000,
    b"[" * 3000,
    *b'nan inf 1e39 \xff \0 ||| " , ; - \\'.split(),
    b"\n",
    b" ",
]


@pytest.mark.parametrize("kind", READERS)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.tuples(st.integers(0, 80), st.integers(0, 3), st.sampled_from(DAMAGE)), max_size=3)
)
def test_a_damaged_file_raises_nothing_else(write, kind, changes):
    read, content = READERS[kind]
    for place, length, more in changes:
        place %= len(content) + 1
        content = content[:place] + more + content[place + length :]
    try:
        read(write("file.toml", content))
    except UmtError as error:
        assert changes
        assert len(str(error)) < 700


@pytest.mark.parametrize(
    ("kind", "content", "message"),
    [
        ("toml", "rounds =" + "[" * 3000, "is not TOML"),
        ("toml", "rounds =" + "9" * 400, "must be"),
        ("toml", "rounds =" + "9" * 5000, "is not TOML"),
        ("json", "[" * 3000, "is not JSON"),
        ("json", "9" * 5000, "is not JSON"),
        ("json", '{"bleu": 1, "chrf": 1, "tokenized_bleu": ' + "9" * 400 + "}", "lacks a score"),
        ("vectors", "a 1 1e39\n", "line 1: holds NaN or infinity"),
        ("vectors", "a" + " 1" * 10_001, "has 10001 dimensions"),
        ("sgml", "<srcset>\n<seg>a\n<seg>b</seg>", "line 2: a <seg> has no </seg>"),
        ("sgml", "<?xml?><src><seg>a</seg></src><ref><seg>b</seg></ref>", "both sides"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals(write, kind, content, message):
    with pytest.raises(UmtError, match=message):
        READERS[kind][0](write("file.toml", content))


def test_an_empty_segment_and_an_endless_entity(write):
    endless = f"&#{'9' * 5000};"
    content = f'<refset><seg id="1"/><seg id="2">{endless}</seg>'
    assert list(read_text(write("renamed.txt", content))) == ["", endless]
