"""BLEU and chrF through sacreBLEU, and a test of whether two systems' scores really differ."""

import unicodedata
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.metrics.base import Metric

from umtkit.data.corpus import Sentence
from umtkit.data.splits import read_in_step
from umtkit.files import NOTE
from umtkit.runtime.progress import log
from umtkit.text.language_id import wrong_language
from umtkit.text.morphs import TIE
from umtkit.text.scripts import lacks_spaces, letters_of
from umtkit.text.sgml import read_text
from umtkit.text.subwords import CONTINUES, WORD_START

# Significance: whether two scores differ by more than the choice of test sentences explains.

RESAMPLES = 1000
Texts = Sequence[Sequence[str]]  # that match line for line


def paired_bootstrap(metric: Metric, systems: Texts, references: Texts, seed: int) -> float:
    """Give the two-sided p-value of the difference between two systems' scores.

    It is the share of resampled test sets whose difference strays from the mean one by at least the
    real difference (Koehn 2004; Riezler and Maxwell 2005). A tie counts, so that equal systems get
    1.
    """
    # sacreBLEU's own test calls these two methods, but it finds equal systems to differ.
    first, second = (
        np.array(metric._extract_corpus_statistics(hypotheses, references))
        for hypotheses in systems
    )

    def difference(weights: np.ndarray) -> float:
        own, other = (
            metric._compute_score_from_stats((weights @ s).tolist()) for s in (first, second)
        )
        return own.score - other.score

    rng, size = np.random.default_rng(seed), len(first)
    draws = (np.bincount(rng.integers(size, size=size), minlength=size) for _ in range(RESAMPLES))
    resampled = np.array(list(map(difference, draws)))
    strays = abs(resampled - resampled.mean()) >= abs(difference(np.ones(size, int)))
    return (int(strays.sum()) + 1) / (RESAMPLES + 1)


# Scoring sentences and files.

_MARKED_LINES = 0.02  # on a smaller share of lines, subword marks may be the text's own


def _multi_bleu() -> BLEU:
    """Give the metric of Moses' multi-bleu.perl: BLEU on tokens as they are, unsmoothed."""
    return BLEU(tokenize="none", smooth_method="none", force=True)


def tokenized_bleu(hypotheses: Sequence[Sentence], references: Sequence[Sentence]) -> float:
    """Give the corpus BLEU of tokenized sentences, as Moses' multi-bleu.perl computes it."""
    pairs = [(" ".join(h), " ".join(r)) for h, r in zip(hypotheses, references, strict=True)]
    return _multi_bleu().corpus_score([h for h, _ in pairs], [[r for _, r in pairs]]).score


def _composed(path: Path) -> Iterator[str]:
    """Read a file's lines in Unicode's composed form, NFC.

    An accent is the same whether it is stored with its letter or after it.
    """
    return (unicodedata.normalize("NFC", line) for line in read_text(path))


def _warn_of_subwords(path: Path, lines: Sequence[str]) -> None:
    marks = (f"{CONTINUES} ", WORD_START, TIE, NOTE)
    if sum(any(mark in line for mark in marks) for line in lines) > _MARKED_LINES * len(lines):
        cause = "has the marks of subwords or tokens, so its scores compare with no others"
        log.warning("umt: warning: %s %s; run 'umt bpe undo' or 'umt tokenize --undo'", path, cause)


def score_files(
    hyp: Path,
    ref: Path | Sequence[Path],
    language: str | None,
    cased: bool = False,
    baseline: Path | None = None,
    seed: int = 1,
    others: Sequence[Path] = (),
) -> dict[str, Any]:
    """Score a file of raw translations against its references with BLEU and chrF.

    With a language, it also gives the papers' BLEU on its Moses tokens. With several references, a
    line may match any of them. With another system's output as `baseline`, each score is compared
    with that one's. With text of `others` languages, it also gives the percentage of lines that are
    in one of those.
    """
    paths = [hyp, baseline] if baseline else [hyp]
    every = [*paths, *([ref] if isinstance(ref, Path) else ref)]
    texts = read_in_step(every, _composed)
    hypotheses, references = texts[0], texts[len(paths) :]
    for path, text in zip(every, texts, strict=True):
        _warn_of_subwords(path, text)

    def score_of(name: str, metric: BLEU | CHRF, texts: list[list[str]]) -> dict[str, Any]:
        outputs, right = texts[: len(paths)], texts[len(paths) :]
        found = [round(metric.corpus_score(lines, right).score, 4) for lines in outputs]
        if not baseline:
            return {name: found[0]}
        p_value = round(paired_bootstrap(metric, outputs, right, seed), 4)
        return {name: found[0], f"baseline_{name}": found[1], f"{name}_p_value": p_value}

    # With no spaces a whole clause would be one word, so characters count in their place.
    by_character = lacks_spaces(list(chain(*references)))
    bleu, chrf = BLEU(tokenize="char" if by_character else "13a"), CHRF()
    scores = score_of("bleu", bleu, texts)
    scores["signature"] = str(bleu.get_signature())
    scores |= score_of("chrf", chrf, texts)
    scores["chrf_signature"] = str(chrf.get_signature())
    if language is not None:
        from umtkit.text.tokenizer import Tokenizer

        split = letters_of if by_character else Tokenizer(language).moses_tokens
        lines = ([" ".join(split(line)) for line in text] for text in texts)
        tokens = [text if cased else list(map(str.lower, text)) for text in lines]
        scores |= score_of("tokenized_bleu", _multi_bleu(), tokens)
        case = "mixed" if cased else "lc"
        unit = "letters" if by_character else f"moses-{language}"
        several = f"|nrefs:{len(references)}" if len(references) > 1 else ""
        scores["tokenized_signature"] = f"case:{case}|tok:{unit}|smooth:none{several}"
    if others:
        wrong = wrong_language(hypotheses, chain(*references), list(map(_composed, others)))
        scores["wrong_language"] = round(wrong, 4)
    if baseline:
        scores["bootstrap_signature"] = f"paired|two-sided|resamples:{RESAMPLES}|seed:{seed}"
    return scores
