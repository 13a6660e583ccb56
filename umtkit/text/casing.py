"""Truecasing, and giving lower-cased text its capitals back."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from umtkit.errors import InputError
from umtkit.files import read_lines, write_lines
from umtkit.processes import count_lines
from umtkit.text.unspaced import by_script
from umtkit.text.verbatim import is_verbatim

SENTENCE_ENDS = frozenset(".?!")
_FORM_AND_COUNT = re.compile(r"(?<!\S)(\S++)\s++\(([0-9]{1,18})[/\d.]*+\)")


def lowercase(tokens: Iterable[str]) -> list[str]:
    return [token.lower() for token in tokens]


def sentence_starts(tokens: Iterable[str]) -> Iterator[bool]:
    """Whether each token is the first word of a sentence; opening punctuation does not count."""
    waiting = True
    for token in tokens:
        is_word = token[0].isalnum()
        yield waiting and is_word and not is_verbatim(token)
        waiting = token in SENTENCE_ENDS or (waiting and not is_word)


def capitalize_sentences(tokens: Sequence[str]) -> list[str]:
    """Undo truecasing. A word with capitals of its own, such as iPhone, keeps them."""
    return [
        token[0].title() + token[1:] if first and token.islower() else token
        for token, first in zip(tokens, sentence_starts(tokens), strict=True)
    ]


def _recased_within(token: str, forms: dict[str, str]) -> str:
    """Unspaced text may have a name inside a token."""
    return token if token.isascii() else "".join(forms.get(p, p) for p in by_script([token]))


def _forms_in(moses: Any, line: str) -> list[str]:
    return [form for _, form, _ in moses.learn_truecase_weights(line.split())]


class Truecaser:
    """How often each word is written in each case, away from the start of a sentence."""

    def __init__(self, counts: dict[str, int]) -> None:
        self.counts = counts
        ranked = sorted(counts, key=counts.__getitem__, reverse=True)[::-1]
        self._usual = dict(zip(map(str.lower, ranked), ranked, strict=True))

    @classmethod
    def learn(cls, lines: Iterable[str]) -> "Truecaser":
        from sacremoses import MosesTruecaser

        return cls(count_lines(partial(_forms_in, MosesTruecaser()), lines))

    @classmethod
    def read(cls, path: Path) -> "Truecaser":
        """Read Moses' format. It is empty for a script without capitals."""
        counts = {}
        for number, line in enumerate(read_lines(path, allow_empty=True), 1):
            found = _FORM_AND_COUNT.findall(line)
            for form, count in found:
                counts[form] = int(count)
            if not found and line.strip():
                raise InputError("is not a truecaser; make one with train-truecaser", path, number)
        return cls(counts)

    def write(self, path: Path) -> None:
        words: dict[str, Counter[str]] = defaultdict(Counter)
        for form, count in self.counts.items():
            words[form.lower()][form] = count

        def entry(counts: Counter[str]) -> str:
            (usual, count), *others = counts.most_common()
            rest = (f"{form} ({times})" for form, times in others)
            return " ".join([f"{usual} ({count}/{counts.total()})", *rest])

        write_lines(path, map(entry, words.values()))

    def usual(self, word: str) -> str | None:
        return self._usual.get(word.lower())

    def truecase(self, tokens: Sequence[str]) -> list[str]:
        """Give each sentence's first word its usual case."""
        return [
            self._usual.get(token.lower(), token) if first else token
            for token, first in zip(tokens, sentence_starts(tokens), strict=True)
        ]

    def recase(self, tokens: Iterable[str], source: Iterable[str] = ()) -> list[str]:
        """Give lower-cased words their usual case, or else the one they have in `source`."""
        copied = {token.lower(): token for token in source}
        return [
            self._usual.get(token) or copied.get(token) or _recased_within(token, copied)
            for token in tokens
        ]
