"""The ARPA text format of n-gram models, as KenLM and SRILM read and write it."""

import math
import re
from array import array
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from umtkit.errors import InputError
from umtkit.files import read_lines, write_lines
from umtkit.statistical.ngrams import ROOT, SPECIALS, UNK, NgramModel

SPECIAL_WORDS = ("<unk>", "<s>", "</s>")
LN_10 = math.log(10)
MISSING_LOG10_PROB = -100.0  # KenLM's score for <unk> in a model that lacks it
# A literal <s> in the text is written \<s>, and \<s> is written \\<s>. KenLM reserves <UNK> too.
_RESERVED = re.compile(r"\\*<((?i:unk)|/?s)>")
_LACKS_A_PART = "a part of this n-gram has no entry; make it again"


def write_arpa(path: Path, model: NgramModel) -> None:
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
    """The n-grams of one length, in flat arrays."""

    words: "array[int]"
    scores: "array[float]"  # a log10 probability and a back-off each
    lines: "array[int]"


def _sections(path: Path, ids: dict[str, int]) -> list[_Section]:
    """The 1-grams add their words to `ids`."""
    sections: list[_Section] = []
    order = 0
    lines = read_lines(path)
    for number, line in enumerate(lines, 1):
        # Not any white space: a word may hold a no-break space.
        fields = line.replace("\t", " ").split(" ")
        if "" in fields and not (fields := list(filter(None, fields))):
            continue
        if len(fields) == 1 and fields[0] == f"\\{order + 1}-grams:":
            order += 1
            sections.append(section := _Section(array("i"), array("f"), array("q")))
        elif order and fields[0] == "\\end\\":
            deque(lines, maxlen=0)  # a compressed file's checksum comes last
            return sections
        elif order:
            try:
                backoff = fields.pop() if len(fields) == order + 2 else 0
                scores = float(fields[0]), float(backoff)
            except ValueError:
                scores = math.nan, 0
            if len(fields) != order + 1 or not sum(scores) < math.inf:
                cause = f"expected a score, {order} word(s) and perhaps a back-off"
                raise InputError(f"{cause}; correct the line", path, number)
            if order == 1:
                # Some tools spell it <UNK>. After an <unk>, that is a word of the text.
                if fields[1].lower() == "<unk>" and UNK not in section.words:
                    ids[fields[1]] = ids.pop("<unk>")
                ids.setdefault(fields[1], len(ids))
            try:
                section.words.extend(map(ids.__getitem__, fields[1:]))
            except KeyError as error:
                raise InputError(_LACKS_A_PART, path, number) from error
            section.scores.extend(scores)
            section.lines.append(number)
    cause = "stops before \\end\\" if order else "is not an ARPA file"
    raise InputError(f"{cause}; make it again with 'umt train-lm'", path)


def read_arpa(path: Path) -> NgramModel:
    ids = {word: number for number, word in enumerate(SPECIAL_WORDS)}
    sections = _sections(path, ids)
    scores = [np.tile([MISSING_LOG10_PROB, 0], (1 + len(ids), 1))]  # the root, and words
    scores[0][1 + np.array(sections[0].words)] = np.reshape(sections[0].scores, (-1, 2))
    keys = np.arange(-1, len(ids))  # of each node, in order: its parent and its last word
    for order, section in enumerate(sections[1:], 2):
        words = np.reshape(section.words, (-1, order))
        parents = 1 + words[:, 0].astype(np.int64)
        for column in words.T[1:-1]:
            wanted = parents << 32 | column
            parents = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
            for row in np.flatnonzero(keys[parents] != wanted)[:1]:
                raise InputError(_LACKS_A_PART, path, section.lines[row])
        more, rows = np.unique(parents << 32 | words[:, -1], return_index=True)
        keys = np.concatenate([keys, more])
        scores.append(np.reshape(section.scores, (-1, 2))[rows])
    keys[0] = scores[0][0] = 0
    log_probs, backoffs = np.concatenate(scores).clip(MISSING_LOG10_PROB, -MISSING_LOG10_PROB).T
    names = (word for word, number in ids.items() if number >= SPECIALS)
    return NgramModel(
        [word.removeprefix("\\") if _RESERVED.fullmatch(word) else word for word in names],
        (keys >> 32).astype(np.int32),
        keys.astype(np.int32),
        (log_probs * LN_10).astype(np.float32),
        (backoffs * LN_10).astype(np.float32),
    )
