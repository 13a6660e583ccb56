import random

import pytest

from umtkit.errors import InputError
from umtkit.text.affixes import stems_of
from umtkit.text.morphs import MorphSplitter
from umtkit.text.segmenter_settings import AffixSettings
from umtkit.text.segmenters import learn_segmenter, read_segmenter

RNG = random.Random(0)
STEMS = sorted({"".join(RNG.choices("bdfgklmnprstvaeiou", k=6)) for _ in range(300)})
AFFIXES = ("ssa", "lle", "ksi", "ina")
# No bare stem is a word, and each stem lacks one form.
FORMS = [
    (stem, affix) for n, stem in enumerate(STEMS) for affix in AFFIXES if affix != AFFIXES[n % 4]
]
INFLECTED = [stem + affix for stem, affix in FORMS] + ["ja"] * 500
ISOLATING = STEMS * 5


@pytest.fixture(scope="module")
def splitter(tmp_path_factory):
    path = tmp_path_factory.mktemp("morphs") / "model"
    learn_segmenter(INFLECTED, "morphs", 1).write(path)
    return read_segmenter(path)


@pytest.mark.parametrize("shape", ["{0}{1}", "{1}{0}"])
def test_stems_are_found_under_endings_and_prefixes(shape):
    found = stems_of([shape.format(*form) for form in FORMS], AffixSettings(), letters=20)
    assert sum(a == b for a, (b, _) in zip(found, FORMS, strict=True)) > 0.95 * len(FORMS)


def test_a_form_that_the_text_lacks_is_read_and_written(splitter):
    word = STEMS[0] + "ssa"
    assert word not in INFLECTED
    assert splitter.apply([word, "ja", "7"]) == [STEMS[0], "‿ssa", "ja", "7"]
    assert splitter.undo([STEMS[0], "‿ssa", "ja"]) == [word, "ja"]


def test_every_word_comes_back(splitter):
    words = [*INFLECTED, "‿", "a‿b", "unknown"]
    assert splitter.undo(splitter.apply(words)) == words


def test_no_stray_affix_or_bare_stem_is_written(splitter):
    assert splitter.undo(["‿ssa", "ja", "‿lle", ",", "‿ksi"]) == ["ja", ","]
    assert splitter.undo([STEMS[0]]) == [STEMS[0] + "lle"]


@pytest.mark.parametrize(
    ("text", "other", "is_cut"),
    [
        (INFLECTED, ISOLATING, True),
        (INFLECTED, INFLECTED, False),
        (INFLECTED, None, False),
        (ISOLATING, INFLECTED, False),
    ],
)
def test_auto_cuts_only_the_more_inflected_language(text, other, is_cut):
    assert isinstance(learn_segmenter(text, "auto", 1, other=other), MorphSplitter) == is_cut


def test_a_word_with_no_stem_is_refused_with_its_line(write):
    with pytest.raises(InputError, match=r"2.*expected a stem"):
        read_segmenter(write("model", "#umtkit morphs 1\nword ‿ssa\n"))
