import numpy as np
import pytest
from scipy import sparse

from umtkit.data.corpus import Corpus
from umtkit.phrase.settings import DEFAULTS
from umtkit.phrase.system import PhraseTranslator
from umtkit.phrase.weights import Weights, for_relatives
from umtkit.phrase.word_order import OrderSettings, find_swaps, freed, word_order
from umtkit.phrase.word_table import word_table
from umtkit.statistical.kneser_ney import estimate
from umtkit.statistical.target_models import TargetModels

SETTINGS = OrderSettings()
WORDS = ["subject", "verb", "object"]
SVO = Corpus.of([WORDS] * 500)
SOV = Corpus.of([["subject", "object", "verb"]] * 500)
SUBJECT, VERB, OBJECT = map(SVO.vocabulary.index.get, WORDS)


def lexicon(src, tgt):
    columns = [tgt.vocabulary.index[word] for word in src.vocabulary.words]
    return sparse.csr_array((np.ones(3), (np.arange(3), columns)))


def swaps_into(tgt):
    return find_swaps(SVO, tgt, np.arange(3), lexicon(tgt, SVO), SETTINGS)


def test_only_the_classes_whose_order_differs_swap():
    shares, mean = swaps_into(SOV)
    assert (shares[:, VERB, OBJECT] > 0.95).all()
    assert (shares[:, SUBJECT] < 0.02).all()
    assert mean == pytest.approx(1 / 3, abs=0.01)
    assert swaps_into(SVO).mean == 0


@pytest.mark.parametrize(("tgt", "expected"), [(SVO, WORDS), (SOV, ["subject", "object", "verb"])])
def test_the_decoder_follows_the_swaps_with_no_help_from_a_language_model(tgt, expected):
    table = word_table(lexicon(SVO, tgt), DEFAULTS.first_table, DEFAULTS.omissions)
    models = TargetModels.without_classes(
        tgt.vocabulary, estimate(tgt.packed, tgt.vocabulary.words, 1)
    )
    weights = Weights(language_model=0, class_model=0, word_bonus=0, distortion=0.05)
    order = word_order(np.arange(3), swaps_into(tgt).shares, SETTINGS)
    translator = PhraseTranslator(table, SVO.vocabulary, models, weights, 5, order=order)
    assert translator.translate([WORDS]) == [expected]


def test_the_more_orders_differ_the_freer_the_decoder():
    alike, usual, distant = (
        freed(Weights(), share, SETTINGS) for share in (0, SETTINGS.usual, 0.3)
    )
    assert usual == Weights()
    assert alike.distortion > usual.distortion > distant.distortion
    assert (alike.distortion_limit, distant.distortion_limit) == (5, 14)


def test_only_close_relatives_trust_their_language_models_less():
    assert for_relatives(Weights(), 0.4) == Weights()
    assert for_relatives(Weights(), 0.75).language_model == Weights().language_model / 2
