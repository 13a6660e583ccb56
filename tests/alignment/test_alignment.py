import numpy as np
import pytest

from umtkit.alignment.folder import read_lexicons, read_shared_space
from umtkit.data.corpus import pack
from umtkit.embeddings.vectors import Vectors
from umtkit.errors import InputError
from umtkit.evaluation.precision import word_precision
from umtkit.lexicon import contexts
from umtkit.lexicon.contexts import cooccurrences
from umtkit.lexicon.csls import unit_length
from umtkit.lexicon.dictionary import dictionary_pairs
from umtkit.lexicon.files import probabilities, read_lexicon


def cloud(rows, dim, seed=0):
    return unit_length(np.random.default_rng(seed).normal(size=(rows, dim)).astype(np.float32))


def named(*words):
    return Vectors(list(words), cloud(len(words), 2))


@pytest.mark.parametrize(
    "content",
    [
        "dog chien\ndog cabot\ncat chat\n",
        "dog\tchien\ndog cabot\n\ncat  chat extra\n",
        "\ufeffdog\tchien \r\ndog\tcabot\r\ncat\tchat\r\n",
        'Source;Target\n"Dog";Chien\nDog;cabot\n;\nCAT;CHAT\n',
        'en\tfr\tscore\n"dog"\t"chien"\ndog\t\tcabot\ncat\tchat\t7\n',
        "dog, chien\ndog,cabot\ncat,chat\n",
        "sep=;\nMy words;;\n;;\nSource word;Target word;\ndog;chien;\ndog;cabot;\ncat;chat;\n",
        ",en,fr\n0,dog,chien\n1,dog,cabot\n2,cat,chat\n",
        ";dog;chien;\n;dog;cabot;\n;dog;;chat\n;cat;chat;\n",
        '"dog","chien","a pet,\n\noften"\n"dog","cabot",""\n"cat","chat",""\n',
        "target,source\rchien,dog\rcabot,dog\rchat,cat\r",
        "dog chien 0,5\ndog cabot 0,5\ncat chat 0,25\n",
    ],
)
def test_dictionaries_as_users_save_them(write, content):
    pairs = dictionary_pairs(
        write("d", content), named("dog", "cat").index, named("chat", "chien", "cabot").index
    )
    assert pairs.tolist() == [[0, 1], [0, 2], [1, 0]]


def test_a_scored_lexicon_seeds_with_its_best_guesses_only(write):
    lexicon = write("d", "a\ty\t0.1\na\tx\t0.9\nb\tx\t0.5\nc\ty\t0.2\n")
    assert dictionary_pairs(
        lexicon, named("a", "b", "c").index, named("x", "y").index
    ).tolist() == [
        [0, 0],
        [2, 1],
    ]


def test_quotation_marks_are_words(write):
    assert read_lexicon(write("d", '"\t"\t0.5\n"\t,\t0.2\n')) == {'"': [('"', 0.5), (",", 0.2)]}


@pytest.mark.parametrize(
    "header", ["Englisch,Französisch\n", "english,french\n", "en,fr\n", "WORD,TRANSLATION\n", ""]
)
def test_a_header_is_no_entry_and_a_first_pair_is_no_header(write, header):
    lexicon = read_lexicon(write("d", f"{header}it,il\ndog,chien\ncat,chat\n"))
    assert list(lexicon) == ["it", "dog", "cat"]


def test_bad_dictionaries(write):
    with pytest.raises(InputError, match="second column has only numbers"):
        read_lexicon(write("d", "a\t\t0.5\nb\t\t0.25\n"))
    with pytest.raises(InputError, match="line 2: has no score"):
        read_lexicon(write("d", "a x 0.5\na y NaN\nb z 1\n"))
    with pytest.raises(InputError, match="line 2: expected a word and its translation"):
        read_lexicon(write("d", "a b\nc\n"))
    with pytest.raises(InputError, match="no pair has two known words"):
        dictionary_pairs(write("d", "x y\n"), named("a").index, named("x").index)


def test_similarities_become_probabilities_and_probabilities_stay():
    given = {"a": [("x", 0.7), ("y", 0.2)]}
    assert probabilities(given) == given
    (_, first), (_, second) = probabilities({"a": [("x", 0.0), ("y", -0.025)]})["a"]
    assert (first + second, first / second) == pytest.approx((1, np.e))


@pytest.mark.parametrize("part", [1, 100])
def test_cooccurrences_stay_within_window_and_sentence(part, monkeypatch):
    monkeypatch.setattr(contexts, "TOKENS_IN_PART", part)
    counts = cooccurrences(pack([[0, 1, 2, 0], [2, 2]]), window=(2, 2), shape=(3, 3))
    assert counts.toarray().tolist() == [[0, 2, 2], [2, 0, 1], [2, 1, 2]]


def test_counts_alone_find_the_lexicon(world, induced):
    forward, backward = read_lexicons(induced)
    assert word_precision(forward, read_lexicon(world.folder / "dictionary.tsv"))["p@1"] > 80
    for lexicon, vectors, corpus in zip(
        (forward, backward), read_shared_space(induced), world.texts.corpora, strict=True
    ):
        assert list(lexicon) == vectors.words == corpus.vocabulary.words
