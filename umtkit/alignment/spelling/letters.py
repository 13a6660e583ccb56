"""Learning which letters of two scripts correspond, so that spelling helps across them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

from rapidfuzz.distance import Indel, Levenshtein

from umtkit.config import Settings, setting


@dataclass(frozen=True)
class LetterSettings(Settings):
    first_letters: int = setting(5, "Letters of each word that the first guess pairs up", low=1)
    refinements: int = setting(3, "Passes that align the letters of likely cognates")
    cognate_similarity: float = setting(0.6, "From which a pair is taken as cognates", high=1)
    min_count: int = setting(3, "Times that two letters must be paired")


def scripts_differ(src_words: Sequence[str], tgt_words: Sequence[str]) -> bool:
    """Whether most letters of the second vocabulary are all but absent from the first."""
    src, tgt = (Counter(filter(str.isalpha, "".join(w))) for w in (src_words, tgt_words))
    foreign = sum(count for letter, count in tgt.items() if 1000 * src[letter] <= src.total())
    return 2 * foreign > tgt.total()


def _most_associated(letter_pairs: Iterable[tuple[str, str]], min_count: int) -> dict[int, str]:
    together = Counter(letter_pairs)
    total = together.total()
    src, tgt = (Counter(pair[side] for pair in together.elements()) for side in (0, 1))

    def surprise(pair: tuple[str, str]) -> float:
        expected = src[pair[0]] * tgt[pair[1]] / total
        return (together[pair] - expected) / (expected + 1) ** 0.5

    # The strongest comes last, and so wins.
    ranked = sorted((pair for pair, n in together.items() if n >= min_count), key=surprise)
    return {ord(tgt_letter): src_letter for src_letter, tgt_letter in ranked}


def learn_letters(pairs: Sequence[tuple[str, str]], settings: LetterSettings) -> dict[int, str]:
    """A table for `str.translate` from the second script to the first.

    `pairs` are likely translations. Only some need be cognates: the others add noise alone.
    """
    firsts = (zip(src[: settings.first_letters], tgt, strict=False) for src, tgt in pairs)
    table = _most_associated(chain.from_iterable(firsts), settings.min_count)
    for _ in range(settings.refinements):
        aligned: list[tuple[str, str]] = []
        for src, tgt in pairs:
            respelled = tgt.translate(table)
            if Indel.normalized_similarity(src, respelled) >= settings.cognate_similarity:
                for step in Levenshtein.opcodes(src, respelled):
                    parts = src[step.src_start : step.src_end], tgt[step.dest_start : step.dest_end]
                    aligned += zip(*parts, strict=False)
        table |= _most_associated(aligned, settings.min_count)
    return table
