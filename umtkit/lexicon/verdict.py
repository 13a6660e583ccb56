"""Saying whether a lexicon is good, weak or useless, with samples for the user to judge."""

import logging
from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from umtkit.config import Settings, setting
from umtkit.errors import InputError, MethodFailed
from umtkit.files import read_json
from umtkit.lexicon.files import FREQUENT_WORDS
from umtkit.runtime.progress import in_a_recipe, log

SAMPLES = 10
REPORT, VERDICT = "report.json", "verdict.json"  # of an alignment folder, and of a phrase model
_COMPARED_WORDS, _MOST_UNCHANGED = 100, 0.85
_ONE_LANGUAGE = "nearly all words stay as they are, so check that the texts are in two languages"


@dataclass(frozen=True)
class VerdictSettings(Settings):
    """The shares of confirmed translations that part failed from weak, and weak from good."""

    # Useless alignments reach 0.07.
    weak: float = setting(
        0.08, "Share of translations confirmed, below which it has failed", high=1
    )
    good: float = setting(0.30, "Share from which it is good", high=1)


@dataclass(frozen=True)
class Verdict:
    """The judgement of a lexicon, with its evidence, sample translations and advice."""

    verdict: str  # good, weak or failed
    confirmed: float
    samples: dict[str, str]
    advice: str

    @classmethod
    def of(
        cls,
        confirmed: float,
        translations: Mapping[str, str],
        advice: str,
        floors: VerdictSettings,
        of_two_texts: bool = False,
    ) -> "Verdict":
        """Judge a lexicon by the share of its translations that were confirmed.

        `translations` has the source words, most frequent first. Two sets of vectors of one
        language may well be aligned. But a lexicon `of_two_texts` fails if it leaves nearly all
        words as they are.
        """
        words = [word for word in translations if any(map(str.isalpha, word))] or [*translations]
        # Evenly spread, and not picked for being right.
        places = np.linspace(0, min(len(words), FREQUENT_WORDS // 2) - 1, SAMPLES).astype(int)
        samples = {words[place]: translations[words[place]] for place in places}
        name = ("failed", "weak", "good")[bisect_right((floors.weak, floors.good), confirmed)]
        unchanged = fmean(translations[word] == word for word in words[:_COMPARED_WORDS])
        if of_two_texts and unchanged > _MOST_UNCHANGED:
            name, advice = "failed", _ONE_LANGUAGE
        return cls(name, round(confirmed, 4), samples, "" if name == "good" else advice)

    @classmethod
    def read(cls, folder: Path) -> "Verdict":
        """Read a verdict from a stage's or a model's folder, or a file that `umt verdict` wrote."""
        places = folder, folder / VERDICT, folder / REPORT, folder / "model.json"
        path = next(filter(Path.is_file, places), None)
        try:
            record = read_json(path) if path else {}
            record = {"samples": {}} | record.get("card", record)
            if record.get("verdict"):
                confirmed, samples = float(record["confirmed"]), dict(record["samples"])
                return cls(record["verdict"], confirmed, samples, record["advice"])
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise InputError("holds no verdict; run its stage again", path) from error
        remedy = "give a folder of align, induce, train-phrase or select"
        raise InputError(f"holds no verdict; {remedy}", folder)

    def record(self) -> dict[str, Any]:
        """Give the fields as a dictionary, to be written as JSON."""
        return asdict(self)

    def announce(self, folder: Path, keep_going: bool = False) -> None:
        """Log the verdict and its samples, but raise a failure unless `keep_going` is set.

        A recipe's stages do not warn, since the recipe ends by showing its model's card.
        """
        if self.samples:
            pairs = (f"{word!r} -> {translation!r}" for word, translation in self.samples.items())
            log.info("samples: %s", ", ".join(pairs))
        evidence = f"{self.confirmed:.1%} of frequent words' translations confirmed"
        parts = f"{folder}: verdict: {self.verdict}, with {evidence}", self.advice
        message = "; ".join(filter(None, parts))
        if self.verdict == "failed" and not keep_going:
            raise MethodFailed(message)
        is_quiet = self.verdict == "good" or in_a_recipe()
        log.log(logging.INFO if is_quiet else logging.WARNING, "%s", message)
