"""The one record of what a model was given, and of how far it can be trusted.

The manifest holds what training knew. Scores come later, so they are in a file beside it.
"""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from umtkit.data.texts import Texts
from umtkit.decoding.checksums import identity_of
from umtkit.embeddings.origin import ENCODERS, Origin
from umtkit.files import read_json
from umtkit.lexicon.verdict import REPORT, VERDICT, Verdict

CARD, RECORD = "card.txt", "card.json"  # in a recipe's model folder
IN_PLAIN_WORDS = {
    "good": "the model has learned to translate frequent words, though it still makes mistakes",
    "weak": "the model gets many frequent words wrong, so check all that it writes",
    "failed": "the model has not learned to translate, and its output is not to be trusted",
}
_OF_THE_TEST = ("scores", "leaked", "left_out")


@dataclass(frozen=True)
class Card:
    """A model's training inputs, its verdict and its test scores, as its user is told them."""

    text: dict[str, dict[str, int]] = field(default_factory=dict)  # amounts, by language
    sentence_pairs: int = 0
    verdict: str = ""  # good, weak or failed, if there was one
    confirmed: float = 0.0
    advice: str = ""
    answers: int = 0  # how many of a speaker's answers it learned
    encoders: list[Origin] = field(default_factory=list)  # the pretrained ones that it learned from
    dictionary: dict[str, int] = field(default_factory=dict)  # its entries: used, and unused
    unused_answers: int = 0
    # By direction: bleu and chrf, and copying_bleu and copying_chrf of the untranslated source.
    scores: dict[str, dict[str, float]] = field(default_factory=dict)
    leaked: int = 0  # lines of the test set that it learned from
    left_out: int = 0  # lines of the test set that were in its text, and were left out

    @classmethod
    def of(cls, texts: Texts) -> "Card":
        """Start a card with how much text and how many sentence pairs a model trains on."""
        amounts = ({"sentences": len(c), "tokens": len(c.packed.ids)} for c in texts.corpora)
        return cls(dict(zip(texts.languages, amounts, strict=True)), texts.parallel.size)

    @classmethod
    def read(cls, folder: Path, manifest: Mapping[str, Any]) -> "Card":
        """Read a model folder's card. The scores of an earlier model there are ignored."""
        card = cls(**manifest.get("card", {})).with_verdict_in(folder)
        record = read_json(folder / RECORD) if (folder / RECORD).is_file() else None
        if record is None or record["model"] != identity_of(manifest):
            return card
        return replace(card, **{name: record[name] for name in _OF_THE_TEST})

    def for_manifest(self) -> dict[str, Any]:
        """Give the fields that the manifest stores, which are all but the test results.

        A model that is saved may have changed since it was scored, so it takes no scores.
        """
        return {name: value for name, value in asdict(self).items() if name not in _OF_THE_TEST}

    def record(self, manifest: Mapping[str, Any]) -> dict[str, Any]:
        """Give the content of `card.json`: all the fields, tied to the model of `manifest`."""
        return {"model": identity_of(manifest), **asdict(self)}

    def with_verdict(self, verdict: Verdict) -> "Card":
        """Give a copy that has the verdict's grade, confirmed share and advice."""
        found = {name: getattr(verdict, name) for name in ("verdict", "confirmed", "advice")}
        return replace(self, **found)

    def with_encoders(self, more: Iterable[Origin]) -> "Card":
        """Give a copy that also lists these pretrained encoders, unless it has them already."""
        new = [origin for origin in more if origin not in self.encoders]
        return replace(self, encoders=self.encoders + new)

    def with_inputs_of(self, *folders: Path | None) -> "Card":
        """Add the encoders, dictionary and pairs that went into model or alignment folders."""
        card = self
        for folder in filter(None, folders):
            if (folder / "model.json").is_file():
                record = read_json(folder / "model.json").get("card", {})
            else:
                record = read_json(folder / REPORT) if (folder / REPORT).is_file() else {}
            card = replace(
                card.with_encoders(record.get(ENCODERS, ())),
                dictionary=card.dictionary or record.get("dictionary", {}),
                sentence_pairs=card.sentence_pairs or record.get("sentence_pairs", 0),
            )
        return card

    def with_verdict_in(self, folder: Path) -> "Card":
        """Add the verdict of the stage which wrote the folder, if it gave one."""
        names = [VERDICT] if (folder / "model.json").exists() else [VERDICT, REPORT]
        has_one = any((folder / name).is_file() for name in names)
        return self.with_verdict(Verdict.read(folder)) if has_one else self

    def with_text(self, texts: Texts) -> "Card":
        """Give a copy with the amounts of text in `texts`, unless the card has its own."""
        return replace(self, text=self.text or Card.of(texts).text)

    @property
    def warning(self) -> str:
        """What to tell the user of a weak or failed model; empty for any other."""
        if self.verdict not in ("weak", "failed"):
            return ""
        return f"its verdict was '{self.verdict}': {IN_PLAIN_WORDS[self.verdict]}"


NO_CARD = Card()
