"""Moses' normalising, tokenising and detokenising, through sacremoses, for text in any script."""

import re
import unicodedata
from functools import cached_property

import regex
from sacremoses import MosesDetokenizer, MosesPunctNormalizer, MosesTokenizer

from umtkit.text.scripts import has_ideographs
from umtkit.text.verbatim import around_verbatim

_UNSEEN = re.compile("[\ufeff\xad]")  # a BOM or a soft hyphen would split its word
_FOREIGN_STOP = regex.compile(r" ([\p{Terminal_Punctuation}--\p{ASCII}])", regex.V1)
_FOREIGN_MARK = regex.compile(r" ?([\p{Punctuation}--\p{ASCII}]) ?", regex.V1)
_SYLLABLE_MARK = "་"


class _Moses(MosesTokenizer):
    """Knows the letters and marks of all scripts, and builds its sets once, not for each word."""

    def __init__(self, lang: str) -> None:
        super().__init__(lang)
        self._lower, self._letters = frozenset(self.IsLower), frozenset(self.IsAlpha)
        symbol = rf"([^\p{{Alphabetic}}\d\p{{Mark}}\u200b-\u200d{_SYLLABLE_MARK}\s.'`,\-])"
        self.PAD_NOT_ISALNUM = regex.compile(symbol), r" \1 "

    def islower(self, text: str) -> bool:
        return self._lower.issuperset(text)

    def isanyalpha(self, text: str) -> bool:
        return not self._letters.isdisjoint(text)


class Tokenizer:
    """Any label is a language. Moses' rules for it apply if there are some (`fr`, `fr-CA`)."""

    def __init__(self, language: str) -> None:
        self._code = re.split("[-_]", language.lower())[0]
        normalizer = MosesPunctNormalizer(self._code, norm_numbers=False)
        self._substitutions = [(re.compile(old), new) for old, new in normalizer.substitutions]

    @cached_property
    def _moses(self) -> _Moses:
        return _Moses(self._code)

    def normalize(self, line: str) -> str:
        # Moses deletes a CR, which would join the words around it.
        line = unicodedata.normalize("NFC", _UNSEEN.sub("", line)).replace("\r", " ")
        if line.isascii() or not has_ideographs(line):  # which have punctuation of their own
            for pattern, replacement in self._substitutions:
                line = pattern.sub(replacement, line)
        return " ".join(line.split())

    def moses_tokens(self, line: str) -> list[str]:
        """The tokens of the papers' BLEU, which takes a URL apart."""
        return self._moses.tokenize(self.normalize(line), escape=False)

    def tokenize(self, line: str) -> list[str]:
        parts = enumerate(around_verbatim(line))
        return [
            token for n, part in parts for token in ([part] if n % 2 else self.moses_tokens(part))
        ]

    def detokenize(self, tokens: list[str]) -> str:
        # Moses joins East Asian tokens, even Korean words. A NUL keeps the spaces that they had.
        guarded = [
            f"\0{token}" if token[0] >= "\u1100" and token[0].isalpha() else token
            for token in tokens
        ]
        line = MosesDetokenizer(self._code).detokenize(guarded, unescape=False).replace("\0", "")
        return (_FOREIGN_MARK if has_ideographs(line) else _FOREIGN_STOP).sub(r"\1", line)
