"""Reading a text to translate: what a model is to see of each token, and how it was written.

`Names` picks out the names, which are kept. `SourceReader` cuts a paragraph into sentences of
pieces, with its names, protected spans and glossary terms marked.
"""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, takewhile
from typing import NamedTuple

import regex

from umtkit.text.casing import Truecaser, sentence_starts
from umtkit.text.glossary import NO_GLOSSARY, Glossary, Matcher
from umtkit.text.labels import SUPERSCRIPTS
from umtkit.text.notes import Token
from umtkit.text.preprocessing import Preprocessing
from umtkit.text.scripts import UNSPACED_RUN, script_of
from umtkit.text.sentences import sentence_spans
from umtkit.text.spans import (
    MARKUP,
    QUOTE,
    UNIT,
    Kept,
    Name,
    enclosing,
    is_number,
    is_tag,
    is_verbatim,
)

# Telling names from other words.

RARE = 5  # a word with fewer occurrences is too rare to learn a translation for
TITLE_SHARE = 0.6  # if a larger share of a line's words have capitals, it is a heading
PRIOR_WORDS = 5  # the weight, in words, of a shorter ending's share of names in a longer one's
COMMON_ODDS = 0.1  # an unseen word that starts a sentence is no name if its odds are lower


def _edges(word: str) -> tuple[list[str], list[str]]:
    """Give a word's beginnings and its endings, from the shortest."""
    word, sizes = word.lower(), range(1, 5)
    return [f"{word[:size]}-" for size in sizes], [f"-{word[-size:]}" for size in sizes]


def _script_of(word: str) -> str:
    return script_of(next(filter(str.isalpha, word), "a"))


def _script(truecaser: Truecaser) -> str:
    return _script_of(max(truecaser.counts, key=truecaser.counts.__getitem__, default="a"))


class Names:
    """A judge of which words are names, by their capitals, with no list of names or other words."""

    def __init__(self, source: Preprocessing, target: Preprocessing) -> None:
        self._own, self._other = (side.truecaser or Truecaser({}) for side in (source, target))
        self._splitter = source.segmenter
        self._script = _script(self._own)
        self._one_script = self._script == _script(self._other)

    def among(self, words: Sequence[str], starts: Iterable[int] = ()) -> set[str]:
        """Give those of a sentence's words that are names, to be kept rather than translated.

        `starts` has the places of words that start a quotation.
        """
        first = {word for word, starts in zip(words, sentence_starts(words), strict=True) if starts}
        first.update(words[place] for place in starts)
        words = [word for word in words if not is_verbatim(word)]
        cased = [word for word in words if word.lower() != word.upper()]
        capitalised = [word for word in cased if not word.islower()]
        if len("".join(cased)) < sum(map(str.isalpha, "".join(words))) / 2:
            return set(capitalised)  # in a script that has no capitals of its own
        if not self._own.counts:
            return {word for word in capitalised if not (word.istitle() or word.isupper())}
        heading = len(capitalised) > TITLE_SHARE * len(cased)
        return {
            w
            for w in capitalised
            if len(w) > 1 and self._is_name(w, not (heading or w in first or w.isupper()))
        }

    def _is_name(self, word: str, marked: bool) -> bool:
        """Say whether a capitalised word is a name to keep, by how both languages write it.

        A capital is `marked` if neither a sentence's start nor a heading explains it.
        """
        usual = self._own.usual(word)
        if usual is None and not self._one_script:  # it is to be written in the other script
            return _script_of(word) != self._script
        if usual is None and self._own.capitalises_nouns and self._is_compound(word):
            return False
        if usual is None:
            return marked or not word.istitle() or not self._is_spelled_as_common(word)
        if (
            self._own.capitalises_nouns or not self._one_script
        ):  # the lexicon may know its other spelling
            return False
        if usual.islower():  # such as Bush
            return marked and self._other.counts.get(word, 0) >= self._own.counts.get(word, 0) / 2
        # The other language has its own word for a name that it seldom spells so.
        count = self._own.counts[usual]
        return count < RARE or self._other.counts.get(usual, 0) > count / 2

    @cached_property
    def _rare_edges(self) -> dict[bool, Counter[str]]:
        """The counts of rare words' beginnings and endings, by whether a capital is usual."""
        runs = {True: Counter[str](), False: Counter[str]()}
        for form, count in self._own.counts.items():
            if count < RARE and form.isalpha() and self._own.usual(form) == form:
                runs[not form.islower()].update(chain([""], *_edges(form)))
        return runs

    def _is_spelled_as_common(self, word: str) -> bool:
        """Say whether the rare words that begin and end as this one does are seldom names."""
        if self._other.usual(word) == word:
            return False
        names, others = self._rare_edges[True], self._rare_edges[False]
        usual = (names[""] + 1) / (names[""] + others[""] + 2)
        odds = usual / (1 - usual)
        for runs in _edges(word):
            share = usual
            for run in runs:
                share = (names[run] + PRIOR_WORDS * share) / (
                    names[run] + others[run] + PRIOR_WORDS
                )
            odds *= share / (1 - share) * (1 - usual) / usual
        return odds < COMMON_ODDS

    def _is_compound(self, word: str) -> bool:
        return self._splitter is not None and len(self._splitter.apply([word.lower()])) > 1


