"""How often the verdict is right, on real successes and on failures made from them.

    python benchmarks/verdict.py --texts fr.tok en.tok fr-en.txt --vectors fr.vec en.vec fr-en.txt

Both options can be repeated, with the same target language: each source is then also aligned
with an unrelated target. The truth is the P@1 of the 1,000 most frequent words.
"""

import argparse
import random
import tempfile
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from umtkit.alignment.counts import CountSettings, induce_lexicon
from umtkit.alignment.folder import Alignment, read_lexicons
from umtkit.alignment.methods import align_vectors
from umtkit.data.corpus import Corpus, Sentence
from umtkit.data.texts import Texts
from umtkit.embeddings.vectors import Vectors, read_vectors
from umtkit.evaluation.precision import word_precision
from umtkit.files import read_tokens, write_tokens
from umtkit.lexicon.csls import normalized
from umtkit.lexicon.dictionary import dictionary_pairs
from umtkit.lexicon.files import FREQUENT_WORDS, Lexicon, entries_of, read_lexicon
from umtkit.lexicon.linear import main_directions
from umtkit.lexicon.verdict import Verdict
from umtkit.training.phrase_rounds import PhraseSettings, train_phrase

WORDS = 5000
SAMPLE_TOKENS = (15_000, 40_000, 80_000, 200_000)
PHRASE_TOKENS = 40_000  # train-phrase runs on the cases of this size
Case = tuple[str, str, Lexicon, Verdict, Path]  # command, name, result, its verdict, dictionary


def case(command: str, name: str, alignment: Alignment, gold: Path) -> Case:
    entries = entries_of(alignment.forward, alignment.src.words, alignment.tgt.words)
    return command, name, dict(entries), alignment.verdict, gold


def text_cases(given: list[list[Path]], seed: int) -> Iterator[Case]:
    rng = random.Random(seed)

    def sample(path: Path, tokens: int) -> list[Sentence]:
        lines = list(read_tokens(path))
        return rng.sample(lines, min(len(lines), tokens * len(lines) // sum(map(len, lines))))

    def shuffled(lines: list[Sentence]) -> list[Sentence]:
        words = [word for line in lines for word in line]
        stream = iter(rng.sample(words, len(words)))
        return [list(islice(stream, len(line))) for line in lines]

    for number, (src, tgt, gold) in enumerate(given):
        other = given[number - len(given) // 2][1]
        pairs = {("", n): (sample(src, n), sample(tgt, n)) for n in SAMPLE_TOKENS}
        for size in (PHRASE_TOKENS, SAMPLE_TOKENS[-1]):
            x, y = pairs["", size]
            pairs["shuffled", size] = shuffled(x), shuffled(y)
            if other != tgt:
                pairs[f"with {other.name}", size] = x, sample(other, size)
        for (kind, size), sides in pairs.items():
            name = f"{src.name} {kind} {size}"
            alignment = induce_lexicon(*map(Corpus.of, sides), CountSettings(max_words=WORDS))
            yield case("induce", name, alignment, gold)
            if size == PHRASE_TOKENS:
                yield "train-phrase", name, *phrase_result(alignment, sides), gold


def phrase_result(
    alignment: Alignment, sides: tuple[list[Sentence], ...]
) -> tuple[Lexicon, Verdict]:
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        alignment.write(work / "induced")
        paths = work / "src", work / "tgt"
        for path, lines in zip(paths, sides, strict=True):
            write_tokens(path, lines)
        texts = Texts.read(("src", "tgt"), paths)
        train_phrase(texts, work / "induced", PhraseSettings(rounds=3), work / "phrase")
        return read_lexicons(work / "phrase")[0], Verdict.read(work / "phrase")


def vector_cases(given: list[list[Path]], seed: int) -> Iterator[Case]:
    rng = np.random.default_rng(seed)

    def noisy(vectors: Vectors, signal: float) -> Vectors:
        noise = normalized(rng.standard_normal(vectors.matrix.shape, np.float32))
        return Vectors(vectors.words, signal * normalized(vectors.matrix) + noise)

    def narrowed(vectors: Vectors, dimensions: int) -> Vectors:
        return Vectors(
            vectors.words, main_directions(normalized(vectors.matrix), WORDS, dimensions)
        )

    for number, (src_path, tgt_path, gold) in enumerate(given):
        paths = src_path, tgt_path, given[number - 1][1]
        src, tgt, other = (read_vectors(path, WORDS) for path in paths)
        known = rng.permutation(dictionary_pairs(gold, src.index, tgt.index))
        common = min(src.dimension, other.dimension)
        runs = {
            "default": (src, tgt, "auto", None),
            "structure": (src, tgt, "structure", None),
            "noisy": (noisy(src, 1), noisy(tgt, 1), "auto", None),
            "random": (src, noisy(tgt, 0), "auto", None),
            f"with {paths[2].name}": (narrowed(src, common), narrowed(other, common), "auto", None),
            **{f"{n} pairs": (src, tgt, "procrustes", known[:n]) for n in (10, 100, 1000)},
        }
        for name, (x, y, method, pairs) in runs.items():
            alignment = align_vectors(x, y, method, dictionary=pairs, seed=seed)
            yield case("align", f"{src_path.name} {name}", alignment, gold)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--texts", "--vectors"):
        files = ("SRC", "TGT", "DICTIONARY")
        parser.add_argument(name, type=Path, nargs=3, metavar=files, action="append", default=[])
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    tally: Counter[tuple[str, str, str]] = Counter()
    for cases in (text_cases(given.texts, given.seed), vector_cases(given.vectors, given.seed)):
        for command, name, lexicon, verdict, gold in cases:
            frequent = dict(islice(lexicon.items(), FREQUENT_WORDS))
            right = word_precision(frequent, read_lexicon(gold))["p@1"]
            truth = "30% or more" if right >= 30 else "5% to 30%" if right >= 5 else "under 5%"
            tally[command, truth, verdict.verdict] += 1
            found = f"{verdict.confirmed:.0%} confirmed, {verdict.verdict}"
            print(f"{command} {name}: {right:.0f}% right, {found}", flush=True)
    print("| command | right | failed | weak | good |")
    for command, truth in sorted({key[:2] for key in tally}):
        counts = (str(tally[command, truth, name]) for name in ("failed", "weak", "good"))
        print(f"| {command} | {truth} |", " | ".join(counts), "|")


if __name__ == "__main__":
    main()
