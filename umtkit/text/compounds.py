"""Splitting compounds by the frequency of their parts, and joining them again.

Parts carry no marker, so they share their counts with the same words standing alone.
"""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import pairwise
from pathlib import Path

from umtkit.errors import InputError
from umtkit.files import write_lines
from umtkit.text.segmenter_settings import CompoundSettings

HEADER = "#umtkit compounds 1"
SHORTEST_PART = 4
LONGEST_COMPOUND = 48
LONGEST_LINK = 2


def _cuts(word: str, parts: Mapping[str, int]) -> Iterator[tuple[str, str, str]]:
    """Give each way to read `word` as a known part, some linking letters, and a rest."""
    if len(word) <= LONGEST_COMPOUND:
        for end in range(SHORTEST_PART, len(word) - SHORTEST_PART + 1):
            if word[:end] in parts:
                for start in range(end, min(end + LONGEST_LINK, len(word) - SHORTEST_PART) + 1):
                    yield word[:end], word[end:start], word[start:]


def counted_in(words: list[str]) -> list[str]:
    """Give what `CompoundSplitter.learn` needs counted in a sentence.

    That is its words, and the pairs of neighbours that could be a compound's parts.
    """
    pairs = pairwise(words)
    return words + [f"{a} {b}" for a, b in pairs if len(a) >= SHORTEST_PART <= len(b)]


class CompoundSplitter:
    """A segmenter that cuts compounds into words that the corpus also has on their own."""

    def __init__(self, parts: dict[str, int], links: list[str]) -> None:
        self._parts = parts  # words that a compound can be made of, with their counts
        self._links = links
        self._whole: dict[str, None] = {}  # words that only look like compounds
        self._joins: dict[tuple[str, ...], str] = {}
        self._splits: dict[str, tuple[str, ...]] = {}

    @classmethod
    def learn(
        cls, counts: Counter[str], counted: Counter[str], settings: CompoundSettings
    ) -> "CompoundSplitter":
        """Learn the parts, the linking letters and the joins from a corpus's counts.

        `counts` has the words, and `counted` the pairs of neighbours too, as from `counted_in`.
        """
        parts = {
            word: count
            for word, count in counts.most_common()
            if count >= settings.part_count and len(word) >= SHORTEST_PART
        }
        links = Counter(
            link
            for word in counts
            for _, link, rest in _cuts(word, parts)
            if rest in parts and parts[rest] > counts[word]
        )
        usual = [
            link for link, n in links.most_common() if n >= settings.link_share * links.total()
        ]
        splitter = cls(parts, [link for link in usual if link])
        splitter._keep_whole(counts, settings)
        # Join only what the corpus writes as one word more often than as several.
        for word, count in reversed(counts.most_common()):
            split = splitter._split(word)
            if len(split) > 1 and count >= min(counted[" ".join(two)] for two in pairwise(split)):
                splitter._joins[split] = word
        return splitter

    def _keep_whole(self, counts: Counter[str], settings: CompoundSettings) -> None:
        """Leave common words as they are, and those that merely have an affix."""
        splits = {word: split for word in counts if len(split := self._split(word)) > 1}
        bound: Counter[str] = Counter()
        for word, split in splits.items():
            bound.update(dict.fromkeys(split, counts[word]))
        affixes = {
            part for part, count in bound.items() if count > settings.affix_ratio * counts[part]
        }
        self._parts = {part: n for part, n in self._parts.items() if part not in affixes}
        self._whole = dict.fromkeys(w for w in splits if counts[w] >= settings.common)
        self._splits.clear()

    @classmethod
    def parse(cls, lines: list[str], path: Path) -> "CompoundSplitter":
        """Rebuild a splitter from its file's lines, header included; `path` is named in errors."""
        splitter = cls({}, [])
        for number, line in enumerate(lines[1:], 2):
            match line.split():
                case ["part", word, count] if count.isdecimal() and len(count) < 19:
                    splitter._parts[word] = max(1, int(count))
                case ["link", link]:
                    splitter._links.append(link)
                case ["whole", word]:
                    splitter._whole[word] = None
                case ["join", word, *split] if len(split) > 1:
                    splitter._joins[tuple(split)] = word
                case [_, *_]:
                    raise InputError("expected a link, part or join; learn it again", path, number)
        return splitter

    def write(self, path: Path) -> None:
        """Save the splitter as text, under the header by which its kind is recognised."""
        write_lines(path, [HEADER, *self.lines()])

    def lines(self) -> list[str]:
        """Give the links, parts, whole words and joins as the lines of a file, with no header."""
        links = [f"link {link}" for link in self._links]
        parts = [f"part {word} {count}" for word, count in self._parts.items()]
        joins = [f"join {word} {' '.join(split)}" for split, word in self._joins.items()]
        whole = [f"whole {word}" for word in self._whole]
        return [*links, *parts, *whole, *joins]

    def _split(self, word: str) -> tuple[str, ...]:
        """Give the reading of a word whose parts have the highest geometric mean count."""
        if word not in self._splits:
            readings: list[tuple[str, ...]] = [(word,)]
            for first, link, rest in () if word in self._whole else _cuts(word, self._parts):
                if not link or link in self._links:
                    others = self._split(rest)
                    if others[-1] in self._parts:
                        readings.append((first, *others))
            self._splits[word] = max(readings, key=self._mean_log_count)
        return self._splits[word]

    def _mean_log_count(self, split: tuple[str, ...]) -> float:
        return sum(math.log(self._parts.get(part, 1)) for part in split) / len(split)

    def apply(self, tokens: list[str]) -> list[str]:
        """Replace each compound by its parts, dropping any linking letters."""
        return [part for token in tokens for part in self._split(token)]

    def undo(self, parts: list[str]) -> list[str]:
        """Join the runs of parts that the corpus writes as one word, trying the longest first."""
        tokens, start = [], 0
        while start < len(parts):
            longest = min(LONGEST_COMPOUND // SHORTEST_PART, len(parts) - start)
            runs = (tuple(parts[start : start + size]) for size in range(longest, 1, -1))
            run = next((run for run in runs if run in self._joins), (parts[start],))
            tokens.append(self._joins.get(run, run[0]))
            start += len(run)
        return tokens