# Cutting a paragraph into pieces.

_is_unit = regex.compile(rf"(?:{UNIT})\.?").fullmatch
_is_year = regex.compile(r"(?:1[5-9]|20)\d\d").fullmatch
_is_emoji = regex.compile(r"[\p{Extended_Pictographic}\p{Regional_Indicator}]").match
_around_apostrophes = regex.compile("(')").split
_with_footnote = regex.compile(
    rf"({SUPERSCRIPTS})?([\p{{L}}\p{{M}}'-]{{3,}}+)({SUPERSCRIPTS})?"
).fullmatch
_is_footnote = regex.compile(SUPERSCRIPTS).fullmatch
_closes = regex.compile(r"[\p{Terminal_Punctuation}\p{Pe}]").match


class Piece(NamedTuple):
    """A source token as the model sees it, with what it takes to write it in the output."""

    word: str  # as the model sees it
    text: str  # as it was written
    number: int  # its place in its paragraph
    tied: bool | None  # whether it was glued to the piece before, if that is to stay
    glued_left: bool | None  # whether it is glued to a word; None if the output's language decides
    glued_right: bool | None
    capital_follows: bool  # a quotation, or a sentence after a colon, starts with a capital
    is_term: bool = False  # whether it is from a glossary, and so in the other language already


def _with_units(tokens: Sequence[Token]) -> Iterator[Token]:
    """Join each amount and its unit into one kept token.

    After a year, a single letter is a word and not a unit.
    """
    amount = None
    for token in tokens:
        is_unit = amount and _is_unit(token.text)
        if amount and is_unit and not (len(token.text) == 1 and _is_year(amount.text)):
            text = amount.text + ("" if token.glued else " ") + token.text
            yield Token(Kept(text), amount.glued)
            amount = None
            continue
        if amount:
            yield amount
        amount = token if is_number(token.text) and token.text[-1] != "." else None
        if not amount:
            yield token
    if amount:
        yield amount


def _quote_sides(tokens: Sequence[Token]) -> dict[int, bool]:
    """Say of each straight quote, by its place, whether it opens a quotation.

    A single one with no partner is an apostrophe.
    """
    sides, waiting = {}, dict[str, int]()
    for place, (text, glued, _) in enumerate(tokens):
        if text in (QUOTE, "'"):
            after = tokens[place + 1] if place + 1 < len(tokens) else Token(" ", False)
            clings_left = bool(glued) and tokens[place - 1].text not in "([{:-'\""
            clings_right = bool(after.glued) and not _closes(after.text)
            opens = clings_right if clings_left != clings_right else text not in waiting
            if text == QUOTE:
                sides[place] = opens
            if opens and (text == QUOTE or not clings_left):
                waiting[text] = place
            elif text in waiting:
                sides |= {waiting.pop(text): True, place: False}
    return sides


