"""Cutting a long line into pieces that a trainer or a translator can take."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain

from umtkit.data.corpus import Sentence


def pieces(sentence: Sentence, limit: int) -> Iterator[Sentence]:
    """Cut a long line into pieces of at most `limit` tokens, after punctuation where possible."""
    start = 0
    while len(sentence) - start > limit:
        ends = range(start + limit, start + limit // 4, -1)
        after_sentence = (end for end in ends if sentence[end - 1] in ".?!。！？।؟")
        after_clause = (end for end in ends if sentence[end - 1] in ",;:，、；،")
        end = next(chain(after_sentence, after_clause), start + limit)
        yield sentence[start:end]
        start = end
    if start < len(sentence):
        yield sentence[start:]


def in_pieces(
    translate: Callable[[Sequence[Sentence]], list[Sentence]],
    sentences: Sequence[Sentence],
    limit: int,
) -> list[Sentence]:
    """Translate any lines with a function that needs 1 to `limit` tokens."""
    cut = [list(pieces(sentence, limit)) for sentence in sentences]
    translated = iter(translate([piece for line in cut for piece in line]))
    return [[token for _ in line for token in next(translated)] for line in cut]
