"""Reading a user's dictionary or glossary, with its columns turned the right way round."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from umtkit.errors import InputError
from umtkit.files import read_lines
from umtkit.lexicon.files import as_known, lexicon_of, read_between
from umtkit.lexicon.word_lists import number_in, table_of
from umtkit.runtime.progress import log

Entry = tuple[list[str], list[str]]  # its tokens in each language
Index = dict[str, int]  # each word's row
Cutter = Callable[[str], list[str | None]]  # an entry as a text's tokens; None for an unknown one

LONGEST_TERM = 10_000  # characters
_ROWS_TO_JUDGE_BY = 2000
_RARER = 5  # a word whose rank is this many times worse in one language belongs to the other


def dictionary_pairs(path: Path, src: Index, tgt: Index, labels: Sequence[str] = ()) -> np.ndarray:
    """Read a dictionary's pairs of single known words, as [n, 2] rows of the two vocabularies."""
    pairs, _ = usable_entries(
        path, lambda w: [as_known(w, src)], lambda w: [as_known(w, tgt)], labels
    )
    return np.array([(src[word], tgt[other]) for (word,), (other,) in pairs])


def usable_entries(
    path: Path, src: Cutter, tgt: Cutter, labels: Sequence[str] = ()
) -> tuple[list[Entry], int]:
    """Give the entries whose tokens are all known, and the number of the others.

    A scored lexicon lists guesses, so only each word's top candidate counts, and only if no other
    word claims it with a higher score.
    """
    lexicon, names_languages = read_between(path, labels)
    entries = [
        (word, translation, score)
        for word, candidates in lexicon.items()
        for translation, score in candidates
        if score == candidates[0][1]
    ]
    best_claim = {translation: score for _, translation, score in sorted(entries, key=_score)}
    trusted = [entry[:2] for entry in entries if entry[2] == best_claim[entry[1]]]
    pairs = _known(trusted, src, tgt)
    # Names and loan words fit either way round, so a few pairs prove nothing.
    turned = [] if names_languages else _known([pair[::-1] for pair in trusted], src, tgt)
    if 2 * len(pairs) < len(turned):
        _say_turned(path)
        pairs = turned
    if not pairs:
        raise InputError("no pair has two known words; check the two languages", path)
    log.info("%s: %d of %d pairs have two known words", path, len(pairs), len(trusted))
    return pairs, len(trusted) - len(pairs)


def _known(pairs: list[tuple[str, str]], src: Cutter, tgt: Cutter) -> list[Entry]:
    cut = ((src(word), tgt(other)) for word, other in pairs)
    return [
        (list(filter(None, a)), list(filter(None, b))) for a, b in cut if a and b and all(a + b)
    ]


def _score(entry: tuple[str, str, float]) -> float:
    return entry[2]


def _say_turned(path: Path) -> None:
    remedy = "title them with their languages if that is wrong"
    log.warning("%s: its columns fit the other order, so they are turned round; %s", path, remedy)


def in_fitting_order(
    pairs: list[tuple[str, str]], words: Sequence[Iterable[str]], path: Path
) -> list[tuple[str, str]]:
    """Swap the sides of all pairs if they fit the two languages far better that way.

    `words` has each language's words, most frequent first.
    """
    src, tgt = ({w.lower(): n for n, w in reversed(list(enumerate(own, 10)))} for own in words)

    def side(text: str) -> int:
        """Give 1 for a text of the first language, -1 for one of the second, or 0."""
        ranks = [
            (src.get(w, math.inf), tgt.get(w, math.inf)) for w in re.findall(r"\w+", text.lower())
        ]
        lead = sum((_RARER * a < b) - (_RARER * b < a) for a, b in ranks)
        return (lead > 0) - (lead < 0)

    votes = [vote for a, b in islice(pairs, _ROWS_TO_JUDGE_BY) for vote in (side(a), -side(b))]
    if votes.count(-1) < max(2 * votes.count(1) + 1, min(2, len(pairs))):
        return pairs
    _say_turned(path)
    return [(b, a) for a, b in pairs]


def read_glossary(
    path: Path, labels: Sequence[str] = (), words: Sequence[Iterable[str]] = ((), ())
) -> dict[str, str]:
    """Give each term with its first translation, either of which may have several words.

    `words` are those of the two languages, for a file that does not name them.
    """
    table = table_of(lines := list(read_lines(path)), path, labels)
    for number, cells in table.rows:
        is_spaced = not any(mark in lines[number - 1] for mark in "\t;,|")
        if is_spaced and len(cells) > 2 and number_in(cells[2]) is None:
            cause = "does not show where the term ends"
            raise InputError(f"{cause}; put a tab before its translation", path, number)
        if max(map(len, cells[:2])) > LONGEST_TERM:
            cause = f"has a term of over {LONGEST_TERM:,} characters"
            raise InputError(f"{cause}; give a term and its translation on each line", path, number)
    lexicon = lexicon_of(table.rows, path)
    pairs = [(term, translation) for term in lexicon for translation, _ in lexicon[term]]
    terms: dict[str, str] = {}
    for term, translation in (
        pairs if table.names_languages else in_fitting_order(pairs, words, path)
    ):
        terms.setdefault(term, translation)
    return terms
