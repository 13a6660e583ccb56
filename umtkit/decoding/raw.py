"""Translating raw text: its words go to a translator, and all else comes back as it was written.

`LanguageCheck` warns when such a text does not seem to be in the source language.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import chain, compress, groupby, islice, repeat

from umtkit.data.corpus import Sentence
from umtkit.decoding.conserving import Conserving, Signature
from umtkit.decoding.systems import Translator
from umtkit.runtime.progress import log
from umtkit.text.casing import Truecaser, capitalized, sentence_starts
from umtkit.text.glossary import NO_GLOSSARY, Glossary
from umtkit.text.labels import Labels
from umtkit.text.notes import Token
from umtkit.text.preprocessing import Preprocessing
from umtkit.text.scripts import UNSPACED_RUN, has_ideographs
from umtkit.text.source import Piece, SourceReader
from umtkit.text.spans import (
    Keeping,
    Kept,
    Spans,
    enclosing,
    is_number,
    is_tag,
    is_verbatim,
    signature,
)


class _WholeWords:
    """A translator of whole words, around one that reads and writes their parts."""

    def __init__(
        self, translator: Translator, reader: Preprocessing, writer: Preprocessing
    ) -> None:
        self._translator, self._reader, self._writer = translator, reader, writer

    def translate(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        inputs = [list(self._parts(sentence)) for sentence in sentences]
        return list(map(self._joined, sentences, self._translator.translate(inputs)))

    def _parts(self, sentence: Sentence) -> Iterator[str]:
        for kind, run in groupby(sentence, type):
            if issubclass(kind, Kept):
                yield from map(kind, chain.from_iterable(map(self._parts_to_copy, run)))
            else:
                yield from self._reader.segmented([*run])

    def _parts_to_copy(self, token: str) -> list[str]:
        """Cut a kept token into subwords, but only if the other language's would make it again."""
        parts = [token] if signature(token) else self._reader.segmented([token])
        return parts if self._writer.joined(parts) == [token] else [token]

    def _joined(self, source: Sentence, output: Sentence) -> Sentence:
        whole = {t for t in source if isinstance(t, Kept) and self._parts_to_copy(t) == [t]}
        runs = groupby(output, whole.__contains__)
        return [
            word for kept, run in runs for word in (run if kept else self._writer.joined([*run]))
        ]


class RawTranslator:
    """A translator of raw lines, which tokenizes them and restores case, spacing and spans."""

    def __init__(
        self,
        translator: Translator,
        reader: Preprocessing,
        writer: Preprocessing,
        sign: Signature = signature,
        keeps: Keeping = Keeping.ALL,
        glossary: Glossary = NO_GLOSSARY,
    ) -> None:
        words = _WholeWords(translator, reader, writer)
        self._translator = Conserving(words, sign, keeps)
        self._source = SourceReader(reader, writer, sign, glossary)
        self._writer, self._sign = writer, sign
        self._labels = Labels(reader.truecaser or Truecaser({}))

    def __call__(self, lines: list[str]) -> list[str]:
        """Translate each line, and leave its tabs, bullets and other labels in their places."""
        pieces = list(map(self._labels.apart, lines))
        made = iter(self._paragraphs([text for own in pieces for text in own[::2]]))
        for own in pieces:
            own[::2] = islice(made, len(own[::2]))
        return list(map("".join, pieces))

    def _paragraphs(self, lines: list[str]) -> list[str]:
        """Translate each line a sentence at a time, since a network drops parts of a paragraph."""
        paragraphs = list(map(self._source.sentences, lines))
        sentences = list(chain.from_iterable(paragraphs))
        outputs = iter(self._translated([[piece.word for piece in s] for s in sentences]))
        return [self._written(own, list(islice(outputs, len(own)))) for own in paragraphs]

    def _translated(self, sentences: list[Sentence]) -> list[Sentence]:
        """Translate the sentences that have words, and leave the others alone.

        A network would make a sentence of what has no word.
        """

        def has_words(sentence: Sentence) -> bool:
            words = (t for t in sentence if not (isinstance(t, Kept) or self._sign(t)))
            return any(map(str.isalpha, chain.from_iterable(words)))

        wanted = list(map(has_words, sentences))
        made = iter(self._translator.translate(list(compress(sentences, wanted))))
        return [next(made) if w else s for s, w in zip(sentences, wanted, strict=True)]

    def _matched(self, source: list[Piece], output: Sentence) -> Iterator[Piece | None]:
        """Give the source's piece for each protected token of the output, and None for others."""
        waiting: dict[str, deque[Piece]] = defaultdict(deque)
        keys = Spans.of([piece.word for piece in source], self._sign).keys
        for key, piece in compress(zip(keys, source, strict=True), keys):
            waiting[key].append(piece)
        for word in output:
            pieces = waiting.get(self._sign(word) or word)
            yield pieces.popleft() if pieces else None

    def _written(self, sources: list[list[Piece]], outputs: list[Sentence]) -> str:
        words = list(chain.from_iterable(outputs))
        pieces = list(chain.from_iterable(map(self._matched, sources, outputs)))
        cased = self._writer.cased(words, (piece.text for source in sources for piece in source))
        if pieces and pieces[0] and _is_subject(sources[0]):
            first = next((n for n, word in enumerate(words) if word[0].isalnum()), 0)
            cased[first] = self._writer.recased([words[first]], [p.text for p in sources[0]])[0]
        tokens: list[Token] = []
        has_terms = any(piece.is_term for piece in pieces if piece)
        firsts = sentence_starts(words) if has_terms else repeat(False)
        rows = zip(cased, firsts, [None, *pieces], pieces, strict=False)
        for word, starts, before, piece in rows:
            if piece is None and before and before.capital_follows:
                word = capitalized(word, self._writer.tokenizer.code)
            exact = piece.text if piece and not _may_change(piece) else ""
            if piece and piece.is_term and starts and exact.islower() and word[0].isupper():
                exact = capitalized(exact, self._writer.tokenizer.code)
            glued = _glued(before, word, piece)
            within_term = piece and piece.is_term and piece.tied is not None
            if (
                tokens
                and not within_term
                and (has_ideographs(word) or has_ideographs(tokens[-1].text))
            ):
                glued = glued or None  # the source's spaces say nothing about these
            tokens.append(Token(word, glued, exact))
        return self._writer.tokenizer.text_of(tokens)


