"""What the cognates and names of an induced lexicon teach about spelling, in both directions."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import sparse

from umtkit.alignment.retrieval.csls import mutual_choices
from umtkit.alignment.retrieval.shortlists import WordPairs
from umtkit.alignment.spelling.similarity import Spellings
from umtkit.alignment.spelling.transliteration import (
    LetterSettings,
    Transliterator,
    learn_graphones,
    letter_model,
)
from umtkit.statistical.ngrams import NgramModel
from umtkit.text.scripts import is_spelled_word
from umtkit.text.vocabulary import Vocabulary
from umtkit.threads import parallel_map

_MOST_WORDS = 50_000  # of a language, whose letters are modelled
_MANY_MORE = 1.1
_JUDGED_WORDS = slice(300, 3000)  # they have contexts enough, so spelling did not choose for them


class Cognates(NamedTuple):
    transliterators: Sequence[Transliterator]  # each way, or none
    share: float  # of the lexicon's words that look like their translations


NO_COGNATES = Cognates((), 0.0)


@lru_cache(2)  # each round of training asks again
def _letters_of(vocabulary: Vocabulary, order: int) -> NgramModel:
    words = list(filter(is_spelled_word, vocabulary.words[:_MOST_WORDS]))
    return letter_model(words or vocabulary.words, order)


def with_graphones(
    graphones: Sequence[NgramModel],
    share: float,
    words: Sequence[Vocabulary],
    settings: LetterSettings,
) -> Cognates:
    ways = (
        Transliterator(own, _letters_of(words[1 - src], settings.target_order), settings)
        for src, own in enumerate(graphones)
    )
    return Cognates(list(ways), share)


def learn_cognates(
    lexicons: Sequence[sparse.csr_array],
    words: Sequence[Vocabulary],
    spellings: Spellings,
    settings: LetterSettings,
    earlier: Cognates = NO_COGNATES,
) -> Cognates:
    """From the words that choose each other, and look alike.

    The `earlier` ones stay unless many more are found, as they remember all that they have spelled.
    """
    forward, backward = (np.asarray(way.argmax(axis=1)) for way in lexicons)
    mutual = mutual_choices(forward, backward).astype(np.int32)
    mutual = mutual[np.diff(lexicons[0].indptr)[mutual[:, 0]] > 0]
    alike = spellings.similarities(WordPairs(*mutual.T.copy())) >= settings.likeness
    pairs = [(words[0].words[src], words[1].words[tgt]) for src, tgt in mutual[alike].tolist()]
    pairs = [pair for pair in pairs if all(map(is_spelled_word, pair))]
    judged = np.arange(len(forward))[_JUDGED_WORDS]
    share = np.isin(judged, mutual[alike, 0]).sum() / max(1, len(judged))
    if earlier.transliterators and share < _MANY_MORE * earlier.share:
        return earlier
    if not share or sum(src != tgt for src, tgt in pairs) < settings.fewest_pairs:
        return NO_COGNATES
    graphones = parallel_map(
        lambda step: learn_graphones([(p[::step][0], p[::step][1]) for p in pairs], settings.order),
        (1, -1),
    )
    return with_graphones(graphones, float(share), words, settings)
