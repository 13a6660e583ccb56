from hypothesis import example, given, settings
from hypothesis import strategies as st

from umtkit.text.preprocessing import Preprocessing, tokenized_by_chunks
from umtkit.text.tokenizer import Tokenizer

PARTS = [
    *"dog Dog Mr No été Éa Πού είναι Նա ไทย हिन्दी 3 1,5 l'eau don't U.S a.org @x ª ℹ".split(),
    *".,;:?!()/-%\"'$…¿।·\u200b",
    *[" "] * 25,
]


@settings(max_examples=1500)
@given(
    st.lists(st.sampled_from(PARTS), max_size=14).map("".join), st.sampled_from(["en", "fr", "xx"])
)
@example("Mr. Dog ( no ) runs. He said , no. No. 3 (a). So", "en")
def test_chunks_give_what_the_whole_line_gives(line, language):
    tokenizer = Tokenizer(language)
    sentences = Preprocessing(tokenizer).sentences(line)
    by_sentence = "\n".join(" ".join(tokenizer.noted(tokens)) for tokens in sentences)
    assert tokenized_by_chunks(line, language, False) in (None, " ".join(tokenizer.tokenize(line)))
    assert tokenized_by_chunks(line, language, True) in (None, by_sentence)


def test_an_ordinary_line_needs_no_more_than_its_chunks():
    line = "Mr. Li (a chef) runs , too. He doesn't."
    assert (
        tokenized_by_chunks(line, "en", True) == "Mr. Li ( a chef ) runs ￭_ , too .\nHe doesn 't ."
    )