def _is_subject(source: list[Piece]) -> bool:
    """Say whether a sentence starts with a placeholder, after which it has no capital."""
    word = next((piece.text for piece in source if piece.text[0].isalnum()), "")
    return (
        bool(source)
        and is_verbatim(source[0].text)
        and not is_tag(source[0].text)
        and word.islower()
    )


def _may_change(piece: Piece) -> bool:
    """Say whether a piece is written in the other language's way: a number, quote or bracket."""
    is_kept = isinstance(piece.word, Kept)
    return not is_kept and bool(is_number(piece.word) or enclosing(signature(piece.word)))


def _glued(before: Piece | None, word: str, piece: Piece | None) -> bool | None:
    """Say whether a word follows the one before with no space, or None to let the language say.

    A span keeps the spaces that it had.
    """
    if before and piece and before.number + 1 == piece.number and piece.tied is not None:
        return piece.tied
    sides = [before.glued_right if before else None, piece.glued_left if piece else None]
    if not (piece or word[0].isalnum()) and not sides[0]:
        return None  # punctuation
    if before and piece and not any(sides):
        return None  # new neighbours, of which one may be an opening bracket
    return next((side for side in sorted(sides, key=bool, reverse=True) if side is not None), None)


# Noticing that a text is not in the source language.

ENOUGH_WORDS = 1000  # after so many, the check stops looking
FEWEST_WORDS = 12  # needed to say that a text is in neither language
LEAST_KNOWN = 0.25  # the share of a text's words that the model should know
LEAD = 0.15  # a text is in the target language if that knows this share more of its words
_LETTERS_OF_A_PART = 4  # subwords can spell any word, but only in short parts

Translate = Callable[[list[str]], list[str]]


class LanguageCheck:
    """A check, by the words that a model knows, that its input is in the source language.

    Each sequence that it is given has the source language first.
    """

    def __init__(
        self,
        languages: Sequence[str],
        steps: Sequence[Preprocessing],
        vocabularies: Sequence[Collection[str]],
    ) -> None:
        self._languages, self._sides = languages, list(zip(steps, vocabularies, strict=True))
        self._words: list[str] = []
        self._done = False

    def warning_about(self, lines: Sequence[str]) -> str:
        """Give a warning if these lines and those before seem to be in the wrong language.

        Only one call gives a warning. The others give an empty string.
        """
        if self._done:
            return ""
        for line in lines:
            if len(self._words) < ENOUGH_WORDS:
                self._words += _words_of(line, self._sides[0][0])
        warning = self._warning(self._words[:ENOUGH_WORDS])
        self._done = bool(warning) or len(self._words) >= ENOUGH_WORDS
        return warning

    def before(self, translate: Translate) -> Translate:
        """Wrap `translate` so that it first checks its lines and logs any warning."""

        def checked(lines: list[str]) -> list[str]:
            if warning := self.warning_about(lines):
                log.warning("umt: warning: %s", warning)
            return translate(lines)

        return checked

    def _warning(self, words: list[str]) -> str:
        own, other = (_known(words, *side) for side in self._sides)
        source, target = self._languages
        if other - own > max(2, LEAD * len(words)):
            return f"the text looks like {target}, not {source}; swap the two languages"
        if len(words) >= FEWEST_WORDS and own < LEAST_KNOWN * len(words):
            known = f"the model knows only {own} of {len(words)} words"
            return f"{known}; check that the text is in {source}"
        return ""


def known_share(line: str, steps: Preprocessing, vocabulary: Collection[str]) -> float:
    """Give the share of a raw line's words that a model knows in one of its languages."""
    words = _words_of(line, steps)
    return _known(words, steps, vocabulary) / max(1, len(words))


def _words_of(line: str, steps: Preprocessing) -> list[str]:
    return [token.text for token in steps.tokenizer.cut(line) if token.text[:1].isalpha()]


def _known(words: list[str], steps: Preprocessing, vocabulary: Collection[str]) -> int:
    return sum(_is_known(word, steps, vocabulary) for word in words)


def _is_known(word: str, steps: Preprocessing, vocabulary: Collection[str]) -> bool:
    if steps.truecaser and steps.truecaser.usual(word):
        return True
    parts = steps.encode([word])
    if UNSPACED_RUN.match(word):
        return 2 * sum(part in vocabulary for part in parts) > len(parts)
    is_whole = len(parts) <= max(1, len(word) // _LETTERS_OF_A_PART)
    return is_whole and all(part in vocabulary or part.lower() in vocabulary for part in parts)
