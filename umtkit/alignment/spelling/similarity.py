"""How alike two spellings are: twice their longest common subsequence, over their lengths."""

import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from umtkit.alignment.retrieval.shortlists import WordPairs, both_ways, search_index
from umtkit.data.corpus import Packed, starts_of
from umtkit.runtime.compiled import kernel
from umtkit.text.scripts import romanized
from umtkit.threads import parallel_map, slices

_LONGEST_COMPARED = 63  # letters: one bit for each
_ABSENT = 20  # a letter that is this many times rarer in a vocabulary is foreign there
_PAIRS_AT_ONCE = 500_000


def _without_accents(word: str) -> str:
    letters = unicodedata.normalize("NFD", word[:_LONGEST_COMPARED].lower())
    if not letters.isascii():
        letters = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return letters[:_LONGEST_COMPARED]


def scripts_differ(src_words: Sequence[str], tgt_words: Sequence[str]) -> bool:
    """Whether most letters of either vocabulary are all but absent from the other."""

    def foreign(own: Counter[str], other: Counter[str]) -> bool:
        shares = (
            (count / own.total(), other[c] / max(1, other.total())) for c, count in own.items()
        )
        return sum(share for share, there in shares if _ABSENT * there < share) > 0.5

    counts = (Counter("".join(words)) for words in (src_words, tgt_words))
    src, tgt = (Counter({c: n for c, n in own.items() if c.isalpha()}) for own in counts)
    return foreign(src, tgt) or foreign(tgt, src)


@kernel
def _similarities(
    src: Packed, tgt: Packed, letters: int, pairs: WordPairs, part: slice
) -> np.ndarray:
    """By the bit-parallel algorithm for a longest common subsequence."""
    found = np.empty(part.stop - part.start, np.float32)
    places, word, own = np.zeros(letters, np.int64), -1, src.ids[:0]
    for pair in range(part.start, part.stop):
        if pairs.src[pair] != word:
            places[own] = 0
            word = pairs.src[pair]
            own = src.ids[src.starts[word] : src.starts[word + 1]]
            for place, letter in enumerate(own):
                places[letter] |= 1 << place
        first, end = tgt.starts[pairs.tgt[pair]], tgt.starts[pairs.tgt[pair] + 1]
        unmatched = np.uint64(0xFFFFFFFFFFFFFFFF)
        for place in range(first, end):
            matched = unmatched & np.uint64(places[tgt.ids[place]])
            unmatched = (unmatched + matched) | (unmatched - matched)
        common, bits = 0, ~unmatched
        while bits:
            common, bits = common + 1, bits & (bits - np.uint64(1))
        found[pair - part.start] = 2 * common / max(1, len(own) + end - first)
    return found


class Spellings:
    """Those of two vocabularies. Unless `exact`, accents go and two scripts are romanised."""

    def __init__(self, vocabularies: Sequence[list[str]], exact: bool = False) -> None:
        plain = romanized if not exact and scripts_differ(*vocabularies) else _without_accents
        words = [
            [(w if exact else plain(w))[:_LONGEST_COMPARED] for w in own] for own in vocabularies
        ]
        codes = [np.frombuffer("".join(own).encode("utf-32-le"), np.int32) for own in words]
        alphabet = np.union1d(*codes)
        self._letters = len(alphabet) + 1  # the last stands for a word's edge
        self._sides = [
            Packed(np.searchsorted(alphabet, letters), starts_of(list(map(len, own))))
            for letters, own in zip(codes, words, strict=True)
        ]

    def similarities(self, pairs: WordPairs) -> np.ndarray:
        """From 0 to 1."""
        (src, tgt), parts = self._sides, slices(len(pairs.src), _PAIRS_AT_ONCE) or [slice(0, 0)]
        found = parallel_map(
            lambda part: _similarities(src, tgt, self._letters, pairs, part), parts
        )
        return np.concatenate(found)

    def shortlist(self, size: int, budget: int) -> list[WordPairs]:
        """For each word, those that share the most runs of two and three letters with it."""
        owners, runs = zip(*map(self._runs, self._sides), strict=True)
        kinds, columns = np.unique(np.concatenate(runs), return_inverse=True)
        rows = []
        for side, own, features in zip(
            self._sides, owners, np.split(columns, [len(runs[0])]), strict=True
        ):
            values = np.bincount(own)[own].astype(np.float32) ** -0.5
            places = own.astype(np.int32), features.astype(np.int32)
            rows.append(sparse.csr_array((values, places), shape=(side.size, len(kinds))))
        budgets = [np.full(side.size, float(budget)) for side in self._sides]
        return both_ways(*(search_index(rows[n], rows[1 - n], size, budgets[n]) for n in (0, 1)))

    def _runs(self, side: Packed) -> tuple[np.ndarray, np.ndarray]:
        """A number for each run, with its word's edges, and that word."""
        edge, base = self._letters - 1, self._letters
        letters = np.insert(side.ids, side.starts, edge)
        owners = np.repeat(np.arange(side.size), side.lengths + 1)
        twos = letters[:-1] * base + letters[1:]
        within = letters[1:-1] != edge
        threes = (twos[:-1] + base**2) * base + letters[2:]
        return np.append(owners, owners[:-1][within]), np.append(twos, threes[within])
