import pytest
from hypothesis import given
from hypothesis import strategies as st

from umtkit.decoding.doubts.doubter import Doubted, Word
from umtkit.documents.segments import TAG
from umtkit.serve.editor import marked_changes, with_edits, with_tags, without_tags, words_of

SENTENCES = st.lists(st.sampled_from(["a", "bb", "c,", "d'e", "猫"]), min_size=1).map(" ".join)


@pytest.mark.parametrize(
    ("other", "merged"),
    [
        ("A dog walks.", "A cat walks."),
        ("There runs a dog.", "There runs a cat."),
        ("The hound runs.", "The cat runs."),
    ],
)
def test_a_corrected_word_is_carried_into_an_alternative(other, merged):
    assert with_edits("The dog runs.", "The cat runs.", other) == merged


@given(SENTENCES, SENTENCES)
def test_no_edit_changes_nothing_and_edits_give_their_own_result(base, other):
    assert with_edits(base, base, other) == other
    assert "".join(with_edits(base, other, base).split()) == "".join(other.split())
    assert "".join(part for part, _ in marked_changes(base, other)) == other


@given(SENTENCES, st.booleans())
def test_any_correction_takes_all_tags_in_their_order(text, in_order):
    marks = {"<1>": "<b>", "</1>": "</b>", "<3/>": ""}
    tagged = with_tags(text, "a <1>bb c</1> <3/>.", marks, in_order)
    assert TAG.findall(tagged) == list(marks)
    assert without_tags(tagged, marks) == text


def test_a_word_with_no_source_is_corrected_together_with_its_neighbour():
    sources = {"table": ["table"], "de": [], "bois": ["wooden"]}
    text = " ".join(sources)
    words = [
        Word(w, text.index(w), text.index(w) + len(w), s, 0.3, False, None)
        for w, s in sources.items()
    ]
    found = words_of("tableau de bois", Doubted(text, words, []))
    assert [(own["source"], own["span"], own["confidence"]) for own in found] == [
        ("table", (0, 7), None),
        ("wooden", (8, 15), 0.3),
        ("wooden", (11, 15), 0.3),
    ]
