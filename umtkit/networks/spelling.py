"""Spelling tokens in a pretrained encoder's pieces, in a way that can be undone.

A full stop or a comma clings to the token before it, as in the text that the encoder learned from.
Wherever pieces would then part within a token, as in `U.S.`, a piece of our own joins them.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, NamedTuple, Self

import regex

from umtkit.data.corpus import Sentence
from umtkit.text.scripts import romanized
from umtkit.text.spans import Kept, signature

TOKENIZER = "tokenizer.json"
LONGEST_SPAN = 12  # pieces that are shown of a token that can only be copied
_is_mark = regex.compile(r"\p{Terminal_Punctuation}").fullmatch


class SpecialPieces(NamedTuple):
    """The ids of the encoder's special symbols, and of our own piece that joins two others."""

    start: int
    end: int
    mask: int
    unknown: int
    join: int  # the first id after the encoder's own


class Spelling:
    """A reversible mapping between a text's tokens and a pretrained encoder's pieces."""

    def __init__(self, tokenizer: Any, special: SpecialPieces, added: Sequence[str] = ()) -> None:
        """Wrap a tokenizer of the tokenizers library, with the `added` pieces that it lacks."""
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # a text's own "<mask>" is text
        self._tokenizer, self.special, self.added = tokenizer, special, list(added)
        self._added_ids = {piece: special.join + n for n, piece in enumerate(added, 1)}
        self._continuing = getattr(tokenizer.model, "continuing_subword_prefix", None) or ""
        self._pieces_of = lru_cache(1 << 18)(self._spelled)
        self.starts_word = lru_cache(None)(self._starts_word)
        self.is_mark = lru_cache(None)(self._is_mark)

    @classmethod
    def of(cls, pretrained: Any, size: int, words: Iterable[str]) -> Self:
        """Spell with a tokenizer of transformers, and add the letters of `words` that it lacks."""
        names = ("cls", "sep", "mask", "unk")
        ids = [getattr(pretrained, f"{name}_token_id") for name in names]
        if None in ids:
            raise ValueError(f"its tokenizer has no {names[ids.index(None)]} token")
        plain = cls(pretrained.backend_tokenizer, SpecialPieces(*ids, join=size))  # type: ignore[misc]
        lacking = {piece for word in words for piece in plain._cut(word) if isinstance(piece, str)}
        return cls(pretrained.backend_tokenizer, plain.special, sorted(lacking))

    def __deepcopy__(self, _memo: dict[int, Any]) -> Self:
        return self

    @property
    def size(self) -> int:
        """The number of pieces: the encoder's own, the joining one and the added ones."""
        return self.special.join + 1 + len(self.added)

    def stand_ins(self) -> list[int]:
        """Give the encoder's most similar piece for the joining piece and for each added one."""
        letters = (romanized(piece.removeprefix(self._continuing)) for piece in self.added)
        found = (self._tokenizer.token_to_id(own) for own in letters)
        return [self.special.unknown, *(self.special.unknown if n is None else n for n in found)]

    def _cut(self, token: str) -> list[int | str]:
        """Give the encoder's ids, and the text of each piece that it lacks."""
        text = f" {token}"
        found = self._tokenizer.encode(text, add_special_tokens=False)
        pieces: list[int | str] = []
        for piece, (start, end) in zip(found.ids, found.offsets, strict=True):
            if piece not in self.special:
                pieces.append(piece)
                continue
            for letter in text[start:end].strip():
                spelled = self._continuing + letter if pieces else letter
                known = self._tokenizer.token_to_id(spelled)
                pieces.append(spelled if known is None else known)
        return pieces

    def _text(self, piece: int) -> str:
        if piece >= self.special.join:
            return ["", *self.added][piece - self.special.join]
        return self._tokenizer.id_to_token(piece) or ""

    def _starts_word(self, piece: int) -> bool:
        """Say whether the encoder's own decoder puts a space before the piece."""
        text = self._tokenizer.decoder.decode(["a", self._text(piece)])
        return piece != self.special.join and text.startswith("a ")

    def _is_mark(self, piece: int) -> bool:
        return bool(_is_mark(self._text(piece))) and not self.starts_word(piece)

    def _parts_before(self, piece: int, following: int | None) -> bool:
        """Say whether a piece starts a token, as a mark does unless a word goes on after it."""
        if not self.is_mark(piece):
            return self.starts_word(piece)
        return (
            following in (None, self.special.join)
            or self.starts_word(following)
            or self.is_mark(following)
        )

    def _spelled(self, token: str) -> tuple[int, ...]:
        unknown = self.special.unknown
        ids = [
            self._added_ids.get(piece, unknown) if isinstance(piece, str) else piece
            for piece in self._cut(token)
        ] or [unknown]
        if self.is_mark(ids[-1]) and self.token_of(ids) == self._text(ids[-1]):
            return (ids[-1],)
        spelled = ids[:1]
        for piece, following in pairwise([*ids[1:], None]):
            assert piece is not None
            spelled += [self.special.join] * self._parts_before(piece, following) + [piece]
        return tuple(spelled)

    def pieces_of(self, token: str) -> tuple[int, ...]:
        """Give a token's piece ids, at most LONGEST_SPAN of them if it can only be copied."""
        is_copied = isinstance(token, Kept) or signature(token)
        return self._pieces_of(token)[: LONGEST_SPAN if is_copied else None]

    def ids(self, sentence: Sentence) -> list[int]:
        """Give the piece ids of a whole sentence, with no start or end symbol."""
        return list(chain.from_iterable(map(self.pieces_of, sentence)))

    def token_of(self, ids: Sequence[int]) -> str:
        """Give the text that these pieces spell, as one token with no spaces."""
        return "".join(self._tokenizer.decoder.decode(list(map(self._text, ids))).split())

    def token_starts(self, ids: Sequence[int]) -> list[int]:
        """Give the place at which each token of these pieces starts."""
        rows = enumerate(zip([None, *ids], ids, [*ids[1:], None], strict=False))
        return [
            place
            for place, (before, piece, following) in rows
            if not place or (before != self.special.join and self._parts_before(piece, following))
        ]

    def save(self, folder: Path) -> dict[str, Any]:
        """Write the tokenizer, and return what else `load` needs."""
        self._tokenizer.save(str(folder / TOKENIZER), pretty=False)
        return {"special": self.special._asdict(), "added": self.added}

    @classmethod
    def load(cls, folder: Path, entry: dict[str, Any]) -> Self:
        """Read the spelling from the tokenizer that `save` wrote and the entry that it returned."""
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        return cls(tokenizer, SpecialPieces(**entry["special"]), entry["added"])
