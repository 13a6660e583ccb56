"""Sentence pairs."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from umtkit.data.corpus import Sentence
from umtkit.data.splits import hold_out, read_in_step
from umtkit.errors import InputError, SettingError
from umtkit.files import read_tokens
from umtkit.progress import log

LONGEST_IN_A_PAIR = 100  # a pair cannot be cut into pieces, as a line of one language can


class Parallel(NamedTuple):
    src: list[Sentence]
    tgt: list[Sentence]

    @classmethod
    def read(cls, src: Path, tgt: Path) -> "Parallel":
        """Pairs with an empty or a very long side are left out."""
        first, second = read_in_step((src, tgt), read_tokens)
        usable = [
            number
            for number, pair in enumerate(zip(first, second, strict=True))
            if all(0 < len(sentence) <= LONGEST_IN_A_PAIR for sentence in pair)
        ]
        limits = f"1 to {LONGEST_IN_A_PAIR} tokens on each side"
        if not usable:
            raise InputError(f"no pair has {limits}; give one sentence a line", src)
        if len(usable) < len(first):
            log.warning("%s: kept %d of %d pairs, with %s", src, len(usable), len(first), limits)
        return cls(first, second).take(usable)

    @property
    def size(self) -> int:
        return len(self.src)

    def take(self, numbers: list[int]) -> "Parallel":
        return Parallel([self.src[n] for n in numbers], [self.tgt[n] for n in numbers])

    def drawn(self, count: int, rng: np.random.Generator) -> "Parallel":
        """`count` random pairs. None comes again before all have come."""
        return self.take(np.resize(rng.permutation(self.size), count).tolist())


NO_PAIRS = Parallel([], [])


def check_languages(languages: Sequence[str]) -> None:
    if len(set(languages)) < len(languages):
        raise SettingError(f"both languages are called '{languages[0]}'; give two different labels")


class Bitext(NamedTuple):
    languages: tuple[str, str]
    pairs: Parallel

    @property
    def each_way(self) -> tuple["Bitext", "Bitext"]:
        return self, Bitext(self.languages[::-1], Parallel(self.pairs.tgt, self.pairs.src))


PairFiles = tuple[str, Path, str, Path]  # a language and its side of the pairs, twice


def _read(corpora: Sequence[PairFiles]) -> list[Bitext]:
    """Corpora of the same two languages, in the same order, become one."""
    joined: dict[tuple[str, str], Parallel] = {}
    for src, src_path, tgt, tgt_path in corpora:
        check_languages((src, tgt))
        pairs = joined.setdefault((src, tgt), Parallel([], []))
        for side, more in zip(pairs, Parallel.read(src_path, tgt_path), strict=True):
            side.extend(more)
    return [Bitext(*item) for item in joined.items()]


class Bitexts(NamedTuple):
    """What supervised training starts from."""

    real: Sequence[Bitext]
    held_out: Sequence[Bitext]
    synthetic: Sequence[Bitext] = ()  # a machine made the first side, so they teach only one way

    @classmethod
    def read(
        cls,
        real: Sequence[PairFiles],
        held_out: Sequence[PairFiles] = (),
        synthetic: Sequence[PairFiles] = (),
        seed: int = 1,
    ) -> "Bitexts":
        """With no `held_out`, each real corpus gives up a few pairs."""
        training, held = _read(real), _read(held_out)
        for number, (languages, pairs) in enumerate([] if held else list(training)):
            path = next(files[1] for files in real if files[::2] == languages)
            # With one seed, the same lines are held out of both sides.
            src, tgt = (hold_out(side, seed, path) for side in pairs)
            training[number] = Bitext(languages, Parallel(src[0], tgt[0]))
            held.append(Bitext(languages, Parallel(src[1], tgt[1])))
        read = cls(training, held, _read(synthetic))
        if any(set(bitext.languages) - set(read.languages) for bitext in read.synthetic):
            known = ", ".join(read.languages)
            raise SettingError(f"--synthetic takes only languages that have real pairs: {known}")
        return read

    @property
    def languages(self) -> Sequence[str]:
        return tuple(dict.fromkeys(label for bitext in self.real for label in bitext.languages))

    def sentences(self, language: str) -> Iterator[Sentence]:
        """All of one language that is trained on."""
        for bitext in (*self.real, *self.synthetic):
            if language in bitext.languages:
                yield from bitext.pairs[bitext.languages.index(language)]
