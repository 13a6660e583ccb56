"""A document as the page shows it: sentence by sentence, with the corrections in their places.

The screen and the file to download come from the same call, so they cannot differ.
"""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple

from umtkit.decoding.doubts.doubter import Doubted
from umtkit.documents.segments import TAG, Tagged
from umtkit.documents.spans import defused
from umtkit.serve.edits import marked_changes, with_edits, with_tags, without_tags, words_of
from umtkit.text.preprocessing import Preprocessing
from umtkit.text.scripts import has_ideographs


class Correction(NamedTuple):
    text: str
    base: str  # the model's wording from which the speaker started


def _joined(sentences: Sequence[str]) -> str:
    """Ideographs have no space between their sentences."""
    return "".join(own + ("" if has_ideographs(own[-2:]) else " ") for own in sentences).strip()


def _spaced_unless_among(marks: Collection[str], tag: re.Match[str]) -> str:
    return tag[0] if tag[0] in marks else defused(TAG, tag[0])


def _is_open(sentence: str) -> bool:
    tags = TAG.findall(sentence)
    return any(not tag.endswith("/>") and f"</{tag.strip('</')}" not in tags for tag in tags)


class Editor:
    def __init__(
        self,
        doubts: Callable[[list[str]], Iterable[Doubted]],
        steps: Preprocessing | None,
        corrections: Mapping[str, Correction],
    ) -> None:
        """`steps` are the source language's. `corrections` go by their source, as it is shown."""
        self._doubts, self._steps, self._corrections = doubts, steps, corrections
        self.sentences: list[dict[str, Any]] = []

    def _sentences(self, line: str) -> list[str]:
        """Markup that encloses the end of one sentence and the start of another joins them."""
        if not (steps := self._steps):
            return [" ".join(line.split())] if line.strip() else []
        sentences: list[str] = []
        for tokens in filter(None, steps.sentences(line)):
            text = steps.tokenizer.text_of(tokens)
            if sentences and isinstance(line, Tagged) and _is_open(sentences[-1]):
                text = _joined([sentences.pop(), text])
            sentences.append(text)
        return sentences

    def translate(self, lines: list[str]) -> list[str]:
        """Translate a document's lines, and leave what to show of them in `sentences`."""
        sources = list(map(self._sentences, lines))
        found = iter(self._doubts(list(chain(*sources))))
        rows = zip(lines, sources, strict=True)
        return [self._line(line, own, list(islice(found, len(own)))) for line, own in rows]

    def _line(self, line: str, sources: list[str], doubted: list[Doubted]) -> str:
        marks = line.marks if isinstance(line, Tagged) else {}
        keys = [without_tags(source, marks) for source in sources]
        made = [own.translation for own in doubted]
        shown = [
            self._corrections[key].text if key in self._corrections else without_tags(text, marks)
            for key, text in zip(keys, made, strict=True)
        ]
        if isinstance(line, Tagged):  # what a speaker types must not be taken for a tag
            shown = [TAG.sub(partial(_spaced_unless_among, marks.values()), own) for own in shown]
        tagged = [
            with_tags(own, text, marks, False) if key in self._corrections else text
            for key, own, text in zip(keys, shown, made, strict=True)
        ]
        if isinstance(line, Tagged) and not line.fits(_joined(tagged)):
            tagged = [with_tags(*own, marks, True) for own in zip(shown, sources, strict=True)]
        for key, text, own in zip(keys, tagged, doubted, strict=True):
            self.sentences.append(self._shown(key, without_tags(text, marks), own, marks))
        return _joined(tagged)

    def _shown(
        self, source: str, text: str, doubted: Doubted, marks: Mapping[str, str]
    ) -> dict[str, Any]:
        """An alternative has the speaker's edits in it, so that to pick it undoes none."""
        wordings = [without_tags(wording, marks) for wording, _ in doubted.n_best]
        base = self._corrections[source].base if source in self._corrections else ""
        base = base or wordings[0]
        others = {with_edits(base, text, wording): wording for wording in reversed(wordings)}
        return {
            "source": source,
            "translation": text,
            "base": base,
            "confidence": round(doubted.confidence, 3),
            "words": words_of(text, doubted),
            "alternatives": [
                {"text": other, "base": wording, "parts": marked_changes(text, other)}
                for other, wording in sorted(others.items(), key=lambda own: wordings.index(own[1]))
                if other != text
            ],
        }
