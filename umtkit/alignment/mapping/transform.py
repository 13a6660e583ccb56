"""The saved way from each language's own vectors to the shared space."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from umtkit.alignment.mapping.linear import Mapping
from umtkit.alignment.retrieval.csls import unit_length
from umtkit.data.parallel import SIDES
from umtkit.embeddings.vectors import Vectors
from umtkit.errors import InputError
from umtkit.runtime.arrays import read_arrays, write_arrays

TRANSFORM = "transform.safetensors"


def centre_of(vectors: Vectors) -> np.ndarray:
    return unit_length(vectors.matrix).mean(axis=0, dtype=np.float64).astype(np.float32)


def centred(vectors: Vectors, centre: np.ndarray) -> np.ndarray:
    matrix = unit_length(vectors.matrix)
    matrix -= centre
    return unit_length(matrix)


@dataclass(frozen=True, eq=False)
class Transform:
    centres: tuple[np.ndarray, np.ndarray]
    mapping: Mapping

    def apply(self, side: int, vectors: Vectors) -> Vectors:
        """A vector's result does not depend on the others that come with it."""
        matrix = self.mapping[side]
        if vectors.dimension != len(matrix):
            raise InputError(
                f"the vectors have {vectors.dimension} dimensions but the transform takes "
                f"{len(matrix)}; give vectors from the model that was aligned"
            )
        return Vectors(vectors.words, unit_length(centred(vectors, self.centres[side]) @ matrix))

    def save(self, folder: Path) -> None:
        centres = {f"{side}_centre": c for side, c in zip(SIDES, self.centres, strict=True)}
        write_arrays(folder / TRANSFORM, self.mapping._asdict() | centres)

    @classmethod
    def load(cls, folder: Path) -> "Transform":
        if not (folder / TRANSFORM).is_file():
            raise InputError(f"has no {TRANSFORM}; give a folder that 'umt align' wrote", folder)
        arrays = read_arrays(folder / TRANSFORM)
        try:
            centres = arrays["src_centre"], arrays["tgt_centre"]
            return cls(centres, Mapping(arrays["src"], arrays["tgt"]))
        except KeyError as error:
            raise InputError(f"lacks the array {error}; align again", folder / TRANSFORM) from error
