"""Checking texts, before any training, for what would doom a run or spoil its scores."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean

from umtkit.data.leaks import leaked_lines
from umtkit.data.sifting import guesser_for, sample_of
from umtkit.files import plain_tokens, read_lines
from umtkit.runtime.streams import count_lines

ENOUGH_TOKENS = 100_000
FEWEST_USES = 20  # of a word on average. A smaller text will do if its words repeat that often
MOST_SINGLETONS = 0.25  # of the tokens
MOST_OVERLAP = 0.3  # unrelated English texts reach that, and English with French 0.1
MOST_FOREIGN = 0.03  # of the lines


def word_overlap(counts: Sequence[Counter[str]]) -> float:
    """Give the share of running words that two texts have in common, from 0 to 1."""
    first, second = (Counter({w: n for w, n in text.items() if w.isalpha()}) for text in counts)
    totals = first.total(), second.total()
    return sum(
        min(first[w] / totals[0], second[w] / totals[1]) for w in first.keys() & second.keys()
    )


def _about_size(path: Path, counts: Counter[str]) -> Iterator[str]:
    tokens, singletons = counts.total(), sum(count == 1 for count in counts.values())
    if tokens < min(ENOUGH_TOKENS, max(FEWEST_USES * len(counts), ENOUGH_TOKENS // 10)):
        yield f"{path} has only {tokens:,} tokens; give {ENOUGH_TOKENS:,} or more"
    elif singletons > MOST_SINGLETONS * tokens:
        yield (
            f"{singletons / tokens:.0%} of the tokens of {path} occur only once; cut its words "
            "further, with --subwords sentencepiece"
        )


def _about_language(path: Path, other: Path) -> Iterator[str]:
    own, theirs = (partial(read_lines, text) for text in (path, other))
    foreign = fmean(map(guesser_for(own, theirs).is_foreign, sample_of(own)))
    if foreign > MOST_FOREIGN:
        share = f"{foreign:.0%} of the lines of {path}"
        yield f"{share} seem to be in the other text's language; take them out with 'umt sift'"


def about_leaks(leaked: Mapping[Path, Sequence[str]]) -> Iterator[str]:
    """Give a warning for each test file that has sentences in the training text."""
    remedy = "take them out of it, or the scores will be too high"
    for path, lines in leaked.items():
        if lines:
            yield f"the training text has {len(lines):,} of the sentences of {path}; {remedy}"


def warnings_about(
    texts: Sequence[Path], tests: Sequence[Path] = (), training: Sequence[Path] = ()
) -> list[str]:
    """List the warnings about two texts: too small, too alike, mixed, or holding test sentences.

    `texts` have the two languages' tokens. `tests` are sought in `training`, or else in `texts`.
    """
    counts = [count_lines(plain_tokens, read_lines(path)) for path in texts]
    found = [line for pair in zip(texts, counts, strict=True) for line in _about_size(*pair)]
    if (overlap := word_overlap(counts)) > MOST_OVERLAP:
        found.append(
            f"{texts[0]} and {texts[1]} share {overlap:.0%} of their words; "
            "check that they are in two languages, with one in each"
        )
    found += [*_about_language(texts[0], texts[1]), *_about_language(texts[1], texts[0])]
    return found + list(about_leaks(leaked_lines(tests, training or texts)))
