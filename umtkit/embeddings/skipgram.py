"""Skip-gram word vectors through gensim, streamed from a file."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from umtkit.config import Settings, setting
from umtkit.errors import InputError, UmtError
from umtkit.files import read_tokens
from umtkit.runtime.progress import progress
from umtkit.runtime.staging import is_stream

if TYPE_CHECKING:
    from umtkit.embeddings.vectors import Vectors

GENSIM_LONGEST_SENTENCE = 10_000  # gensim silently drops the tokens beyond these
TOKENS_TO_TRAIN_ON = 5_000_000


@dataclass(frozen=True)
class SkipGramSettings(Settings):
    """The settings of skip-gram with negative sampling (Mikolov et al. 2013)."""

    dim: int = setting(300, "Dimensions", 2, 10_000)
    window: int = setting(5, "Words to each side", low=1)
    negatives: int = setting(10, "Noise words for each pair", low=1)
    min_count: int = setting(2, "Uses that a word needs", low=1)
    epochs: int = setting(0, "Passes over the text; 0 is 5, and up to 30 for a small one")
    subwords: bool = setting(False, "Add character n-grams, as fastText does")


class _Sentences:
    """The file's sentences, read anew on each pass."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._passes = 0

    def __iter__(self) -> Iterator[list[str]]:
        self._passes += 1
        for tokens in progress(read_tokens(self._path), f"pass {self._passes}, lines"):
            for start in range(0, len(tokens), GENSIM_LONGEST_SENTENCE):
                yield tokens[start : start + GENSIM_LONGEST_SENTENCE]


def train_vectors(
    path: Path, settings: SkipGramSettings, seed: int = 1, workers: int = 1
) -> "Vectors":
    """Train skip-gram word vectors on a file of tokens.

    The result is reproducible with one worker only.
    """
    try:
        from gensim.models import FastText, Word2Vec
    except ModuleNotFoundError as error:
        raise UmtError(
            "training vectors needs gensim, which comes with umtkit on Python 3.11 to 3.13 only; "
            "use one of those, or bring vectors from fastText or word2vec"
        ) from error

    from umtkit.embeddings.vectors import Vectors

    if is_stream(path) and not path.is_dir():
        raise InputError("can be read only once, and training needs many passes; give a file", path)
    model = (FastText if settings.subwords else Word2Vec)(
        sg=1,
        vector_size=settings.dim,
        window=settings.window,
        negative=settings.negatives,
        min_count=settings.min_count,
        seed=seed,
        workers=workers,
    )
    sentences = _Sentences(path)
    model.build_vocab(sentences)
    if len(model.wv) < 2:
        raise InputError(
            f"fewer than two words occur {settings.min_count} times; "
            "give more text, or lower --min-count",
            path,
        )
    epochs = settings.epochs or min(30, max(5, TOKENS_TO_TRAIN_ON // model.corpus_total_words))
    model.train(sentences, total_examples=model.corpus_count, epochs=epochs)
    return Vectors(list(model.wv.index_to_key), model.wv.vectors)
