"""Sentence pairs."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from umtkit.data.corpus import Sentence
from umtkit.data.splits import check_parallel, hold_out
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
        first, second = list(read_tokens(src)), list(read_tokens(tgt))
        check_parallel(src, len(first), tgt, len(second))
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


class Bitexts(NamedTuple):
    """What supervised training starts from. All have their sides in the order of `languages`."""

    languages: tuple[str, str]
    real: Parallel
    held_out: Parallel
    synthetic: Sequence[Parallel] = (NO_PAIRS, NO_PAIRS)  # by the side that people wrote

    @classmethod
    def read(
        cls,
        languages: tuple[str, str],
        paths: tuple[Path, Path],
        held_out: Parallel = NO_PAIRS,
        synthetic: Sequence[tuple[str, Path, str, Path]] = (),
        seed: int = 1,
    ) -> "Bitexts":
        """Each of `synthetic` is a language and its machine output, and the same of real text."""
        real = Parallel.read(*paths)
        if not held_out.size:
            # With one seed, the same lines are held out of both sides.
            src, tgt = (hold_out(side, seed, paths[0]) for side in real)
            real, held_out = Parallel(src[0], tgt[0]), Parallel(src[1], tgt[1])
        made = Parallel([], []), Parallel([], [])
        for made_in, made_path, real_in, real_path in synthetic:
            if {made_in, real_in} != set(languages):
                raise SettingError(f"--synthetic takes one file each of {' and '.join(languages)}")
            side = languages.index(real_in)
            inputs, targets = Parallel.read(made_path, real_path)
            made[side][1 - side].extend(inputs)
            made[side][side].extend(targets)
        return cls(languages, real, held_out, made)
