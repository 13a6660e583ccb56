"""What can be seen, before any training, to doom a run or to spoil its scores."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from umtkit.data.leaks import leaked_lines
from umtkit.files import plain_tokens, read_lines, read_tokens
from umtkit.runtime.processes import count_lines

ENOUGH_TOKENS = 100_000
FEWEST_USES = 20  # of a word on average. A smaller text will do if its words repeat that often
MOST_SINGLETONS = 0.25  # of the tokens
MOST_OVERLAP = 0.3  # unrelated English texts reach that, and English with French 0.1
MOST_FOREIGN = 0.03  # of the lines
FOREIGN_ODDS = 1.5  # for each word of such a line, that it is from the other text
SAMPLED_LINES = 20_000


def word_overlap(counts: Sequence[Counter[str]]) -> float:
    """The share of running words that two texts have in common, from 0 to 1."""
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


def _about_language(path: Path, own: Counter[str], other: Counter[str]) -> Iterator[str]:
    totals = own.total(), other.total()
    step = 1 + totals[0] // (20 * SAMPLED_LINES)
    foreign = judged = 0
    for tokens in islice(read_tokens(path), 0, None, step):
        if len(words := list(filter(str.isalpha, tokens))) >= 4:
            # The line's own use of a word is no evidence.
            odds = ((other[w] + 0.5) / totals[1] / ((own[w] - 0.5) / totals[0]) for w in words)
            foreign += sum(map(math.log, odds)) > len(words) * math.log(FOREIGN_ODDS)
            judged += 1
    if foreign > MOST_FOREIGN * judged:
        share = f"{foreign / judged:.0%} of the lines of {path}"
        yield f"{share} seem to be in the other text's language; take them out"


def about_leaks(leaked: Mapping[Path, Sequence[str]]) -> Iterator[str]:
    remedy = "take them out of it, or the scores will be too high"
    for path, lines in leaked.items():
        if lines:
            yield f"the training text has {len(lines):,} of the sentences of {path}; {remedy}"


def warnings_about(
    texts: Sequence[Path], tests: Sequence[Path] = (), training: Sequence[Path] = ()
) -> list[str]:
    """`texts` have the two languages' tokens. `tests` are sought in `training`, else in those."""
    counts = [count_lines(plain_tokens, read_lines(path)) for path in texts]
    found = [line for pair in zip(texts, counts, strict=True) for line in _about_size(*pair)]
    if (overlap := word_overlap(counts)) > MOST_OVERLAP:
        found.append(
            f"{texts[0]} and {texts[1]} share {overlap:.0%} of their words; "
            "check that they are in two languages, with one in each"
        )
    for path, own, other in zip(texts, counts, counts[::-1], strict=True):
        found += _about_language(path, own, other)
    return found + list(about_leaks(leaked_lines(tests, training or texts)))
