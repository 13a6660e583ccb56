"""Cutting words into subwords with subword-nmt or SentencePiece.

Undoing them gives every token back.
"""

import io
import re
from collections import Counter
from contextlib import redirect_stderr
from pathlib import Path

from umtkit.errors import InputError
from umtkit.files import write_lines
from umtkit.runtime.staging import staged_file

CONTINUES = "@@"
WORD_START = "▁"
_BYTE = re.compile("<0x[0-9A-F]{2}>")  # how byte fallback spells a character that a model lacks


class BytePairs:
    """A segmenter by byte-pair encoding, with subword-nmt's codes.

    Each part but a word's last ends in `@@`.
    """

    def __init__(self, codes: list[str], vocabulary: set[str] | None = None) -> None:
        from subword_nmt.apply_bpe import BPE

        self._codes = codes
        # subword-nmt exits on codes without a merge, so add one that no token can match.
        self._bpe = BPE(io.StringIO("\n".join([*codes, "\t \t"])), vocab=vocabulary)

    @classmethod
    def learn(cls, counts: Counter[str], merges: int) -> "BytePairs":
        """Learn up to so many `merges` from the counts of words."""
        from subword_nmt.learn_bpe import learn_bpe

        if all(len(word) == 1 for word in counts):
            raise InputError("every token is one character, so nothing can be merged; skip bpe")
        codes = io.StringIO()
        with redirect_stderr(io.StringIO()):  # it draws a progress bar even in a log
            learn_bpe([f"{word} {n}" for word, n in counts.items()], codes, merges, is_dict=True)
        return cls(codes.getvalue().rstrip("\n").split("\n"))

    @classmethod
    def parse(cls, lines: list[str], path: Path) -> "BytePairs":
        """Check and load the lines of a file of codes; `path` is named in errors."""
        if not re.fullmatch(r"#version: 0\.[12]", lines[0].strip()):
            raise InputError(
                "is not a model from 'umt bpe learn'; subword-nmt codes start with '#version: 0.2'",
                path,
            )
        codes = []
        for number, line in enumerate(lines, 1):
            # To subword-nmt any other white space is a letter, even a tab.
            parts = re.findall("[^ ]+", line)
            if len(parts) != 2:
                parts = re.findall("[^ \t]+", line)
            if len(parts) == 2:
                codes.append(" ".join(parts))
            elif line.strip():
                raise InputError("a merge is two parts; correct or delete the line", path, number)
        return cls(codes)

    def write(self, path: Path) -> None:
        """Save the codes in subword-nmt's own format."""
        write_lines(path, self._codes)

    def limited_to(self, vocabulary: set[str]) -> "BytePairs":
        """Give a copy that cuts further any part that is not in `vocabulary`."""
        return BytePairs(self._codes, vocabulary | {" "})  # an empty set would mean no limit

    def apply(self, tokens: list[str]) -> list[str]:
        """Cut tokens into subwords, marking with `@@` each one that its word goes on after."""
        parts: list[str] = []
        for token in tokens:
            parts += self._bpe.segment_tokens([token])
            if parts[-1].endswith(CONTINUES):  # a literal @@ must not read as the marker
                parts[-1:] = [parts[-1][:-1] + CONTINUES, "@"]
        return parts

    @staticmethod
    def undo(parts: list[str]) -> list[str]:
        """Join each part that ends in `@@` to the next."""
        return "".join(p[:-2] if p.endswith(CONTINUES) else f"{p} " for p in parts).split()


class SentencePieces:
    """A segmenter that wraps a SentencePiece model.

    A word's first part starts with `▁`.
    """

    MAGIC = b"\x15\x00\x00\x00\x00\x18"  # the score and type fields of its first, reserved piece
    _LITERAL_MARK = "\U000f2581"  # private use: stands for a `▁` in the text itself
    _LONGEST_WORD = 256

    def __init__(self, model: bytes, vocabulary: set[str] | None = None) -> None:
        from sentencepiece import SentencePieceProcessor

        self._model = model
        self._vocabulary = vocabulary
        self._processor = SentencePieceProcessor(model_proto=model)

    @classmethod
    def learn(cls, counts: Counter[str], size: int) -> "SentencePieces":
        """Train a BPE model of up to `size` pieces on the counts of words."""
        from sentencepiece import SentencePieceTrainer

        needed = len({character for word in counts for character in word}) + 4
        if size < needed:
            raise InputError(f"the text's characters alone need {needed} pieces; raise --size")
        model = io.BytesIO()
        # Given words, not lines, it has no long line to skip.
        words = (word[: cls._LONGEST_WORD] for word in counts.elements())
        SentencePieceTrainer.train(
            sentence_iterator=words,
            model_writer=model,
            model_type="bpe",
            vocab_size=size,
            hard_vocab_limit=False,
            character_coverage=1.0,
            normalization_rule_name="identity",
            minloglevel=2,
        )
        return cls(model.getvalue())

    @classmethod
    def parse(cls, content: bytes, path: Path) -> "SentencePieces":
        """Load a model from the bytes of its file; `path` is named in errors."""
        try:
            return cls(content)
        except RuntimeError as error:
            raise InputError("is a damaged SentencePiece model; copy it again", path) from error

    def write(self, path: Path) -> None:
        """Save the model in SentencePiece's own format."""
        with staged_file(path) as staged:
            staged.write_bytes(self._model)

    def limited_to(self, vocabulary: set[str]) -> "SentencePieces":
        """Give a copy that cuts further any part that is not in `vocabulary`."""
        return SentencePieces(self._model, vocabulary)

    def apply(self, tokens: list[str]) -> list[str]:
        """Cut tokens into pieces, marking the start of each word with `▁`."""
        line = " ".join(tokens).replace(WORD_START, self._LITERAL_MARK)
        parts = self._processor.encode(line, out_type=str)
        return [kept for part in parts for kept in self._cut(part)]

    def _cut(self, part: str) -> list[str]:
        if _BYTE.fullmatch(part) and self._processor.is_byte(self._processor.piece_to_id(part)):
            return [part]
        # A literal <0xC3> must not read as a byte.
        kept = self._within_vocabulary(part)
        return [p for piece in kept for p in (piece if _BYTE.fullmatch(piece) else [piece])]

    def _within_vocabulary(self, part: str) -> list[str]:
        if self._vocabulary is None:
            return [part]
        kept = []
        while part:
            end = next((n for n in range(len(part), 1, -1) if part[:n] in self._vocabulary), 1)
            kept.append(part[:end])
            part = part[end:]
        return kept

    @classmethod
    def undo(cls, parts: list[str]) -> list[str]:
        """Join pieces into tokens, decoding any that stand for single bytes."""
        encoded = (bytes.fromhex(p[3:5]) if _BYTE.fullmatch(p) else p.encode() for p in parts)
        line = b"".join(encoded).decode(errors="replace").replace(WORD_START, " ")
        return line.replace(cls._LITERAL_MARK, WORD_START).split()


def undo_by_markers(parts: list[str]) -> list[str]:
    """Undo either kind of subwords with no model at hand.

    The first part tells which kind it is, as SentencePiece marks a line's start.
    """
    return (SentencePieces if parts and parts[0][0] == WORD_START else BytePairs).undo(parts)
