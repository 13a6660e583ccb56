"""Noticing that a text to translate is not in the language that it is said to be in."""

from collections.abc import Callable, Collection, Sequence

from umtkit.runtime.progress import log
from umtkit.text.preprocessing import Preprocessing
from umtkit.text.scripts import UNSPACED_RUN

ENOUGH_WORDS = 1000  # to stop looking
FEWEST_WORDS = 12  # to say that a text is in neither language
LEAST_KNOWN = 0.25  # of its words
LEAD = 0.15  # of its words: the other language knows that many more, if it is in that one
_LETTERS_OF_A_PART = 4  # subwords can spell any word, but only in short parts


class LanguageCheck:
    """Translates, and warns once. Each sequence has the source language first."""

    def __init__(
        self,
        translate: Callable[[list[str]], list[str]],
        languages: Sequence[str],
        steps: Sequence[Preprocessing],
        vocabularies: Sequence[Collection[str]],
    ) -> None:
        self._translate, self._languages = translate, languages
        self._sides = list(zip(steps, vocabularies, strict=True))
        self._words: list[str] = []
        self._done = False

    def __call__(self, lines: list[str]) -> list[str]:
        if not self._done:
            tokenizer = self._sides[0][0].tokenizer
            for line in lines:
                if len(self._words) < ENOUGH_WORDS:
                    self._words += [t.text for t in tokenizer.cut(line) if t.text[:1].isalpha()]
            if warning := self._warning(self._words[:ENOUGH_WORDS]):
                log.warning("umt: warning: %s", warning)
            self._done = bool(warning) or len(self._words) >= ENOUGH_WORDS
        return self._translate(lines)

    def _warning(self, words: list[str]) -> str | None:
        own, other = (sum(_is_known(word, *side) for word in words) for side in self._sides)
        source, target = self._languages
        if other - own > max(2, LEAD * len(words)):
            return f"the text looks like {target}, not {source}; swap the two languages"
        if len(words) >= FEWEST_WORDS and own < LEAST_KNOWN * len(words):
            known = f"the model knows only {own} of {len(words)} words"
            return f"{known}; check that the text is in {source}"
        return None


def _is_known(word: str, steps: Preprocessing, vocabulary: Collection[str]) -> bool:
    if steps.truecaser and steps.truecaser.usual(word):
        return True
    parts = steps.encode([word])
    if UNSPACED_RUN.match(word):
        return 2 * sum(part in vocabulary for part in parts) > len(parts)
    is_whole = len(parts) <= max(1, len(word) // _LETTERS_OF_A_PART)
    return is_whole and all(part in vocabulary or part.lower() in vocabulary for part in parts)
