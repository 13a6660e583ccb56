"""The alignment folder: two sets of vectors in one space, a lexicon each way, and a report."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from umtkit.alignment.files.lexicon import (
    FREQUENT_WORDS,
    Lexicon,
    entries_of,
    read_lexicon,
    write_lexicon,
)
from umtkit.alignment.mapping.transform import Transform
from umtkit.alignment.retrieval.csls import match_vectors, unit_length
from umtkit.alignment.retrieval.search import Matches
from umtkit.alignment.verdict.verdict import REPORT, Verdict, VerdictSettings
from umtkit.embeddings.vectors import Vectors, read_vector_pair, write_vectors
from umtkit.errors import InputError
from umtkit.files import write_json
from umtkit.runtime.authorship import provenance
from umtkit.runtime.staging import staged_folder

LEXICONS = ("src-tgt.tsv", "tgt-src.tsv")
CANDIDATES = 10


@dataclass(frozen=True, eq=False)
class Alignment:
    src: Vectors
    tgt: Vectors
    forward: Matches
    backward: Matches
    confirmed: float  # the share of frequent words whose translation is found again
    advice: str  # for when that is low
    report: dict[str, Any]
    transform: Transform | None = None
    floors: VerdictSettings = field(default_factory=VerdictSettings)
    of_two_texts: bool = False

    @property
    def verdict(self) -> Verdict:
        best = (self.tgt.words[match] for match in self.forward.ids[:FREQUENT_WORDS, 0])
        translations = dict(zip(self.src.words, best, strict=False))
        return Verdict.of(self.confirmed, translations, self.advice, self.floors, self.of_two_texts)

    def write(self, folder: Path) -> None:
        src, tgt = self.src.words, self.tgt.words
        with staged_folder(folder, REPORT) as staged:
            write_vectors(staged / "src.vec", self.src)
            write_vectors(staged / "tgt.vec", self.tgt)
            write_lexicon(staged / LEXICONS[0], entries_of(self.forward, src, tgt))
            write_lexicon(staged / LEXICONS[1], entries_of(self.backward, tgt, src))
            if self.transform:
                self.transform.save(staged)
            sizes = {"src_words": len(src), "tgt_words": len(tgt)}
            write_json(staged / REPORT, self.verdict.record() | self.report | sizes | provenance())


def write_lexicons(folder: Path, lexicons: tuple[Lexicon, Lexicon]) -> None:
    for name, lexicon in zip(LEXICONS, lexicons, strict=True):
        write_lexicon(folder / name, lexicon.items())


def read_lexicons(folder: Path) -> tuple[Lexicon, Lexicon]:
    if folder.is_file():
        raise InputError(f"is a file; give the folder that holds {' and '.join(LEXICONS)}", folder)
    return read_lexicon(folder / LEXICONS[0]), read_lexicon(folder / LEXICONS[1])


def read_shared_space(folder: Path) -> tuple[Vectors, Vectors]:
    return read_vector_pair(folder / "src.vec", folder / "tgt.vec")


def lexicon_from_vectors(src_path: Path, tgt_path: Path, retrieval: str) -> Lexicon:
    """The lexicon of two vector files that are already in one space."""
    src, tgt = read_vector_pair(src_path, tgt_path)
    matches = match_vectors(unit_length(src.matrix), unit_length(tgt.matrix), CANDIDATES, retrieval)
    return dict(entries_of(matches[0], src.words, tgt.words))
