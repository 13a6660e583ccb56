"""Score each method of `umt align` under both kinds of retrieval, or one method over many seeds.

python benchmarks/align_methods.py es.vec en.vec TEST_DICTIONARY --train DICTIONARY
python benchmarks/align_methods.py es.vec en.vec TEST_DICTIONARY --method auto --seeds 10 --rename
"""

import argparse
import time
from pathlib import Path

from gold import answerable

from umtkit.alignment.folder import Alignment
from umtkit.alignment.methods import METHODS, align_vectors
from umtkit.config import with_overrides
from umtkit.embeddings.vectors import Vectors, read_vector_pair
from umtkit.evaluation.precision import word_precision
from umtkit.lexicon.csls import match_vectors
from umtkit.lexicon.dictionary import dictionary_pairs
from umtkit.lexicon.files import Lexicon, entries_of

ROWS = {  # method, whether it gets the training dictionary, and settings
    "linear": ("linear", True, []),
    "Procrustes": ("procrustes", True, []),
    "Procrustes, refined": ("procrustes", True, ["refinements=5"]),
    "default, with the dictionary": ("auto", True, []),
    "adversarial": ("adversarial", False, ["refinements=0"]),
    "adversarial, refined": ("adversarial", False, []),
    "default": ("auto", False, []),
}


def precisions(alignment: Alignment, words: list[str], gold: Lexicon) -> list[float]:
    """P@1 by nearest neighbour, and by CSLS. `words` are the source words' real names."""
    src, tgt = alignment.src, alignment.tgt
    rows = [row for row, word in enumerate(words) if word in gold]
    nearest = match_vectors(src.matrix[rows], tgt.matrix, 1, "nearest")[0]
    lexicons = (
        entries_of(nearest, [words[row] for row in rows], tgt.words),
        entries_of(alignment.forward, words, tgt.words),
    )
    return [word_precision(dict(entries), gold)["p@1"] for entries in lexicons]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("src", "tgt", "test", "--train"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--method", choices=METHODS, help="in place of the table")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--rename", action="store_true", help="so that no string is shared")
    parser.add_argument("--max-words", type=int)
    given = parser.parse_args()
    src, tgt = read_vector_pair(given.src, given.tgt, given.max_words)
    gold, words = answerable(given.test, tgt), src.words
    known = dictionary_pairs(given.train, src.index, tgt.index) if given.train else None
    if given.rename:
        src = Vectors([f"word {row}" for row in range(len(src))], src.matrix)
    rows = {given.method: (given.method, known is not None, [])} if given.method else ROWS
    print("| method | seed | nearest | CSLS | verdict | seconds |")
    for name, (method, supervised, overrides) in rows.items():
        settings = with_overrides(METHODS[method].defaults, overrides)
        for seed in range(1, given.seeds + 1):
            started, dictionary = time.perf_counter(), known if supervised else None
            alignment = align_vectors(src, tgt, method, settings, dictionary=dictionary, seed=seed)
            seconds = time.perf_counter() - started
            scores = " | ".join(f"{score:.1f}" for score in precisions(alignment, words, gold))
            verdict = alignment.verdict.verdict
            print(f"| {name} | {seed} | {scores} | {verdict} | {seconds:.0f} |", flush=True)


if __name__ == "__main__":
    main()