class SourceReader:
    """A reader that turns raw paragraphs into pieces, marking those that must be copied.

    `reader` is the source language's preprocessing, and `writer` the target's. `sign` gives a
    token's signature, which is empty for an ordinary word.
    """

    def __init__(
        self,
        reader: Preprocessing,
        writer: Preprocessing,
        sign: Callable[[str], str],
        glossary: Glossary = NO_GLOSSARY,
    ) -> None:
        self._reader, self._names, self._sign = reader, Names(reader, writer), sign
        self._truecaser = reader.truecaser or Truecaser({})
        self._writer, self._terms = writer, Matcher(glossary, self._tokens)

    def _tokens(self, text: str) -> list[Token]:
        return [part for token in self._reader.tokenizer.cut(text) for part in self._known(token)]

    def sentences(self, paragraph: str) -> list[list[Piece]]:
        """Cut a paragraph into sentences of pieces, with glossary terms already translated."""
        tokens = list(_with_units(self._terms.set_apart(self._tokens(paragraph))))
        quotes = _quote_sides(tokens)
        texts = [QUOTE if place in quotes else token.text for place, token in enumerate(tokens)]
        nested = {place for place in quotes if tokens[place].text == "'"}
        if len(nested) == len(quotes):
            nested.clear()
        terms = self._terms.find(tokens)
        within_terms = {n for span, _ in terms for n in range(span.start, span.stop - 1)}
        unbroken = [t if t.isalnum() or n not in within_terms else "X" for n, t in enumerate(texts)]
        sentences, waiting = [], terms[::-1]
        for span in sentence_spans(unbroken if terms else texts):
            places = range(span.start, span.stop)
            starts = {n for n in places if self._starts_within(tokens, quotes, n)}
            own_starts = {n - span.start for n in starts}
            words = self._truecaser.truecase(texts[span], own_starts)
            names = self._names.among(words, own_starts)
            pieces = []
            for place, word in zip(places, words, strict=True):
                is_exact = place in nested or self._is_code(tokens, place)
                kept = Kept if is_exact else Name if word in names else None
                pieces.append(self._piece(tokens, place, word, kept, quotes.get(place), starts))
            own = []
            while waiting and waiting[-1][0].start < span.stop:
                own.append(waiting.pop())
            sentences.append(list(self._with_terms(pieces, own)) if own else pieces)
        return sentences

    def _with_terms(self, pieces: list[Piece], terms: list[tuple[slice, str]]) -> Iterator[Piece]:
        """Put each term's translation in its place, and move tags within the term to its ends."""
        done, offset = 0, pieces[0].number
        for span, translation in terms:
            term = pieces[span.start - offset : span.stop - offset]
            tags = [piece for piece in term[1:-1] if is_tag(piece.text)]
            opening = list(takewhile(lambda piece: piece.text[1] != "/", tags))
            yield from (*pieces[done : span.start - offset], *opening)
            yield from (*self._translation(term[0], term[-1], translation), *tags[len(opening) :])
            done = span.stop - offset
        yield from pieces[done:]

    def _translation(self, first: Piece, last: Piece, translation: str) -> list[Piece]:
        """Give a term's translation as words that must be copied together."""
        tokens = self._writer.tokenizer.cut(translation)
        words = (token.text for token in tokens)
        lowered = map(self._writer.lower, words) if self._writer.lowercase else words
        return [
            # Numbered apart from the source's pieces, whose spacing says nothing about these.
            Piece(
                Kept(word),
                token.written or token.text,
                n - (first.number + 1) * (len(translation) + 2),
                token.glued if n else None,
                None,
                None,
                last.capital_follows and n == len(tokens) - 1,
                is_term=True,
            )
            for n, (word, token) in enumerate(zip(lowered, tokens, strict=True))
        ]

    @cached_property
    def _cuts_at_apostrophes(self) -> bool:
        """Whether no word of the model's text had an apostrophe, as when Moses' rules cut it."""
        return not any("'" in form for form in self._truecaser.counts)

    def _known(self, token: Token) -> list[Token]:
        """Cut a token into parts, if the model knows only those."""
        text, usual = token.text, self._truecaser.usual
        if token.written and MARKUP.fullmatch(token.written):  # with its spaces
            return [Token(Kept(token.written), token.glued)]
        if not text.isascii() and self._sign(text) and (noted := _with_footnote(text)):
            own = enumerate(filter(None, noted.groups()))
            return [Token(part, number > 0 or token.glued) for number, part in own]
        if text.isalnum() or usual(text) or self._sign(text):
            return [token]
        parts = [text] if text else []
        if text.endswith(".") and usual(text[:-1]) and text[:-1].islower() and len(text) > 3:
            parts = [text[:-1], "."]
        elif len(text) > 1 and self._cuts_at_apostrophes:
            cut = list(filter(None, _around_apostrophes(text)))
            parts = cut if all(part == "'" or usual(part) for part in cut) else parts
        return [Token(part, number > 0 or token.glued) for number, part in enumerate(parts)]

    def _starts_within(self, tokens: Sequence[Token], quotes: dict[int, bool], place: int) -> bool:
        """Say whether a word owes its capital to starting a quotation or following a colon."""
        text, before = tokens[place].text, tokens[place - 1].text if place else ""
        opens = quotes.get(place - 1) or before in (":", "“", "「")
        return bool(opens) and text[0].isupper() and not self._sign(text)

    def _is_code(self, tokens: Sequence[Token], place: int) -> bool:
        """Say whether a token is a letter or acronym glued to a symbol, as in R&D, C++ and US$."""
        text = tokens[place].text
        if not (text.isupper() or (len(text) == 1 and text.islower())):
            return False
        joints = (n for n in (place, place + 1) if 0 < n < len(tokens) and tokens[n].glued)
        others = (tokens[n - 1 if n == place else n].text for n in joints)
        return any(len(other) == 1 and self._is_symbol(other) for other in others)

    def _is_symbol(self, text: str) -> bool:
        mark = self._sign(text)
        return bool(mark) and not (enclosing(mark) or text.isalnum() or _is_emoji(text))

    def _piece(
        self,
        tokens: Sequence[Token],
        place: int,
        word: str,
        kept: type[Kept] | None,
        opens: bool | None,
        starts: set[int],
    ) -> Piece:
        text, glued, written = tokens[place]
        before = tokens[place - 1].text if place else ""
        after = tokens[place + 1] if place + 1 < len(tokens) else Token("", False)
        verbatim = isinstance(text, Kept) or is_verbatim(text)
        if verbatim:
            word = Kept(text)
        else:
            word = self._reader.lower(word) if self._reader.lowercase else word
            word = kept(word) if kept else word
        if (kept or self._sign(word)) and (inner := _with_inner_invisibles(text, written)):
            word, text = Kept(word), inner  # it may stand for a hyphen, as in A5-0250
        left = right = None
        if opens is not None:
            left, right = not opens, opens
        elif enclosing(self._sign(word)) and (verbatim or text == "*"):  # a tag, or emphasis
            left = glued if before.isalnum() or _closes(before) else None
            right = after.glued if after.text[:1].isalnum() else None
        elif verbatim or self._is_symbol(text) or _is_footnote(text):
            left = glued if _is_spaced_word(before) else None
            right = after.glued if _is_spaced_word(after.text) else None
        is_mark = QUOTE in (word, self._sign(before)) or unicodedata.category(text[0])[0] == "P"
        stays = not UNSPACED_RUN.match(before) and (
            verbatim or not is_mark or self._is_symbol(text)
        )
        tied = glued if stays else None
        return Piece(word, text, place, tied, left, right, place + 1 in starts)


def _with_inner_invisibles(text: str, written: str) -> str:
    """Give a token as it was written, if it had invisible characters within it, or else nothing.

    What is invisible at its ends is left out.
    """
    inner = written[max(0, written.find(text[0])) : written.rfind(text[-1]) + 1]
    return inner if len(inner) > len(text) else ""


def _is_spaced_word(text: str) -> bool:
    return (text[:1].isalnum() or text[-1:].isalnum()) and not UNSPACED_RUN.match(text)
