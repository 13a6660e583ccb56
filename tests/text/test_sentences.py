import pytest
from hypothesis import given
from hypothesis import strategies as st

from umtkit.files import plain_tokens
from umtkit.text.preprocessing import Preprocessing
from umtkit.text.sentences import sentence_spans


@pytest.mark.parametrize(
    ("language", "paragraph", "sentences"),
    [
        ("en", "Mr. Smith paid 3.5 pounds. He left.", "Mr. Smith paid 3.5 pounds .|He left ."),
        ("en", '"Go!" he said. "Why?" "Now."', '" Go ! " he said .|" Why ? "|" Now . "'),
        ("en", "(It rained.) Then... What?!", "( It rained . )|Then ...|What ? !"),
        ("fr", "— Oh ! — dit-il. — Non.", "- Oh ! - dit-il .|- Non ."),
        ("hi", "वह आया। वह गया।", "वह आया ।|वह गया ।"),
        ("am", "ሰላም ነው። ደህና ነኝ።", "ሰላም ነው ።|ደህና ነኝ ።"),
        ("el", "Πού είναι; Τρέχει.", "Πού είναι ;|Τρέχει ."),
        ("en", "Where; Then", "Where ; Then"),
        ("ka", "ის მოვიდა. ის წავიდა.", "ის მოვიდა .|ის წავიდა ."),
        ("bo", "ཁོ་ཡོང་། ང་འགྲོ།", "ཁོ་ཡོང་ །|ང་འགྲོ །"),
        ("en", "<p>Go.</p> <p>Now</p>", "<p> Go . </p>|<p> Now </p>"),
        ("en", "... And so", "... And so"),
        ("en", "", ""),
    ],
)
def test_paragraphs_are_cut_at_the_ends_of_sentences(language, paragraph, sentences):
    steps = Preprocessing.from_files(language, False, None, None)
    lines = map(plain_tokens, steps.sentence_lines(paragraph).split("\n"))
    assert "|".join(map(" ".join, lines)) == sentences


@given(st.lists(st.sampled_from([".", "?", '"', ")", "-", "a", "B", ","]), min_size=1))
def test_no_token_is_lost_and_no_sentence_is_empty(tokens):
    sentences = [tokens[span] for span in sentence_spans(tokens)]
    assert all(sentences)
    assert [token for sentence in sentences for token in sentence] == tokens
