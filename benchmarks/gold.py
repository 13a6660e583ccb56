"""Gold dictionaries, counted as MUSE and VecMap count them."""

from pathlib import Path

from umtkit.embeddings.vectors import Vectors
from umtkit.lexicon.files import Lexicon, read_lexicon


def answerable(dictionary: Path, tgt: Vectors) -> Lexicon:
    """The words that have a translation in the target vocabulary."""
    return {
        word: translations
        for word, translations in read_lexicon(dictionary).items()
        if any(translation in tgt.index for translation, _ in translations)
    }
