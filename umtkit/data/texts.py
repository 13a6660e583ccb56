"""What every trainer starts from: tokens in two languages, with a few sentences held out."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean

from umtkit.data.corpus import Corpus, Sentence, digest_of
from umtkit.data.parallel import NO_PAIRS, Parallel, check_languages
from umtkit.data.pieces import pieces
from umtkit.data.splits import hold_out, with_missing
from umtkit.files import read_tokens, rereader

LONGEST_SENTENCE = 60  # a longer line is cut: linking words takes time in the cube of the length


@dataclass(frozen=True, eq=False)
class Texts:
    languages: tuple[str, str]
    corpora: Sequence[Corpus]
    held_out: Sequence[list[Sentence]]
    parallel: Parallel = NO_PAIRS  # its sentences are in the corpora too
    line_lengths: Sequence[float] = ()  # the means before long lines were cut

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
        """A text with no held-out file gives up a few of its own sentences."""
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
    """`lengths` counts those of the whole lines."""
    for line in filter(None, read_tokens(path)):
        if lengths is not None:
            lengths[len(line)] += 1
        yield from pieces(line, LONGEST_SENTENCE)
