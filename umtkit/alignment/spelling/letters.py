"""Learning which letters of two scripts correspond, so that spelling helps across them."""

from collections import Counter
from collections.abc import Iterable, Sequence

from rapidfuzz.distance import Indel, Levenshtein

FIRST_LETTERS = 5
REFINEMENTS = 3
COGNATE_SIMILARITY = 0.6
MIN_EVIDENCE = 3


def scripts_differ(src_words: Sequence[str], tgt_words: Sequence[str]) -> bool:
    """Whether most letters of the second vocabulary are all but absent from the first."""
    src, tgt = (Counter(filter(str.isalpha, "".join(w))) for w in (src_words, tgt_words))
    foreign = sum(count for letter, count in tgt.items() if 1000 * src[letter] <= src.total())
    return 2 * foreign > tgt.total()


def _most_associated(letter_pairs: Iterable[tuple[str, str]]) -> dict[int, str]:
    together = Counter(letter_pairs)
    total = together.total()
    src, tgt = (Counter(pair[side] for pair in together.elements()) for side in (0, 1))

    def surprise(pair: tuple[str, str]) -> float:
        expected = src[pair[0]] * tgt[pair[1]] / total
        return (together[pair] - expected) / (expected + 1) ** 0.5

    # The strongest comes last, and so wins.
    ranked = sorted((pair for pair, n in together.items() if n >= MIN_EVIDENCE), key=surprise)
    return {ord(tgt_letter): src_letter for src_letter, tgt_letter in ranked}


def learn_letters(pairs: Sequence[tuple[str, str]]) -> dict[int, str]:
    """A table for `str.translate` from the second script to the first.

    `pairs` are likely translations. Only some need be cognates: the others add noise alone.
    """
    table = _most_associated(
        letters for src, tgt in pairs for letters in zip(src[:FIRST_LETTERS], tgt, strict=False)
    )
    for _ in range(REFINEMENTS):
        aligned: list[tuple[str, str]] = []
        for src, tgt in pairs:
            respelled = tgt.translate(table)
            if Indel.normalized_similarity(src, respelled) >= COGNATE_SIMILARITY:
                for step in Levenshtein.opcodes(src, respelled):
                    parts = src[step.src_start : step.src_end], tgt[step.dest_start : step.dest_end]
                    aligned += zip(*parts, strict=False)
        table |= _most_associated(aligned)
    return table
