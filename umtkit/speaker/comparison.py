"""Whether new answers made a model clearly worse, and which of them are the likeliest cause."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from hashlib import sha256
from statistics import fmean
from typing import NamedTuple, cast

from sacrebleu import sentence_chrf

from umtkit.decoding.model import Model
from umtkit.evaluation.contest import Figures
from umtkit.files import plain_tokens
from umtkit.phrase.system import PhraseSystem
from umtkit.speaker.table import Answer
from umtkit.text.vocabulary import UNKNOWN

HELD_OUT_SHARE, FEWEST_HELD_OUT, MOST_HELD_OUT = 0.2, 4, 200  # of the new questions
# Shares of the old model's figures. Right answers lower the criterion too, by up to a fifth, as it
# favours a model's own habits. But only wrong ones also make its output much less fluent.
LEAST_CRITERION, DOUBTED_CRITERION, LEAST_FLUENCY = 0.6, 0.8, 0.85
_LIKELY = 0.05  # the probability from which a lexicon bears an answer out
MOST_LOST_CHRF, DECIDING_QUESTIONS = 10.0, 30  # fewer held-out questions say too little

Question = tuple[str, str]  # its text, and its language


def questions_of(answers: Iterable[Answer]) -> list[Question]:
    return list(dict.fromkeys((own.question, own.language) for own in answers))


def held_out(new: Sequence[Answer]) -> list[Answer]:
    """Choose the answers to some questions, whatever their order. A few answers give none."""
    questions = sorted(questions_of(new), key=lambda own: sha256(own[0].encode()).digest())
    count = min(MOST_HELD_OUT, int(HELD_OUT_SHARE * len(questions)))
    chosen = set(questions[:count] if count >= FEWEST_HELD_OUT else ())
    return [own for own in new if (own.question, own.language) in chosen]


def agreement(model: Model, answers: Sequence[Answer]) -> dict[Question, float]:
    """Give the chrF of the model's translation of each question, by the likest answer."""
    right: dict[Question, list[str]] = defaultdict(list)
    for question, language, answer in answers:
        right[question, language].append(answer.lower())
    scores = {}
    for src, source in enumerate(model.languages):
        questions = [text for text, language in right if language == source]
        translator = model.system.translator(src, model.beam)
        made = model.unchecked(translator, src)(questions) if questions else []
        for question, text in zip(questions, made, strict=True):
            scores[question, source] = sentence_chrf(text.lower(), right[question, source]).score
    return scores


def suspects(untaught: Model, new: Sequence[Answer]) -> list[Answer]:
    """Rank questions by their uses, and by how little a phrase model bears their answers out."""
    system, agreeing = cast(PhraseSystem, untaught.system), agreement(untaught, new)
    words = [own.vocabulary for own in system.target_models]

    def rarest(text: str, side: int) -> int:
        ids = words[side].encode(plain_tokens(untaught.preprocessing[side].token_line(text)))
        return max(ids) if min(ids, default=UNKNOWN) != UNKNOWN else UNKNOWN

    def contradiction(own: Answer) -> float:
        side = untaught.languages.index(own.language)
        asked, given = rarest(own.question, side), rarest(own.answer, 1 - side)
        if asked == UNKNOWN:
            return 0.0
        there, back = system.word_probs[side], system.word_probs[1 - side]
        likely = 0 if given == UNKNOWN else max(there[asked, given], back[given, asked]) / _LIKELY
        support = min(1, max(likely, agreeing[own.question, own.language] / 100))
        return words[side].counts[asked] * (1 - support) ** 2

    worst: dict[Question, Answer] = {}
    for own in sorted(new, key=contradiction, reverse=True):
        worst.setdefault((own.question, own.language), own)
    return list(worst.values())


class Comparison(NamedTuple):
    """Each pair of figures has the old model's first."""

    criteria: tuple[Figures, Figures]
    held_out: Sequence[dict[Question, float]]

    @property
    def _chrf(self) -> list[float]:
        return [fmean(own.values()) for own in self.held_out]

    @property
    def is_clearly_worse(self) -> bool:
        decides = self.held_out and len(self.held_out[0]) >= DECIDING_QUESTIONS
        loses_answers = decides and self._chrf[1] < self._chrf[0] - MOST_LOST_CHRF
        old, new = self.criteria
        is_halting = new["fluency"] < LEAST_FLUENCY * old["fluency"]
        least = DOUBTED_CRITERION if is_halting else LEAST_CRITERION
        return new["criterion"] < least * old["criterion"] or bool(loses_answers)

    def __str__(self) -> str:
        old, new = self.criteria
        said = f"the criterion goes from {old['criterion']:.1f} to {new['criterion']:.1f}, "
        said += f"its fluency from {old['fluency']:.2f} to {new['fluency']:.2f}"
        if not self.held_out:
            return f"{said}, and there are too few new answers to hold any out"
        answers = f"chrF on {len(self.held_out[0])} held-out answers"
        return f"{said}, and {answers} from {self._chrf[0]:.1f} to {self._chrf[1]:.1f}"
