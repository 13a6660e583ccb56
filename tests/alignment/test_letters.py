import random

import numpy as np
import pytest
from scipy import sparse

from umtkit.lexicon.spelling import (
    NO_COGNATES,
    LetterSettings,
    Spellings,
    learn_cognates,
    scripts_differ,
)
from umtkit.phrase.guesses import Guesser, GuessSettings
from umtkit.text.vocabulary import Vocabulary

CYRILLIC = str.maketrans("abdeiklmnorsu", "абдеиклмнорсу")


def invented(count, seed):
    rng = random.Random(seed)
    syllables = [c + v for c in ["b", "d", "k", "l", "m", "n", "r", "s", "sh"] for v in "aeiou"]
    return list(dict.fromkeys("".join(rng.choices(syllables, k=4)) for _ in range(count)))


def in_cyrillic(word):
    return word.replace("sh", "ш").translate(CYRILLIC)


def in_a_relative(word):
    """What a letter becomes depends on the next one."""
    return word.replace("ki", "tsi").replace("ke", "tse")


def learned(words, translations, earlier=NO_COGNATES):
    lexicon = sparse.eye_array(len(words), format="csr")
    vocabularies = [Vocabulary.uncounted(own) for own in (words, translations)]
    spellings = Spellings([words, translations])
    return learn_cognates([lexicon] * 2, vocabularies, spellings, LetterSettings(), earlier)


@pytest.mark.parametrize("respelled", [in_cyrillic, in_a_relative])
def test_new_words_are_respelled_as_the_cognates_among_unrelated_pairs_are(respelled):
    words, others, new = invented(2000, 0), invented(2100, 1), invented(100, 2)
    translations = [respelled(w if n % 2 else others[n]) for n, w in enumerate(words)]
    (there, back), share = learned(words, translations)
    assert 0.45 < share < 0.65
    wanted = list(map(respelled, new))
    for way, sources, targets in ((there, new, wanted), (back, wanted, new)):
        found = [own[0][0] for own in way.spellings(sources)]
        assert np.mean(np.array(found) == targets) >= 0.95
    assert there.spellings(["q"]) == [[]]


def test_a_lexicon_with_no_cognates_teaches_no_spelling():
    words = invented(1000, 0)
    assert learned(words, [str(number) for number in range(len(words))]) == NO_COGNATES


def test_accents_are_not_another_script():
    assert not scripts_differ(["the", "street", "gross"], ["été", "straße", "große"])
    assert scripts_differ(["the", "street"], ["улица", "the"])


def test_an_unseen_form_is_guessed_through_a_known_one():
    src = Vocabulary.uncounted(["talossa", "walisema", "kissa"])
    tgt = Vocabulary.uncounted(["house", "said", "cat"])
    guess = Guesser(src, tgt, sparse.eye_array(3, format="csr"), None, 0, GuessSettings())
    found = guess(["talosta", "alisema", "kirja", "kissa"])
    assert list(map(list, found)) == [["house"], ["said"], [], []]


def test_a_quotation_in_another_script_is_not_respelled():
    class Reversing:
        def spellings(self, words):
            return [[(word[::-1], 0.0)] for word in words]

    words = Vocabulary.uncounted(["dog"])
    guess = Guesser(
        words, words, sparse.eye_array(1, format="csr"), Reversing(), 1, GuessSettings()
    )
    assert list(map(list, guess(["été", "مرحبا"]))) == [["été"[::-1]], []]
