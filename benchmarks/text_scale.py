"""Time and peak memory of the text stages and of the data loader, on any number of lines.

    python benchmarks/text_scale.py text.fr WORK --lang fr --lines 50000 500000 5000000

A text that is too short is repeated, with each line's words rotated so that `clean` keeps it. So
the vocabulary stops growing there. Run nothing else meanwhile.
"""

import argparse
import subprocess
import sys
from collections.abc import Iterator
from itertools import count, islice
from multiprocessing import get_context
from pathlib import Path

from stages import print_costs

from umtkit.files import read_lines, write_lines
from umtkit.runtime.journal import JOURNAL, journaled

UMT = Path(sys.executable).with_name("umt")
STAGES = """
clean raw -o clean
tokenize --lang {0} clean -o cased
train-truecaser cased -o truecaser
tokenize --lang {0} --tokens --lowercase cased -o tokens
bpe learn --method auto tokens -o subwords
bpe apply --model subwords tokens -o segmented
hold-out segmented --part train -o train
"""


def repeated(path: Path) -> Iterator[str]:
    for turn in count():
        for words in map(str.split, read_lines(path)):
            yield " ".join(words[turn:] + words[:turn])


def load(work: Path) -> None:
    """What a trainer does before its first step."""
    import numpy as np

    from umtkit.data.corpus import Corpus, token_batches
    from umtkit.data.texts import read_pieces

    with journaled(work / JOURNAL, "the loader", work / "batches"):
        corpus = Corpus.of(read_pieces(work / "train"))
        sample = corpus.sentences(corpus.sample(500_000, np.random.default_rng(1)))
        token_batches(list(map(len, sample)), 800)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--lang", required=True)
    parser.add_argument("--lines", type=int, nargs="+", required=True)
    given = parser.parse_args()
    for lines in given.lines:
        work = given.work / str(lines)
        write_lines(work / "raw", islice(repeated(given.text), lines))
        for stage in STAGES.format(given.lang).strip().split("\n"):
            subprocess.run([UMT, "-q", "--journal", JOURNAL, *stage.split()], cwd=work, check=True)
        loader = get_context("spawn").Process(target=load, args=[work])
        loader.start()
        loader.join()
        print(f"{lines:,} lines")
        print_costs(work)


if __name__ == "__main__":
    main()
