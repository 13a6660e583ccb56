"""Two invented languages, of which the second negates with a word on each side of its verb."""

import random

import numpy as np
import pytest

from umtkit.data.corpus import Corpus
from umtkit.phrase.concord import HINT, MARK, ConcordFinder
from umtkit.phrase.settings import DEFAULTS
from umtkit.phrase.system import PhraseTranslator
from umtkit.phrase.weights import Weights
from umtkit.phrase.word_table import lexicon_matrix, word_table
from umtkit.statistical.kneser_ney import estimate
from umtkit.statistical.target_models import TargetModels

WORDS = [a + b for a in "bcdfg" for b in "aeiou"]


def sentences(negations):
    rng = random.Random(0)
    for _ in range(3000):
        words, (first, second) = rng.sample(WORDS, 12), rng.choice(negations)
        yield [*words[:2], *first.split(), words[2], *second.split(), *words[3:]]


CORPORA = [
    Corpus.of(sentences([("", "")] * 20 + [("do not", "")] * 3 + [("never", "")])),
    Corpus.of(sentences([("", "")] * 20 + [("ne", "pas")] * 3 + [("ne", "jamais")])),
]
SRC, TGT = (corpus.vocabulary for corpus in CORPORA)
SAME = {word: [(word, 1.0)] for word in WORDS}
THERE = SAME | {"do": [("ne", 1.0)], "not": [("pas", 1.0)], "never": [("jamais", 1.0)]}
BACK = SAME | {"ne": [("do", 0.6), ("not", 0.4)], "pas": [("not", 1)], "jamais": [("never", 1)]}
LEXICONS = [
    lexicon_matrix(THERE, SRC, TGT, DEFAULTS.first_table),
    lexicon_matrix(BACK, TGT, SRC, DEFAULTS.first_table),
]
CONCORD = ConcordFinder(CORPORA, DEFAULTS.concord).find(LEXICONS)


def test_the_marks_of_both_languages_are_found_from_counts():
    src, tgt = (
        {words.words[word]: roles[word] for word in np.flatnonzero(roles)}
        for words, roles in zip((SRC, TGT), CONCORD, strict=True)
    )
    assert src == {"not": MARK, "never": MARK}
    assert tgt == {"ne": MARK, "pas": HINT, "jamais": HINT}


def test_a_language_that_marks_nothing_twice_has_no_concord():
    identity = lexicon_matrix(
        {word: [(word, 1.0)] for word in SRC.words}, SRC, SRC, DEFAULTS.first_table
    )
    assert not np.concatenate(
        ConcordFinder([CORPORA[0]] * 2, DEFAULTS.concord).find([identity] * 2)
    ).any()


@pytest.mark.parametrize(
    ("source", "marks", "without"), [("ba be never bi bo", 1, 0), ("ba be do bi bo", 0, 1)]
)
def test_a_translation_has_a_mark_just_if_its_source_has(source, marks, without):
    lexicon = THERE | {"do": [("ne", 0.8), ("bu", 0.2)], "never": [("jamais", 0.8), ("ne", 0.2)]}
    table = word_table(
        lexicon_matrix(lexicon, SRC, TGT, DEFAULTS.first_table),
        DEFAULTS.first_table,
        DEFAULTS.omissions,
    )
    table = table.take(np.flatnonzero((table.targets >= 0).sum(axis=1) == 1))
    language = TargetModels.without_classes(TGT, estimate(CORPORA[1].packed, TGT.words, 1))
    for concord, expected in ((CONCORD, marks), (None, without)):
        weights = Weights(class_model=0, language_model=0)
        translator = PhraseTranslator(table, SRC, language, weights, 5, concord=concord)
        assert translator.translate([source.split()])[0].count("ne") == expected
