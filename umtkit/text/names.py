"""Telling names from other words by their capitals, with no list of either."""

import unicodedata
from collections.abc import Iterable, Sequence

from umtkit.text.casing import Truecaser, sentence_starts
from umtkit.text.preprocessing import Preprocessing
from umtkit.text.spans import is_verbatim

RARE = 5  # occurrences, too few to learn a translation from
NOUN_SHARE = 0.2  # of a text's words: if more have capitals, its common nouns do too
TITLE_SHARE = 0.6  # of a line's words: if more have capitals, it is a heading


def _script(truecaser: Truecaser) -> str:
    commonest = max(truecaser.counts, key=truecaser.counts.__getitem__, default="a")
    return unicodedata.name(next(filter(str.isalpha, commonest), "a"), "").partition(" ")[0]


class Names:
    def __init__(self, source: Preprocessing, target: Preprocessing) -> None:
        self._own, self._other = (side.truecaser or Truecaser({}) for side in (source, target))
        self._splitter = source.segmenter
        counts = self._own.counts
        capitals = sum(count for form, count in counts.items() if form[0].isupper())
        self._capital_nouns = capitals > NOUN_SHARE * sum(counts.values())
        self._one_script = _script(self._own) == _script(self._other)

    def among(self, words: Sequence[str], starts: Iterable[int] = ()) -> set[str]:
        """`starts` has the places of words that start a quotation."""
        first = {word for word, starts in zip(words, sentence_starts(words), strict=True) if starts}
        first.update(words[place] for place in starts)
        words = [word for word in words if not is_verbatim(word)]
        cased = [word for word in words if word.lower() != word.upper()]
        capitalised = [word for word in cased if not word.islower()]
        if len("".join(cased)) < sum(map(str.isalpha, "".join(words))) / 2:
            return set(capitalised)  # in a script that has no capitals of its own
        if not self._own.counts:
            return {word for word in capitalised if not (word.istitle() or word.isupper())}
        heading = len(capitalised) > TITLE_SHARE * len(cased)
        return {
            w
            for w in capitalised
            if len(w) > 1 and self._is_name(w, not (heading or w in first or w.isupper()))
        }

    def _is_name(self, word: str, marked: bool) -> bool:
        """A capital is `marked` if neither a sentence's start nor a heading explains it."""
        usual = self._own.usual(word)
        if usual is None:
            return not (self._capital_nouns and self._is_compound(word))
        if self._capital_nouns or not self._one_script:  # the lexicon may know its other spelling
            return False
        if usual.islower():  # such as Bush
            return marked and (word not in self._own.counts or word in self._other.counts)
        # The other language has its own word for a name that it seldom spells so.
        count = self._own.counts[usual]
        return count < RARE or self._other.counts.get(usual, 0) > count / 2

    def _is_compound(self, word: str) -> bool:
        return self._splitter is not None and len(self._splitter.apply([word.lower()])) > 1
