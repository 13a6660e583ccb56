"""The ARPA text format of n-gram models, as KenLM and SRILM read and write it."""

import math
import re
from collections import deque
from collections.abc import Iterator
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np

from umtkit.errors import InputError
from umtkit.files import read_lines, write_lines
from umtkit.statistical.ngrams import BOS, EOS, ROOT, SPECIALS, UNK, NgramModel

SPECIAL_WORDS = ("<unk>", "<s>", "</s>")
LN_10 = math.log(10)
MISSING_LOG10_PROB = -100.0  # KenLM's score for <unk> in a model that lacks it
# A literal <s> in the text is written \<s>, and \<s> is written \\<s>. KenLM reserves <UNK> too.
_RESERVED = re.compile(r"\\*<((?i:unk)|/?s)>")
_UNSEEN_UNK = b" "  # stands for the unknown word until the file has spelled it
_LINES_AT_ONCE = 100_000
_LACKS_A_PART = "a part of this n-gram has no entry; make it again"


def write_arpa(path: Path, model: NgramModel) -> None:
    """Write a model as ARPA text, escaping the words that the format reserves."""
    escaped = (f"\\{word}" if _RESERVED.fullmatch(word) else word for word in model.words)
    names = [*SPECIAL_WORDS, *escaped]
    ends = [1]
    while ends[-1] < len(model.parents):
        ends.append(int(np.flatnonzero(model.parents < ends[-1])[-1]) + 1)
    sections = list(enumerate(map(slice, ends, ends[1:]), 1))

    def lines() -> Iterator[str]:
        yield "\\data\\"
        yield from (f"ngram {order}={nodes.stop - nodes.start}" for order, nodes in sections)
        prefixes, first = [""], ROOT
        for order, nodes in sections:
            yield f"\n\\{order}-grams:"
            parents, words = model.parents[nodes].tolist(), model.last_words[nodes].tolist()
            texts = [prefixes[p - first] + names[w] for p, w in zip(parents, words, strict=True)]
            scores = (
                (values[nodes] / LN_10).tolist() for values in (model.log_probs, model.backoffs)
            )
            for text, log_prob, backoff in zip(texts, *scores, strict=True):
                yield f"{log_prob:.7g}\t{text}" + (f"\t{backoff:.7g}" if backoff else "")
            prefixes, first = [f"{text} " for text in texts], nodes.start
        yield "\n\\end\\"

    write_lines(path, lines())


class _Section(NamedTuple):
    """The n-grams of one length."""

    words: np.ndarray  # [n-grams, length]
    scores: np.ndarray  # [n-grams, 2]: a log10 probability and a back-off
    lines: np.ndarray


def _number(field: bytes) -> float:
    try:
        return float(field)
    except ValueError:
        return math.nan


def _parsed(
    lines: list[str], first: int, order: int, ids: dict[bytes, int], path: Path
) -> _Section:
    """Parse many lines of n-grams at once, and add the words of 1-grams to `ids`.

    `first` is the number of the first line.
    """
    # Bytes are split at ASCII white space only, so a word may hold a no-break space.
    text = "\n".join(["", *lines, ""]).encode()
    fields, codes = np.array(text.split(), object), np.frombuffer(text, np.uint8)
    is_space = (codes == 32) | ((codes >= 9) & (codes <= 13))
    starts = np.searchsorted(
        np.flatnonzero(is_space[:-1] > is_space[1:]), np.flatnonzero(codes == 10)
    )
    widths, numbers = np.diff(starts), first + np.arange(len(lines))
    starts, widths, numbers = (column[widths > 0] for column in (starts[:-1], widths, numbers))
    scores, backs_off = np.zeros((len(starts), 2), np.float32), widths == order + 2
    with np.errstate(over="ignore", invalid="ignore"):
        scores[:, 0] = np.fromiter(map(_number, fields[starts]), float)
        scores[backs_off, 1] = np.fromiter(
            map(_number, fields[starts[backs_off] + order + 1]), float
        )
        is_right = (backs_off | (widths == order + 1)) & (scores.sum(axis=1) < math.inf)
    for number in numbers[~is_right][:1]:
        cause = f"expected a score, {order} word(s) and perhaps a back-off"
        raise InputError(f"{cause}; correct the line", path, number)
    words = fields[starts[:, None] + np.arange(1, order + 1)].ravel()
    for word in words if order == 1 else ():
        # Some tools spell it <UNK>. After an <unk>, that is a word of the text.
        if word.lower() == b"<unk>" and _UNSEEN_UNK in ids:
            ids[word] = ids.pop(_UNSEEN_UNK)
        ids.setdefault(word, len(ids))
    known = np.fromiter(map(ids.get, words, repeat(-1)), np.int32, len(words)).reshape(-1, order)
    for number in numbers[(known < 0).any(axis=1)][:1]:
        raise InputError(_LACKS_A_PART, path, number)
    return _Section(known, scores, numbers)


def _sections(path: Path, ids: dict[bytes, int]) -> list[_Section]:
    parts: list[list[_Section]] = []
    lines, waiting, first = read_lines(path), list[str](), 0
    for number, line in enumerate(lines, 1):
        title = line.strip(" \t") if "\\" in line else ""
        is_title = title and title in (f"\\{len(parts) + 1}-grams:", "\\end\\")
        if is_title or len(waiting) == _LINES_AT_ONCE:
            if parts:
                parts[-1].append(_parsed(waiting, first, len(parts), ids, path))
            waiting, first = [], number + bool(is_title)
        if not is_title:
            waiting.append(line)
        elif title != "\\end\\":
            parts.append([])
        elif parts:
            deque(lines, maxlen=0)  # a compressed file's checksum comes last
            return [_Section(*map(np.concatenate, zip(*own, strict=True))) for own in parts]
    if parts:
        _parsed(waiting, first, len(parts), ids, path)
    cause = "stops before \\end\\" if parts else "is not an ARPA file"
    raise InputError(f"{cause}; make it again with 'umt train-lm'", path)


def read_arpa(path: Path) -> NgramModel:
    """Read a model from ARPA text, turning its scores from base 10 into natural logs."""
    ids = {_UNSEEN_UNK: UNK, b"<s>": BOS, b"</s>": EOS}
    sections = _sections(path, ids)
    scores = [np.tile([MISSING_LOG10_PROB, 0], (1 + len(ids), 1))]  # the root, and words
    scores[0][1 + sections[0].words[:, 0]] = sections[0].scores
    keys = np.arange(-1, len(ids))  # of each node, in order: its parent and its last word
    for section in sections[1:]:
        words = section.words
        parents = 1 + words[:, 0].astype(np.int64)
        for column in words.T[1:-1]:
            wanted = parents << 32 | column
            parents = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
            for row in np.flatnonzero(keys[parents] != wanted)[:1]:
                raise InputError(_LACKS_A_PART, path, section.lines[row])
        more, rows = np.unique(parents << 32 | words[:, -1], return_index=True)
        keys = np.concatenate([keys, more])
        scores.append(section.scores[rows])
    keys[0] = scores[0][0] = 0
    log_probs, backoffs = np.concatenate(scores).clip(MISSING_LOG10_PROB, -MISSING_LOG10_PROB).T
    names = (word.decode() for word, number in ids.items() if number >= SPECIALS)
    return NgramModel(
        [word.removeprefix("\\") if _RESERVED.fullmatch(word) else word for word in names],
        (keys >> 32).astype(np.int32),
        keys.astype(np.int32),
        (log_probs * LN_10).astype(np.float32),
        (backoffs * LN_10).astype(np.float32),
    )
