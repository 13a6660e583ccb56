"""Saying whether a lexicon is good, weak or useless, with samples for the user to judge."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from umtkit.alignment.files.lexicon import FREQUENT_WORDS
from umtkit.config import Settings, setting
from umtkit.errors import InputError, MethodFailed
from umtkit.files import read_json
from umtkit.runtime.progress import log

SAMPLES = 10
REPORT, VERDICT = "report.json", "verdict.json"  # of an alignment folder, and of a phrase model


@dataclass(frozen=True)
class VerdictSettings(Settings):
    # Useless alignments reach 0.07.
    weak: float = setting(
        0.08, "Share of translations confirmed, below which it has failed", high=1
    )
    good: float = setting(0.30, "Share from which it is good", high=1)


@dataclass(frozen=True)
class Verdict:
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
    ) -> "Verdict":
        """`translations` has the source words, most frequent first."""
        words = [word for word in translations if any(map(str.isalpha, word))] or [*translations]
        # Evenly spread, and not picked for being right.
        places = np.linspace(0, min(len(words), FREQUENT_WORDS // 2) - 1, SAMPLES).astype(int)
        samples = {words[place]: translations[words[place]] for place in places}
        name = ("failed", "weak", "good")[bisect_right((floors.weak, floors.good), confirmed)]
        return cls(name, round(confirmed, 4), samples, "" if name == "good" else advice)

    @classmethod
    def read(cls, folder: Path) -> "Verdict":
        """From a stage's folder, or from a file that `umt verdict` wrote."""
        for path in filter(Path.is_file, (folder, folder / VERDICT, folder / REPORT)):
            record = read_json(path)
            try:
                confirmed, samples = float(record["confirmed"]), dict(record["samples"])
                return cls(record["verdict"], confirmed, samples, record["advice"])
            except (KeyError, TypeError, ValueError) as error:
                raise InputError("holds no verdict; run its stage again", path) from error
        raise InputError("holds no verdict; give a folder of align, induce or train-phrase", folder)

    def record(self) -> dict[str, Any]:
        return asdict(self)

    def announce(self, folder: Path, keep_going: bool = False) -> None:
        """Log it. A failure is an error, unless the caller wants to go on."""
        pairs = (f"{word!r} -> {translation!r}" for word, translation in self.samples.items())
        log.info("samples: %s", ", ".join(pairs))
        evidence = f"{self.confirmed:.1%} of frequent words' translations are confirmed"
        message = f"{folder}: verdict: {self.verdict}, as {evidence}"
        if self.verdict == "good":
            log.info("%s", message)
        elif self.verdict == "weak" or keep_going:
            log.warning("%s; %s", message, self.advice)
        else:
            raise MethodFailed(f"{message}; {self.advice}")
