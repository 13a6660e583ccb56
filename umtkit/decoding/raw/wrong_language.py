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

Translate = Callable[[list[str]], list[str]]


class LanguageCheck:
    """Each sequence has the source language first."""

    def __init__(
        self,
        languages: Sequence[str],
        steps: Sequence[Preprocessing],
        vocabularies: Sequence[Collection[str]],
    ) -> None:
        self._languages, self._sides = languages, list(zip(steps, vocabularies, strict=True))
        self._words: list[str] = []
        self._done = False

    def warning_about(self, lines: Sequence[str]) -> str:
        """Judge these lines and those before. Only one call gives a warning."""
        if self._done:
            return ""
        for line in lines:
            if len(self._words) < ENOUGH_WORDS:
                self._words += _words_of(line, self._sides[0][0])
        warning = self._warning(self._words[:ENOUGH_WORDS])
        self._done = bool(warning) or len(self._words) >= ENOUGH_WORDS
        return warning

    def before(self, translate: Translate) -> Translate:
        """Give a translator that logs the warning."""

        def checked(lines: list[str]) -> list[str]:
            if warning := self.warning_about(lines):
                log.warning("umt: warning: %s", warning)
            return translate(lines)

        return checked

    def _warning(self, words: list[str]) -> str:
        own, other = (_known(words, *side) for side in self._sides)
        source, target = self._languages
        if other - own > max(2, LEAD * len(words)):
            return f"the text looks like {target}, not {source}; swap the two languages"
        if len(words) >= FEWEST_WORDS and own < LEAST_KNOWN * len(words):
            known = f"the model knows only {own} of {len(words)} words"
            return f"{known}; check that the text is in {source}"
        return ""


def known_share(line: str, steps: Preprocessing, vocabulary: Collection[str]) -> float:
    """Give the share of a raw line's words that a model knows in one of its languages."""
    words = _words_of(line, steps)
    return _known(words, steps, vocabulary) / max(1, len(words))


def _words_of(line: str, steps: Preprocessing) -> list[str]:
    return [token.text for token in steps.tokenizer.cut(line) if token.text[:1].isalpha()]


def _known(words: list[str], steps: Preprocessing, vocabulary: Collection[str]) -> int:
    return sum(_is_known(word, steps, vocabulary) for word in words)


def _is_known(word: str, steps: Preprocessing, vocabulary: Collection[str]) -> bool:
    if steps.truecaser and steps.truecaser.usual(word):
        return True
    parts = steps.encode([word])
    if UNSPACED_RUN.match(word):
        return 2 * sum(part in vocabulary for part in parts) > len(parts)
    is_whole = len(parts) <= max(1, len(word) // _LETTERS_OF_A_PART)
    return is_whole and all(part in vocabulary or part.lower() in vocabulary for part in parts)
