"""Reading what every trainer starts from: sentence pairs, or tokens in two languages.

`Bitexts` has the pairs for supervised training, and `Texts` the monolingual corpora. Both hold a
few sentences out.
"""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from umtkit.data.corpus import Corpus, Sentence, chosen, digest_of
from umtkit.data.ids import matched
from umtkit.data.pieces import pieces
from umtkit.data.splits import held_out_numbers, hold_out, with_missing
from umtkit.errors import InputError, SettingError
from umtkit.files import plain_tokens, read_lines, read_tokens, rereader
from umtkit.runtime.progress import log

# Sentence pairs.

SIDES = ("src", "tgt")  # what the two languages are called in the names of files
WAYS = ("src-tgt", "tgt-src")
LONGEST_IN_A_PAIR = 100  # tokens a side; unlike a single line, a pair cannot be cut into pieces


def _usable(rows: Iterable[Sequence[str]], path: Path, warn: bool) -> Iterator[list[Sentence]]:
    kept = total = 0
    for row in rows:
        pair, total = list(map(plain_tokens, row)), total + 1
        if all(0 < len(sentence) <= LONGEST_IN_A_PAIR for sentence in pair):
            kept += 1
            yield pair
    limits = f"1 to {LONGEST_IN_A_PAIR} tokens on each side"
    if not kept:
        raise InputError(f"no pair has {limits}; give one sentence a line", path)
    if warn and kept < total:
        log.warning("%s: kept %d of %d pairs, with %s", path, kept, total, limits)


class Parallel(NamedTuple):
    """Sentence pairs, as two sides that translate each other line for line."""

    src: Sequence[Sentence]
    tgt: Sequence[Sentence]

    @classmethod
    def read(cls, *files: tuple[Path, Path]) -> "Parallel":
        """Read the pairs of each two files, less those with an empty or a very long side."""
        readers = [[rereader(read_lines, path) for path in paths] for paths in files]

        def side(number: int) -> Iterator[Sentence]:
            for paths, (src, tgt) in zip(files, readers, strict=True):
                pairs = _usable(matched(paths, (src(), tgt())), paths[0], warn=not number)
                yield from (pair[number] for pair in pairs)

        return cls(Corpus.of(side(0)).view(), Corpus.of(side(1)).view())

    @property
    def size(self) -> int:
        """The number of pairs."""
        return len(self.src)

    def take(self, numbers: Sequence[int] | np.ndarray) -> "Parallel":
        """Give the pairs that have these `numbers`, in the order given."""
        return Parallel(*(chosen(side, np.asarray(numbers, int)) for side in self))

    def drawn(self, count: int, rng: np.random.Generator) -> "Parallel":
        """Draw `count` random pairs, of which none comes again before all have come."""
        return self.take(np.resize(rng.permutation(self.size), count))

    def hold_out(self, seed: int, path: Path) -> tuple["Parallel", "Parallel"]:
        """Split the pairs into those to train on and a few to choose models by."""
        held = held_out_numbers(self.size, seed, path)
        return self.take(np.delete(np.arange(self.size), held)), self.take(held)


NO_PAIRS = Parallel([], [])


def check_languages(languages: Sequence[str]) -> None:
    """Refuse two languages that have the same label."""
    if len(set(languages)) < len(languages):
        raise SettingError(f"both languages are called '{languages[0]}'; give two different labels")


class Bitext(NamedTuple):
    """Sentence pairs, with the labels of their source and target languages."""

    languages: tuple[str, str]
    pairs: Parallel

    @property
    def each_way(self) -> tuple["Bitext", "Bitext"]:
        """This bitext, and the same with source and target swapped."""
        return self, Bitext(self.languages[::-1], Parallel(self.pairs.tgt, self.pairs.src))


PairFiles = tuple[str, Path, str, Path]  # a language and its side of the pairs, twice


def _read(corpora: Sequence[PairFiles]) -> list[Bitext]:
    """Read corpora of pairs, merging those that have the same two languages in the same order."""
    files: dict[tuple[str, str], list[tuple[Path, Path]]] = {}
    for src, src_path, tgt, tgt_path in corpora:
        check_languages((src, tgt))
        files.setdefault((src, tgt), []).append((src_path, tgt_path))
    return [Bitext(languages, Parallel.read(*paths)) for languages, paths in files.items()]


