import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from umtkit.data.corpus import Corpus
from umtkit.errors import InputError
from umtkit.statistical.arpa import read_arpa, write_arpa
from umtkit.statistical.classes import learn_classes
from umtkit.statistical.kneser_ney import discounts, estimate
from umtkit.statistical.ngrams import BOS, SPECIALS, advance

SENTENCES = st.lists(
    st.sampled_from(["a", "b", "c", "<s>", "<unk>", "\\<s>", "<UNK>", "\\<UNK>"]),
    min_size=1,
    max_size=7,
)
TEXTS = st.lists(SENTENCES, min_size=1, max_size=25)
ARPA = """
\\data\\
ngram 1=4
ngram 2=2

\\1-grams:
-99\t<s>\t-0.5
-1\t</s>
-0.3\ta\t-0.25
-0.7\tb

\\2-grams:
-0.1\t<s> a
-0.2\ta b

\\end\\
"""


def model_of(sentences, order, *limit):
    corpus = Corpus.of(sentences)
    return estimate(corpus.packed, corpus.vocabulary.words, order, *limit)


def test_a_small_model_worked_by_hand():
    # Continuation counts: a 1, b 1, </s> 2. The fallback discounts free half of the mass,
    # which is spread over a, b, </s> and <unk>.
    model = model_of([["a", "b"], ["a"]], order=2)
    p_a = p_b = 0.5 / 4 + 0.5 / 4
    p_end = 1 / 4 + 0.5 / 4
    expected = (1 / 2 + 0.5 * p_a) * (0.5 / 2 + 0.5 * p_b) * (0.5 + 0.5 * p_end)
    assert np.exp(model.score([["a", "b"]])[0]) == pytest.approx(expected)


def test_discounts_follow_chen_and_goodman():
    counts = np.repeat([1, 2, 3, 4, 9], [100, 50, 20, 10, 3])
    np.testing.assert_allclose(discounts(counts), [0, 0.5, 1.4, 2.0])


def test_pruning_keeps_the_frequent_ngrams():
    text = [list("abc")] * 5 + [list("cba")]
    whole, pruned = model_of(text, 3), model_of(text, 3, 7)
    words = 1 + SPECIALS + 3
    assert (len(whole.parents) - words, len(pruned.parents) - words) == (14, 7)
    frequent, rare = pruned.score(text[-2:]) - whole.score(text[-2:])
    assert abs(frequent) < 0.5 < -rare


@given(TEXTS, st.integers(1, 5), SENTENCES, st.sampled_from([1, 4, 12, 1000]))
def test_probabilities_sum_to_one_after_any_context(text, order, context, limit):
    model = model_of(text, order, limit)
    assert len(model.parents) <= 1 + SPECIALS + len(model.words) + limit
    state = model.lookup.start
    for word in model.encode(context):
        everything = set(range(SPECIALS + len(model.words))) - {BOS}
        total = sum(np.exp(advance(model.lookup, state, other)[0]) for other in everything)
        assert total == pytest.approx(1, abs=1e-5)
        state = advance(model.lookup, state, word)[1]


@given(text=TEXTS, order=st.integers(1, 4), others=TEXTS)
def test_arpa_keeps_the_scores_even_of_a_literal_marker(tmp_path_factory, text, order, others):
    path = tmp_path_factory.getbasetemp() / "model.arpa"
    model = model_of(text, order)
    write_arpa(path, model)
    np.testing.assert_allclose(read_arpa(path).score(others), model.score(others), rtol=1e-5)


@pytest.mark.parametrize(
    "content", [ARPA, "\ufeff" + ARPA.replace("\n", "\r\n").replace("\t", " ")]
)
def test_backing_off_in_a_model_from_elsewhere(write, content):
    scores = read_arpa(write("m", content)).score([["a", "b"], ["b", "a"], ["new"]]) / np.log(10)
    np.testing.assert_allclose(scores, [-1.3, -0.5 - 0.7 - 0.3 - 0.25 - 1, -101.5], rtol=1e-6)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ARPA.replace("\\end\\", ""), "stops before"),
        (ARPA.replace("-0.2\ta b", "-0.2\ta"), "line 14: expected a score"),
        (ARPA.replace("a b", "a z"), "line 14: a part of this n-gram has no entry"),
        ("some text", "not an ARPA file"),
    ],
)
def test_bad_arpa(write, content, message):
    with pytest.raises(InputError, match=message):
        read_arpa(write("m", content))


def test_classes_find_the_parts_of_speech():
    rng = np.random.default_rng(0)
    corpus = Corpus.of([f"{kind}{rng.integers(6)}" for kind in "dnvdn"] for _ in range(300))
    kinds = [word[0] for word in corpus.vocabulary.words]
    classes = learn_classes(corpus, 3).tolist()
    assert len(set(zip(kinds, classes, strict=True))) == len(set(classes)) == 3


def test_no_word_is_written_as_another_tool_spells_the_unknown_one(tmp_path):
    write_arpa(tmp_path / "m", model_of([["<UNK>", "<Unk>", "<unk>"]], 1))
    rows = [line.split("\t") for line in (tmp_path / "m").read_text().splitlines()]
    written = {row[1] for row in rows if len(row) > 1}
    assert written == {"<unk>", "<s>", "</s>", "\\<UNK>", "\\<Unk>", "\\<unk>"}


def test_a_bare_capital_unk_is_the_unknown_word_unless_the_model_has_that_already(write):
    alone = read_arpa(write("m", ARPA.replace("-1\t</s>", "-2\t<UNK>\n-1\t</s>")))
    both = read_arpa(write("m", ARPA.replace("-1\t</s>", "-3\t<unk>\n-2\t<UNK>\n-1\t</s>")))
    assert (alone.words, both.words) == (["a", "b"], ["<UNK>", "a", "b"])
    scores = [*alone.score([["new"]]), *both.score([["new"], ["<UNK>"]])]
    np.testing.assert_allclose(scores / np.log(10), [-3.5, -4.5, -3.5], rtol=1e-6)
