"""Telling names from other words by their capitals, with no list of either."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain

from umtkit.text.casing import Truecaser, sentence_starts
from umtkit.text.preprocessing import Preprocessing
from umtkit.text.scripts import script_of
from umtkit.text.spans import is_verbatim

RARE = 5  # occurrences, too few to learn a translation from
NOUN_SHARE = 0.2  # of a text's words: if more have capitals, its common nouns do too
TITLE_SHARE = 0.6  # of a line's words: if more have capitals, it is a heading
PRIOR_WORDS = 5  # that a shorter ending's share of names is worth, for a longer one's
COMMON_ODDS = 0.1  # of being a name, below which an unseen word that starts a sentence is none


def _edges(word: str) -> tuple[list[str], list[str]]:
    """Its beginnings and its endings, from the shortest."""
    word, sizes = word.lower(), range(1, 5)
    return [f"{word[:size]}-" for size in sizes], [f"-{word[-size:]}" for size in sizes]


def _script_of(word: str) -> str:
    return script_of(next(filter(str.isalpha, word), "a"))


def _script(truecaser: Truecaser) -> str:
    return _script_of(max(truecaser.counts, key=truecaser.counts.__getitem__, default="a"))


class Names:
    def __init__(self, source: Preprocessing, target: Preprocessing) -> None:
        self._own, self._other = (side.truecaser or Truecaser({}) for side in (source, target))
        self._splitter = source.segmenter
        counts = self._own.counts
        capitals = sum(count for form, count in counts.items() if form[0].isupper())
        self._capital_nouns = capitals > NOUN_SHARE * sum(counts.values())
        self._script = _script(self._own)
        self._one_script = self._script == _script(self._other)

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
        if usual is None and not self._one_script:  # it is to be written in the other script
            return _script_of(word) != self._script
        if usual is None and self._capital_nouns and self._is_compound(word):
            return False
        if usual is None:
            return marked or not word.istitle() or not self._is_spelled_as_common(word)
        if self._capital_nouns or not self._one_script:  # the lexicon may know its other spelling
            return False
        if usual.islower():  # such as Bush
            return marked and self._other.counts.get(word, 0) >= self._own.counts.get(word, 0) / 2
        # The other language has its own word for a name that it seldom spells so.
        count = self._own.counts[usual]
        return count < RARE or self._other.counts.get(usual, 0) > count / 2

    @cached_property
    def _rare_edges(self) -> dict[bool, Counter[str]]:
        """Of the rare words that are usually capitalised, and of those that are not."""
        runs = {True: Counter[str](), False: Counter[str]()}
        for form, count in self._own.counts.items():
            if count < RARE and form.isalpha() and self._own.usual(form) == form:
                runs[not form.islower()].update(chain([""], *_edges(form)))
        return runs

    def _is_spelled_as_common(self, word: str) -> bool:
        """Whether the rare words that begin and end as it does are seldom names."""
        if self._other.usual(word) == word:
            return False
        names, others = self._rare_edges[True], self._rare_edges[False]
        usual = (names[""] + 1) / (names[""] + others[""] + 2)
        odds = usual / (1 - usual)
        for runs in _edges(word):
            share = usual
            for run in runs:
                share = (names[run] + PRIOR_WORDS * share) / (
                    names[run] + others[run] + PRIOR_WORDS
                )
            odds *= share / (1 - share) * (1 - usual) / usual
        return odds < COMMON_ODDS

    def _is_compound(self, word: str) -> bool:
        return self._splitter is not None and len(self._splitter.apply([word.lower()])) > 1
