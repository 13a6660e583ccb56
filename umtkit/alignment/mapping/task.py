"""What a method of `umt align` is given."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from umtkit.alignment.mapping.seeds import identical_strings, shared_numerals
from umtkit.embeddings.vectors import Vectors
from umtkit.errors import MethodFailed

SHARED = {"identical": identical_strings, "numerals": shared_numerals}


@dataclass(frozen=True, eq=False)
class Task:
    src: Vectors  # normalised
    tgt: Vectors
    dictionary: np.ndarray | None
    seed: int
    device: str
    report: dict[str, Any] = field(default_factory=dict)  # a method adds what it found out

    @property
    def spaces(self) -> tuple[np.ndarray, np.ndarray]:
        return self.src.matrix, self.tgt.matrix

    def shared(self, kind: str) -> np.ndarray:
        """The pairs of a kind, for a method that has nothing else to start from."""
        pairs = SHARED[kind](self.src, self.tgt)
        if not len(pairs):
            what = "string" if kind == "identical" else "numeral"
            raise MethodFailed(f"the vocabularies share no {what} as a seed; use --method auto")
        return pairs
