"""Tokenising exactly as Moses does, through sacremoses.

The papers' BLEU counts these tokens. They cannot be undone.
"""

import re
import unicodedata

import regex
from sacremoses import MosesPunctNormalizer, MosesTokenizer

from umtkit.text.scripts import has_ideographs

_UNSEEN = re.compile("[\ufeff\xad]")  # a BOM or a soft hyphen would split its word


class Moses(MosesTokenizer):
    """Moses' tokeniser, extended to the letters and marks of all scripts.

    It builds its sets of letters once, not for each word.
    """

    def __init__(self, lang: str) -> None:
        super().__init__(lang)
        self._lower, self._letters = frozenset(self.IsLower), frozenset(self.IsAlpha)
        symbol = r"([^\p{Alphabetic}\d\p{Mark}\u200b-\u200d\u0f0b\s.'`,\-])"
        self.PAD_NOT_ISALNUM = regex.compile(symbol), r" \1 "
        normalizer = MosesPunctNormalizer(lang, norm_numbers=False)
        self._substitutions = [(re.compile(old), new) for old, new in normalizer.substitutions]

    def islower(self, text: str) -> bool:
        """Say whether every character is a lower-case letter, by Moses' list."""
        return self._lower.issuperset(text)

    def isanyalpha(self, text: str) -> bool:
        """Say whether any character is a letter, by Moses' list."""
        return not self._letters.isdisjoint(text)

    def tokens(self, line: str) -> list[str]:
        """Normalise a line's punctuation and tokenise it, with no XML escapes."""
        # Moses deletes a CR, which would join the words around it.
        line = unicodedata.normalize("NFC", _UNSEEN.sub("", line)).replace("\r", " ")
        if line.isascii() or not has_ideographs(line):  # ideographs keep their own punctuation
            for pattern, replacement in self._substitutions:
                line = pattern.sub(replacement, line)
        return self.tokenize(" ".join(line.split()), escape=False)
