"""Moses' own tokens, through sacremoses. The papers' BLEU counts these; they cannot be undone."""

import re
import unicodedata

import regex
from sacremoses import MosesPunctNormalizer, MosesTokenizer

from umtkit.text.scripts import has_ideographs

_UNSEEN = re.compile("[\ufeff\xad]")  # a BOM or a soft hyphen would split its word


class Moses(MosesTokenizer):
    """Knows the letters and marks of all scripts, and builds its sets once, not for each word."""

    def __init__(self, lang: str) -> None:
        super().__init__(lang)
        self._lower, self._letters = frozenset(self.IsLower), frozenset(self.IsAlpha)
        symbol = r"([^\p{Alphabetic}\d\p{Mark}\u200b-\u200d\u0f0b\s.'`,\-])"
        self.PAD_NOT_ISALNUM = regex.compile(symbol), r" \1 "
        normalizer = MosesPunctNormalizer(lang, norm_numbers=False)
        self._substitutions = [(re.compile(old), new) for old, new in normalizer.substitutions]

    def islower(self, text: str) -> bool:
        return self._lower.issuperset(text)

    def isanyalpha(self, text: str) -> bool:
        return not self._letters.isdisjoint(text)

    def tokens(self, line: str) -> list[str]:
        # Moses deletes a CR, which would join the words around it.
        line = unicodedata.normalize("NFC", _UNSEEN.sub("", line)).replace("\r", " ")
        if line.isascii() or not has_ideographs(line):  # which have punctuation of their own
            for pattern, replacement in self._substitutions:
                line = pattern.sub(replacement, line)
        return self.tokenize(" ".join(line.split()), escape=False)
