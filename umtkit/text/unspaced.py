"""Finding words in a script that leaves no spaces between them, with no dictionary.

Words carry no marker, so each has one form. A space of the text is a token of its own.
"""

import io
from collections import Counter
from pathlib import Path

import regex

from umtkit.errors import InputError
from umtkit.files import write_lines
from umtkit.text.scripts import UNSPACED, UNSPACED_RUN, letters_of
from umtkit.text.verbatim import is_verbatim

HEADER = "#umtkit unspaced 1"
SPACE = "<space>"  # no token of Moses', which splits off the brackets
LONGEST_WORD = 12  # characters
CHARACTERS_PER_WORD = 400  # of text, for each word that is learned: more would be whole phrases
UNKNOWN_LOG_PROB = -30.0
_LONGEST_LEARNED_RUN = 256
_OTHER_SCRIPT = regex.compile(rf"([[\p{{L}}\p{{N}}]--[{UNSPACED}]][^{UNSPACED}]*)", regex.V1)


def _is_word(part: str) -> bool:
    return bool(UNSPACED_RUN.search(part)) or (
        any(map(str.isalnum, part)) and not is_verbatim(part)
    )


def _would_join(first: str, second: str) -> bool:
    return bool(UNSPACED_RUN.search(first + second)) and _is_word(first) and _is_word(second)


def by_script(tokens: list[str]) -> list[str]:
    """A name or a number within unspaced text becomes a token of its own."""
    cut = (
        _OTHER_SCRIPT.split(t) if not t.isascii() and UNSPACED_RUN.search(t) else [t]
        for t in tokens
    )
    return [part for parts in cut for part in parts if part]


class WordFinder:
    def __init__(self, log_probs: dict[str, float]) -> None:
        self._log_probs = log_probs

    @classmethod
    def learn(cls, counts: Counter[str], size: int) -> "WordFinder":
        """Up to `size` words beyond the letters, by SentencePiece's unigram model."""
        from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

        runs = [
            r[:_LONGEST_LEARNED_RUN] for t in counts.elements() for r in UNSPACED_RUN.findall(t)
        ]
        if not runs:
            raise InputError("no word is in a script without spaces; use another --method")
        words = min(size, sum(map(len, runs)) // CHARACTERS_PER_WORD)
        model = io.BytesIO()
        SentencePieceTrainer.train(
            sentence_iterator=iter(runs),
            model_writer=model,
            vocab_size=words + len({character for run in runs for character in run}) + 4,
            hard_vocab_limit=False,
            character_coverage=1.0,
            max_sentencepiece_length=LONGEST_WORD,
            add_dummy_prefix=False,
            normalization_rule_name="identity",
            minloglevel=2,
        )
        found = SentencePieceProcessor(model_proto=model.getvalue())
        scores = {found.id_to_piece(n): round(found.get_score(n), 3) for n in range(len(found))}
        return cls({word: score for word, score in scores.items() if UNSPACED_RUN.fullmatch(word)})

    @classmethod
    def parse(cls, lines: list[str], path: Path) -> "WordFinder":
        log_probs = {}
        for number, line in enumerate(lines[1:], 2):
            if found := regex.fullmatch(r"(\S+)\s+(-?[0-9]+\.?[0-9]*)\s*", line):
                log_probs[found[1]] = float(found[2])
            elif line.strip():
                raise InputError("expected a word and its score; learn it again", path, number)
        return cls(log_probs)

    def write(self, path: Path) -> None:
        write_lines(path, [HEADER, *map("{0[0]} {0[1]:.3f}".format, self._log_probs.items())])

    def _likeliest(self, text: str) -> list[str]:
        """No word ends between a letter and its marks."""
        letters = letters_of(text)
        best = [(0.0, 0)]  # the score up to each place, and where its last word starts
        for end in range(1, len(letters) + 1):
            ways, word = [(best[-1][0] + UNKNOWN_LOG_PROB, end - 1)], ""
            for start in range(end - 1, max(-1, end - 1 - LONGEST_WORD), -1):
                word = letters[start] + word
                if word in self._log_probs:
                    ways.append((best[start][0] + self._log_probs[word], start))
            best.append(max(ways))
        words, end = [], len(letters)
        while end:
            words.append("".join(letters[best[end][1] : end]))
            end = best[end][1]
        return words[::-1]

    def _cut(self, token: str) -> list[str]:
        if not UNSPACED_RUN.search(token):
            return [token]
        parts: list[str] = []
        for n, text in enumerate(_OTHER_SCRIPT.split(token)):
            for part in [text] if n % 2 else self._likeliest(text):
                if parts and not _would_join(parts[-1], part):  # such as a hyphen
                    parts[-1] += part
                else:
                    parts.append(part)
        return parts

    def apply(self, tokens: list[str]) -> list[str]:
        parts: list[str] = []
        for cut in map(self._cut, tokens):
            parts += [SPACE, *cut] if parts and _would_join(parts[-1], cut[0]) else cut
        return parts

    def undo(self, parts: list[str]) -> list[str]:
        texts = []
        for before, part in zip([SPACE, *parts], parts, strict=False):
            if part != SPACE:
                texts.append(part if before != SPACE and _would_join(before, part) else f" {part}")
        return "".join(texts).split()