class Bitexts(NamedTuple):
    """The real, held-out and synthetic pairs that supervised training starts from."""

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
        """Read the pairs of all three kinds from their files of tokens.

        With no `held_out`, each real corpus gives up a few pairs.
        """
        training, held = _read(real), _read(held_out)
        for number, (languages, pairs) in enumerate([] if held else list(training)):
            path = next(files[1] for files in real if files[::2] == languages)
            kept, held_pairs = pairs.hold_out(seed, path)
            training[number] = Bitext(languages, kept)
            held.append(Bitext(languages, held_pairs))
        read = cls(training, held, _read(synthetic))
        if any(set(bitext.languages) - set(read.languages) for bitext in read.synthetic):
            known = ", ".join(read.languages)
            raise SettingError(f"--synthetic takes only languages that have real pairs: {known}")
        return read

    @property
    def languages(self) -> Sequence[str]:
        """The labels of the languages that have real pairs, in order of first appearance."""
        return tuple(dict.fromkeys(label for bitext in self.real for label in bitext.languages))

    def digest(self) -> str:
        """Give a fingerprint of all the pairs, to tell whether the data has changed."""
        return repr([[(b.languages, digest_of(*b.pairs)) for b in kind] for kind in self])

    def sentences(self, language: str) -> Iterator[Sentence]:
        """Give every sentence of one language that is trained on, real or synthetic."""
        for bitext in (*self.real, *self.synthetic):
            if language in bitext.languages:
                yield from bitext.pairs[bitext.languages.index(language)]


# Monolingual texts.

LONGEST_SENTENCE = 60  # a longer line is cut: linking words takes time in the cube of the length


@dataclass(frozen=True, eq=False)
class Texts:
    """A training corpus and held-out sentences in each of two languages, with any known pairs."""

    languages: tuple[str, str]
    corpora: Sequence[Corpus]
    held_out: Sequence[list[Sentence]]
    parallel: Parallel = NO_PAIRS  # its sentences are in the corpora too
    line_lengths: Sequence[float] = ()  # each text's mean line length, before long lines were cut

    def __post_init__(self) -> None:
        check_languages(self.languages)

    @classmethod
    def read(
        cls,
        languages: tuple[str, str],
        paths: Sequence[Path],
        held_out_paths: Sequence[Path | None] = (None, None),
        seed: int = 1,
        parallel: Parallel = NO_PAIRS,
    ) -> "Texts":
        """Read each language's file of tokens, cutting long lines into pieces.

        A text with no held-out file gives up a few of its own sentences.
        """
        corpora, held_out, line_lengths = [], [], []
        for path, held_out_path, paired in zip(paths, held_out_paths, parallel, strict=True):
            lengths: Counter[int] = Counter()
            read = partial(read_pieces, lengths=lengths)
            if held_out_path:
                training, held = read(path), read_pieces(held_out_path)
            else:
                training, held = hold_out(rereader(read, path), seed, path)
            held_out.append(list(held))
            corpora.append(Corpus.of(with_missing(training, Corpus.of(_cut(paired)).view())))
            line_lengths.append(fmean(list(lengths), list(lengths.values())))
        return cls(languages, corpora, held_out, parallel, line_lengths)

    def digest(self) -> str:
        """Give a fingerprint of all the sentences, to tell whether the data has changed."""
        digest = hashlib.sha256(
            repr((self.languages, digest_of(*self.held_out, *self.parallel))).encode()
        )
        for corpus in self.corpora:
            for part in ("\n".join(corpus.vocabulary.words).encode(), *corpus.packed):
                digest.update(part)  # type: ignore[arg-type]
        return digest.hexdigest()


def _cut(lines: Iterable[Sentence]) -> Iterator[Sentence]:
    return (piece for line in lines for piece in pieces(line, LONGEST_SENTENCE))


def read_pieces(path: Path, lengths: Counter[int] | None = None) -> Iterator[Sentence]:
    """Stream the sentences of a file of tokens, with long lines cut and empty ones left out.

    If `lengths` is given, the lengths of the whole lines are counted in it.
    """
    for line in filter(None, read_tokens(path)):
        if lengths is not None:
            lengths[len(line)] += 1
        yield from pieces(line, LONGEST_SENTENCE)
