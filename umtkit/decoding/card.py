"""What a model was trained on, and how far it can be trusted. Its manifest holds this."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from umtkit.alignment.verdict.verdict import REPORT, VERDICT, Verdict
from umtkit.data.texts import Texts
from umtkit.embeddings.origin import ENCODERS, Origin
from umtkit.files import read_json

CARD = "card.txt"  # in a recipe's model folder
IN_PLAIN_WORDS = {
    "good": "the model has learned to translate frequent words, though it still makes mistakes",
    "weak": "the model gets many frequent words wrong, so check all that it writes",
    "failed": "the model has not learned to translate, and its output is not to be trusted",
}


@dataclass(frozen=True)
class Card:
    text: dict[str, dict[str, int]] = field(default_factory=dict)  # amounts, by language
    sentence_pairs: int = 0
    verdict: str = ""  # good, weak or failed, if there was one
    confirmed: float = 0.0
    advice: str = ""
    answers: int = 0  # of a speaker
    encoders: list[Origin] = field(default_factory=list)  # the pretrained ones that it learned from

    @classmethod
    def of(cls, texts: Texts) -> "Card":
        amounts = ({"sentences": len(c), "tokens": len(c.packed.ids)} for c in texts.corpora)
        return cls(dict(zip(texts.languages, amounts, strict=True)), texts.parallel.size)

    def with_verdict(self, verdict: Verdict) -> "Card":
        found = {name: getattr(verdict, name) for name in ("verdict", "confirmed", "advice")}
        return replace(self, **found)

    def with_encoders(self, more: Iterable[Origin]) -> "Card":
        new = [origin for origin in more if origin not in self.encoders]
        return replace(self, encoders=self.encoders + new)

    def with_encoders_of(self, *folders: Path | None) -> "Card":
        """Those that went into these model or alignment folders."""
        card = self
        for folder in filter(None, folders):
            if (folder / "model.json").is_file():
                record = read_json(folder / "model.json").get("card", {})
            else:
                record = read_json(folder / REPORT) if (folder / REPORT).is_file() else {}
            card = card.with_encoders(record.get(ENCODERS, ()))
        return card

    def with_verdict_in(self, folder: Path) -> "Card":
        """That of the stage which wrote the folder, if it gave one."""
        names = [VERDICT] if (folder / "model.json").exists() else [VERDICT, REPORT]
        has_one = any((folder / name).is_file() for name in names)
        return self.with_verdict(Verdict.read(folder)) if has_one else self

    def with_text(self, texts: Texts) -> "Card":
        return replace(self, text=self.text or Card.of(texts).text)

    @property
    def warning(self) -> str:
        """Empty, unless the verdict was not good."""
        if self.verdict not in ("weak", "failed"):
            return ""
        return f"its verdict was '{self.verdict}': {IN_PLAIN_WORDS[self.verdict]}"


NO_CARD = Card()
