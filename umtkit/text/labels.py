"""Finding what stays in its place in a line: tabs, bullets, verse numbers and footnote marks."""

import regex

from umtkit.text.casing import Truecaser
from umtkit.text.sentences import END_MARK

SUPERSCRIPTS = "[⁰¹²³⁴-⁹]++"

_NUMBER = r"\d{1,6}+(?:[.:]\d{1,3}+)*+(?:[-–]\d{1,3}+)?[a-z]?"
_TAGGED = rf"(?:<\d+>){{1,3}}(?:{_NUMBER}|\[\w{{1,3}}\]) ?(?:</\d+>){{1,3}}"
_NOTE = rf"(?:{SUPERSCRIPTS}|\[\^?\d{{1,3}}\]|{_TAGGED})"
_BULLET = (
    r"[•‣⁃∙·①-⓿■-◿☐☑❶-➿\uf0b7§¶]"
    r"|(?:[-–—*+>]{1,3}|#{1,6}|\[[ xX]\]|[←-⇿✓✔✗✘★☆])(?= )"
)
_CELL_START = r"(?<=^\s{0,100}|\t {0,100})"
_AFTER_SENTENCE = rf"(?<={END_MARK}[\p{{Pe}}\p{{Pf}}\"']{{0,3}})"
_SURE = (
    rf"{_BULLET}|(?!<){_NOTE}|\(?(?:{_NUMBER}|[a-zA-Z]|[ivxIVX]{{2,5}})\)|[a-z]\.(?= \p{{Lu}})"
    r"|(?:[1-3] ?)?\p{Lu}\p{L}{1,15}\.? \d{1,3}:\d{1,3}(?:-\d{1,3})?(?= \p{Lu}\p{Ll}| [AIO] )"
)
# A bare number is a label only before a word that has its capital from starting a sentence.
_UNSURE = rf"(?:{_NOTE}|{_NUMBER}[.:]?) *+(?=[\p{{Pi}}\"'¿¡]*+(?:<\d+>)*+(?P<word>\p{{Lu}}\w*+))"
_TABS_AND_INDENTS = r"(?<!\s)\s*?\t\s*+|^\s++"
_LEADING = rf"{_CELL_START}(?:(?:{_SURE}) *+)++(?:{_UNSURE})?"
_VERSE_NUMBER = rf"(?:{_CELL_START}|{_AFTER_SENTENCE}(?: ++|(?=\D))){_UNSURE}"
_FOOTNOTES = rf"{_AFTER_SENTENCE}(?: *+(?!<){_NOTE}|{_NOTE}|<\d+/>(?= \p{{Lu}}|$))++ *+"
_STAYING = regex.compile("|".join([_TABS_AND_INDENTS, _LEADING, _VERSE_NUMBER, _FOOTNOTES]))


class Labels:
    """A finder of the bullets, numbers and marks that are kept out of a line's translation.

    It serves the language whose truecaser it has.
    """

    def __init__(self, truecaser: Truecaser) -> None:
        self._truecaser = truecaser

    def _starts_sentence(self, word: str, is_glued: bool, is_first: bool) -> bool:
        usual = self._truecaser.usual(word)
        if usual and usual[0].islower():
            return not is_glued or word.istitle()
        return is_first and word.istitle() and not (is_glued or self._truecaser.capitalises_nouns)

    def apart(self, line: str) -> list[str]:
        """Cut a line into its texts and, between each two, what stays as it is."""
        pieces, done = [], 0
        for found in _STAYING.finditer(line):
            word, (start, end) = found["word"], found.span()
            is_first = not line[max(0, start - 1) : start].strip()
            is_bare = word and found[0].rstrip(" .:")[-1:].isalnum() and found[0].isascii()
            if is_bare and not self._starts_sentence(word, found[0][-1].isalnum(), is_first):
                end = start + len(regex.sub(rf"{_NUMBER}[.:]? *$", "", found[0]))
            if line[start:end].strip(" ") or (start == 0 < end):
                pieces += [line[done:start], line[start:end]]
                done = end
        return [*pieces, line[done:]]
