"""The alignment folder: two sets of vectors in one space, a lexicon each way, and a report.

An alignment of word vectors also saves its transform, so that more vectors can be mapped later.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from umtkit.data.texts import SIDES
from umtkit.embeddings.vectors import Vectors, read_vector_pair, write_vectors
from umtkit.errors import InputError
from umtkit.files import write_json
from umtkit.lexicon.csls import match_vectors, unit_length
from umtkit.lexicon.files import (
    FREQUENT_WORDS,
    Lexicon,
    entries_of,
    read_lexicon,
    write_lexicon,
)
from umtkit.lexicon.linear import Mapping
from umtkit.lexicon.search import Matches
from umtkit.lexicon.verdict import REPORT, Verdict, VerdictSettings
from umtkit.runtime.arrays import read_arrays, write_arrays
from umtkit.runtime.authorship import provenance
from umtkit.runtime.staging import staged_folder

# The transform from each language's own vectors to the shared space.

TRANSFORM = "transform.safetensors"


def centre_of(vectors: Vectors) -> np.ndarray:
    """Give the mean of the vectors, once each is scaled to unit length."""
    return unit_length(vectors.matrix).mean(axis=0, dtype=np.float64).astype(np.float32)


def centred(vectors: Vectors, centre: np.ndarray) -> np.ndarray:
    """Scale the vectors to unit length, subtract `centre`, and scale them again."""
    matrix = unit_length(vectors.matrix)
    matrix -= centre
    return unit_length(matrix)


@dataclass(frozen=True, eq=False)
class Transform:
    """The centring and the linear map that take each language's vectors to the shared space."""

    centres: tuple[np.ndarray, np.ndarray]
    mapping: Mapping

    def apply(self, side: int, vectors: Vectors) -> Vectors:
        """Map vectors of the source (0) or the target (1) language into the shared space.

        A vector's result does not depend on the others that come with it.
        """
        matrix = self.mapping[side]
        if vectors.dimension != len(matrix):
            raise InputError(
                f"the vectors have {vectors.dimension} dimensions but the transform takes "
                f"{len(matrix)}; give vectors from the model that was aligned"
            )
        return Vectors(vectors.words, unit_length(centred(vectors, self.centres[side]) @ matrix))

    def save(self, folder: Path) -> None:
        """Write the centres and the matrices to one file in an alignment folder."""
        centres = {f"{side}_centre": c for side, c in zip(SIDES, self.centres, strict=True)}
        write_arrays(folder / TRANSFORM, self.mapping._asdict() | centres)

    @classmethod
    def load(cls, folder: Path) -> "Transform":
        """Read the transform from a folder that `umt align` wrote."""
        if not (folder / TRANSFORM).is_file():
            raise InputError(f"has no {TRANSFORM}; give a folder that 'umt align' wrote", folder)
        arrays = read_arrays(folder / TRANSFORM)
        try:
            centres = arrays["src_centre"], arrays["tgt_centre"]
            return cls(centres, Mapping(arrays["src"], arrays["tgt"]))
        except KeyError as error:
            raise InputError(f"lacks the array {error}; align again", folder / TRANSFORM) from error


# Writing and reading the folder.

LEXICONS = ("src-tgt.tsv", "tgt-src.tsv")
CANDIDATES = 10


@dataclass(frozen=True, eq=False)
class Alignment:
    """What an aligner found: vectors in one space, matches both ways, and how good they are."""

    src: Vectors
    tgt: Vectors
    forward: Matches
    backward: Matches
    confirmed: float  # the share of frequent words whose translation is found again
    advice: str  # what to tell the user if that share is low
    report: dict[str, Any]
    transform: Transform | None = None
    floors: VerdictSettings = field(default_factory=VerdictSettings)
    of_two_texts: bool = False

    @property
    def verdict(self) -> Verdict:
        """The judgement of the forward lexicon as good, weak or failed, with samples."""
        best = (self.tgt.words[match] for match in self.forward.ids[:FREQUENT_WORDS, 0])
        translations = dict(zip(self.src.words, best, strict=False))
        return Verdict.of(self.confirmed, translations, self.advice, self.floors, self.of_two_texts)

    def write(self, folder: Path) -> None:
        """Write the alignment folder, which looks complete only once all its files are there."""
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
    """Write the forward and the backward lexicon under their usual names in a folder."""
    for name, lexicon in zip(LEXICONS, lexicons, strict=True):
        write_lexicon(folder / name, lexicon.items())


def read_lexicons(folder: Path) -> tuple[Lexicon, Lexicon]:
    """Read a folder's two lexicons: source to target, and then target to source."""
    if folder.is_file():
        raise InputError(f"is a file; give the folder that holds {' and '.join(LEXICONS)}", folder)
    return read_lexicon(folder / LEXICONS[0]), read_lexicon(folder / LEXICONS[1])


def read_shared_space(folder: Path) -> tuple[Vectors, Vectors]:
    """Read the source and the target vectors of an alignment folder."""
    return read_vector_pair(folder / "src.vec", folder / "tgt.vec")


def lexicon_from_vectors(src_path: Path, tgt_path: Path, retrieval: str) -> Lexicon:
    """Retrieve a source-to-target lexicon from two vector files that are already in one space."""
    src, tgt = read_vector_pair(src_path, tgt_path)
    matches = match_vectors(unit_length(src.matrix), unit_length(tgt.matrix), CANDIDATES, retrieval)
    return dict(entries_of(matches[0], src.words, tgt.words))
