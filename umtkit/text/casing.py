"""Truecasing, and giving lower-cased text its capitals back."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from rapidfuzz.fuzz import ratio
from rapidfuzz.process import extractOne

from umtkit.errors import InputError
from umtkit.files import plain_tokens, read_lines, write_lines
from umtkit.runtime.streams import count_lines
from umtkit.text.scripts import romanized
from umtkit.text.sentences import ends_sentence
from umtkit.text.spans import is_verbatim

_FORM_AND_COUNT = re.compile(r"(?<!\S)(\S++)\s++\(([0-9]{1,18})[/\d.]*+\)")
_DOTLESS_I = frozenset({"tr", "tur", "az", "aze", "azj", "crh", "gag"})  # I and İ are two letters
_NOUN_SHARE = 0.2  # of a text's words
_ELLIPSES = ("...", "…")  # as often a pause as an end
_RESPELLED = 60  # a new word is taken for a source word if they are this alike, in percent
_DIGRAPH_IJ = frozenset({"nl", "nld", "dut"})


def lower(token: str, language: str = "") -> str:
    """Put a token in lower case, minding the dotted and dotless I of Turkish and its relatives."""
    if language in _DOTLESS_I:
        token = token.replace("I", "ı")
    return token.lower().replace("i\u0307", "i")  # Python leaves the dot of İ as a second one


def capitalized(token: str, language: str = "") -> str:
    """Give a token the initial capital that it has at the start of a sentence.

    A word with capitals of its own, such as iPhone, keeps them.
    """
    if not token.islower():
        return token
    if token[0] == "i" and language in _DOTLESS_I:
        return f"İ{token[1:]}"
    if token[:2] == "ij" and language in _DIGRAPH_IJ:
        return f"IJ{token[2:]}"
    return token[0].title() + token[1:]


def sentence_starts(tokens: Iterable[str]) -> Iterator[bool]:
    """Say of each token whether it is a sentence's first word, not counting opening punctuation."""
    waiting, before = True, ""
    for token in tokens:
        is_word = token[:1].isalnum()
        yield waiting and is_word and not is_verbatim(token)
        ends = token not in _ELLIPSES and ends_sentence(token, before)
        waiting, before = not is_word and (waiting or ends), token


def capitalize_sentences(tokens: Sequence[str], language: str = "") -> list[str]:
    """Undo truecasing, by giving each sentence's first word a capital."""
    return [
        capitalized(token, language) if first else token
        for token, first in zip(tokens, sentence_starts(tokens), strict=True)
    ]


def _forms_in(moses: Any, line: str) -> list[str]:
    return [form for _, form, _ in moses.learn_truecase_weights(plain_tokens(line))]


class Truecaser:
    """A model of each word's usual case.

    It counts how often each word is written in each case, away from the start of a sentence.
    """

    def __init__(self, counts: dict[str, int], language: str = "") -> None:
        self.counts, self._language = counts, language
        self._lower = partial(lower, language=language)
        ranked = sorted(counts, key=counts.__getitem__, reverse=True)[::-1]
        self._usual = dict(zip(map(self._lower, ranked), ranked, strict=True))

    @classmethod
    def learn(cls, lines: Iterable[str]) -> "Truecaser":
        """Count the cased forms in lines of tokens, by Moses' rules."""
        from sacremoses import MosesTruecaser

        return cls(count_lines(partial(_forms_in, MosesTruecaser()), lines))

    @classmethod
    def read(cls, path: Path, language: str = "") -> "Truecaser":
        """Read a truecaser in Moses' format.

        The file is empty for a script without capitals.
        """
        counts = {}
        for number, line in enumerate(read_lines(path, allow_empty=True), 1):
            found = _FORM_AND_COUNT.findall(line)
            for form, count in found:
                counts[form] = int(count)
            if not found and line.strip():
                raise InputError("is not a truecaser; make one with train-truecaser", path, number)
        return cls(counts, language)

    def write(self, path: Path) -> None:
        """Write the counts in Moses' format, a word a line, with its usual form first."""
        words: dict[str, Counter[str]] = defaultdict(Counter)
        for form, count in self.counts.items():
            words[form.lower()][form] = count

        def entry(counts: Counter[str]) -> str:
            (usual, count), *others = counts.most_common()
            rest = (f"{form} ({times})" for form, times in others)
            return " ".join([f"{usual} ({count}/{counts.total()})", *rest])

        write_lines(path, map(entry, words.values()))

    @cached_property
    def capitalises_nouns(self) -> bool:
        """Whether so many words have capitals that common nouns must be among them."""
        capitals = sum(count for form, count in self.counts.items() if form[0].isupper())
        return capitals > _NOUN_SHARE * sum(self.counts.values())

    def usual(self, word: str) -> str | None:
        """Give a word in its most frequent case, or None if it was never seen."""
        return self._usual.get(self._lower(word))

    def truecase(self, tokens: Sequence[str], starts: Container[int] = ()) -> list[str]:
        """Give the usual case to each sentence's first word, and to those at places in `starts`."""
        firsts = enumerate(zip(tokens, sentence_starts(tokens), strict=True))
        return [
            self.usual(token) or token if first or place in starts else token
            for place, (token, first) in firsts
        ]

    def recase(self, tokens: Iterable[str], source: Iterable[str] = ()) -> list[str]:
        """Give lower-cased words their usual case, or else the one they have in `source`."""
        copied = {form: token for token in source for form in (lower(token), self._lower(token))}
        return [
            self.usual(t) or copied.get(t) or self._as_likest(t, copied.values()) for t in tokens
        ]

    def _as_likest(self, token: str, source: Iterable[str]) -> str:
        """Capitalise a token if the source word most like it has a capital.

        That way a respelled name keeps its capital.
        """
        if not (token.isalpha() and token.islower()):
            return token
        likest = extractOne(
            token, list(source), scorer=ratio, processor=romanized, score_cutoff=_RESPELLED
        )
        return capitalized(token, self._language) if likest and likest[0].istitle() else token
