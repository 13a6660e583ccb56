"""Making a model of a run's stages and all of a speaker's answers, unless those do harm.

The new model is compared with the old one. If it is clearly worse, the old one stays, and the
answers that are the likeliest cause are named.
"""

import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple, cast

from sacrebleu import sentence_chrf

from umtkit.data.texts import LONGEST_IN_A_PAIR
from umtkit.decoding.model import MANIFEST, Model
from umtkit.errors import InputError
from umtkit.evaluation.criterion import Figures
from umtkit.evaluation.judge import Judge
from umtkit.evaluation.selection import SELECTION
from umtkit.files import plain_tokens
from umtkit.ledger import Ledger, owned
from umtkit.lexicon.verdict import Verdict
from umtkit.phrase.system import PhraseSystem, phrase_system_in
from umtkit.phrase.terms import Term
from umtkit.runtime.progress import NOTICE, log
from umtkit.runtime.staging import check_replaceable, staged_folder
from umtkit.speaker.answers import Answer, HarmfulAnswers, answer_lines, is_term
from umtkit.speaker.pupil import Pupil, TeachingSettings
from umtkit.speaker.training_files import TrainingFiles
from umtkit.text.vocabulary import UNKNOWN

# Judging new answers: whether they do harm, and which are the likeliest cause.

HELD_OUT_SHARE, FEWEST_HELD_OUT, MOST_HELD_OUT = 0.2, 4, 200  # of the new questions
# Shares of the old model's figures. Right answers lower the criterion too, by up to a fifth, as it
# favours a model's own habits. But only wrong ones also make its output much less fluent.
LEAST_CRITERION, DOUBTED_CRITERION, LEAST_FLUENCY = 0.6, 0.8, 0.85
_LIKELY = 0.05  # with at least this probability, a lexicon fully supports an answer
MOST_LOST_CHRF, DECIDING_QUESTIONS = 10.0, 30  # fewer held-out questions say too little

Question = tuple[str, str]  # its text, and its language


def questions_of(answers: Iterable[Answer]) -> list[Question]:
    """List the distinct questions that the answers are to, in order."""
    return list(dict.fromkeys((own.question, own.language) for own in answers))


def held_out(new: Sequence[Answer]) -> list[Answer]:
    """Choose some questions to hold out for a test, and give their answers.

    The choice does not depend on their order. With few answers, none is held out.
    """
    questions = sorted(questions_of(new), key=lambda own: sha256(own[0].encode()).digest())
    count = min(MOST_HELD_OUT, int(HELD_OUT_SHARE * len(questions)))
    chosen = set(questions[:count] if count >= FEWEST_HELD_OUT else ())
    return [own for own in new if (own.question, own.language) in chosen]


def agreement(model: Model, answers: Sequence[Answer]) -> dict[Question, float]:
    """Give the chrF of the model's translation of each question, against the closest answer."""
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
    """Give each question's most doubtful answer, the likeliest to do harm first.

    They are ranked by the question's uses, and by how little a phrase model supports the answer.
    """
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
    """The figures of the model before and after new answers, which decide whether it is kept.

    Each pair of figures has the old model's first.
    """

    criteria: tuple[Figures, Figures]
    held_out: Sequence[dict[Question, float]]

    @property
    def _chrf(self) -> list[float]:
        return [fmean(own.values()) for own in self.held_out]

    @property
    def is_clearly_worse(self) -> bool:
        """Whether the new model loses too much of the criterion, or of chrF on held-out answers."""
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


# Learning the answers.

NAMED_ROWS = 5
_REMEDY = (
    "Correct or delete such rows, and see whether a column has slipped; "
    "give a word list to 'umt run --dictionary'; or teach with --force"
)
_ENCODER_HELD_OUT = 100  # sentences of each language that judge an encoder, which is slow


def terms_of(answer: Answer, model: Model) -> list[Term]:
    """Turn an answer into pairs of tokens from which the model can learn.

    There is a term for each sentence if the question and the answer have equally many, and else one
    for the whole. A very long term is left out.
    """
    asked = model.languages.index(answer.language)
    texts = (answer.answer, answer.question) if asked else (answer.question, answer.answer)
    sides = list(zip(model.preprocessing, texts, strict=True))
    src, tgt = (steps.sentence_lines(text).split("\n") for steps, text in sides)
    if len(src) != len(tgt):
        src, tgt = ([steps.token_line(text)] for steps, text in sides)
    pairs = zip(map(plain_tokens, src), map(plain_tokens, tgt), strict=True)
    return [
        Term(*pair, asked)
        for pair in pairs
        if all(0 < len(own) <= LONGEST_IN_A_PAIR for own in pair)
    ]


def _glossaries(answers: Iterable[Answer], model: Model) -> dict[str, dict[str, str]]:
    """Make glossary entries of the answers with a word that no text has.

    The model knows neither the case nor the place of such a word.
    """
    words = [model.system.words(side) for side in (0, 1)]
    choices: dict[tuple[int, str], list[tuple[str, bool]]] = defaultdict(list)
    for own in answers:
        terms = terms_of(own, model) if is_term(own.question) else []
        for term in terms if len(terms) == 1 else ():
            asked, given = term.asked, 1 - term.asked
            is_new = [any(token not in words[n] for token in term.side(n)) for n in (0, 1)]
            choices[asked, own.question].append((own.answer, any(is_new)))
            if is_new[given] and is_term(own.answer):
                choices[given, own.answer].append((own.question, True))
    glossaries: dict[str, dict[str, str]] = defaultdict(dict)
    for (side, text), own_choices in choices.items():
        if all(is_new for _, is_new in own_choices):  # else let the search choose a known word
            glossaries[model.languages[side]][text] = own_choices[-1][0]
    return dict(glossaries)


def _learned_terms(model: Model) -> Sequence[Term]:
    phrase = phrase_system_in(model.system)
    return phrase.terms if phrase else getattr(model.system, "answers", ())


class Lesson:
    """The retraining of a run's model on a speaker's answers, with a check that they do no harm.

    It always starts from a model that knows no answer, so only the present answers count.
    """

    def __init__(self, untaught: Model, files: TrainingFiles, settings: TeachingSettings) -> None:
        self._is_encoder = untaught.system.kind == "pretrained"
        self._start = untaught if self._is_encoder else files.with_phrases(untaught)
        phrase = files.with_phrases(self._start)
        self._files, self._settings, self._texts = files, settings, files.texts(phrase)
        steps = dict(zip(phrase.languages, phrase.preprocessing, strict=True))
        few = [
            own[: _ENCODER_HELD_OUT if self._is_encoder else None] for own in self._texts.held_out
        ]
        self._judge = Judge(replace(self._texts, held_out=few), steps)

    def _criterion(self, model: Model) -> Figures:
        return self._judge.criterion(self._judge.translators(model, 1))

    def _learned(self, answers: Sequence[Answer], settings: TeachingSettings) -> Model:
        model = self._start
        terms = [term for answer in answers for term in terms_of(answer, model)]
        if not terms:
            return model
        if self._is_encoder:
            return replace(model, system=self._encoder(terms))
        phrase = cast(PhraseSystem, phrase_system_in(model.system))
        for corpus, own in zip(self._texts.corpora, phrase.target_models, strict=True):
            if corpus.vocabulary.words != own.vocabulary.words:
                cause = "has another text than its model learned from"
                raise InputError(f"{cause}; let its run come to an end first", self._files.work)
        pupil = Pupil(phrase, self._texts, terms, self._files.vectors(model), settings)
        model = replace(model, glossaries=_glossaries(answers, model))
        if model.card.verdict == "failed":
            return replace(model, system=pupil.start_afresh())
        if phrase is model.system:
            return replace(model, system=pupil.go_on())
        return replace(model, system=replace(cast(Any, model.system), phrase=pupil.go_on()))

    def _encoder(self, terms: list[Term]) -> Any:
        from umtkit.training.pretrained_learner import Lessons  # PyTorch is slow to load
        from umtkit.training.pretrained_rounds import with_answers

        # Training changes the network in place, so load a separate copy.
        start = self._files.encoder(str(cast(Any, self._start.system).network.device))
        lessons = Lessons(self._files.whole_words(), None, self._start.preprocessing, terms)
        return with_answers(start, lessons, self._settings.encoder_sentences + 2 * len(terms))

    def taught(self, old: Model | None, places: Mapping[Answer, str], force: bool) -> Model:
        """Learn the answers in the work folder, and compare the result with the `old` model.

        `places` says where the user finds an answer, if not in the work folder's file.
        """
        file = self._files.answer_file
        lines = self._files.answers()
        places = {own: f"{file.path}, line {line}" for own, line in lines.items()} | dict(places)
        answers = [own for own in lines if terms_of(own, self._start)]
        for own in lines.keys() - set(answers):
            log.warning(
                "umt: warning: %s: is too long to learn; give a sentence a row", places[own]
            )
        model = self._learned(answers, self._settings)
        criterion = self._criterion(model)
        self._compare(old, answers, criterion, places, force)
        card, unused = model.card.with_text(self._texts), len(lines) - len(answers)
        card = replace(card, answers=len(answers), unused_answers=unused)
        if answers or not card.verdict:
            card = card.with_verdict(self._judge.verdict(model, criterion["criterion"]))
        return replace(model, card=card)

    def _compare(
        self,
        old: Model | None,
        answers: list[Answer],
        criterion: Figures,
        places: Mapping[Answer, str],
        force: bool,
    ) -> None:
        known = set(map(repr, _learned_terms(old))) if old else set()
        new = [own for own in answers if not (old and known >= set(map(repr, terms_of(own, old))))]
        origin = self._start.system.kind, self._start.card.with_text(self._texts).text
        if old is None or (old.system.kind, old.card.text) != origin:  # not comparable
            old = self._start
        comparison = Comparison(
            (self._criterion(old), criterion), list(self._trial(old, answers, new))
        )
        log.log(NOTICE, "from the old model to the new one, %s", comparison)
        # A single surprising answer is as a rule right, and a failed model is not worth keeping.
        may_refuse = len(questions_of(new)) > 1 and old.card.verdict != "failed" and not force
        if may_refuse and comparison.is_clearly_worse:
            worst = suspects(self._files.with_phrases(None), new)[:NAMED_ROWS]
            rows = "; ".join(
                f"{places[a]} ({a.question[:40]!r} as {a.answer[:40]!r})" for a in worst
            )
            cause = "the new answers make the model clearly worse, so the old one stays"
            raise HarmfulAnswers(
                f"{cause}: {comparison}. The texts most contradict {rows}. {_REMEDY}"
            )

    def _trial(
        self, old: Model, answers: list[Answer], new: list[Answer]
    ) -> Iterator[dict[tuple[str, str], float]]:
        """Score the old model, and a quick new one, on answers that neither has seen."""
        if hidden := held_out(new):
            unseen = set(hidden)
            quick = replace(self._settings, rounds=1, fresh_rounds=2)
            trial = self._learned([own for own in answers if own not in unseen], quick)
            yield from (agreement(model, hidden) for model in (old, trial))


def _old_model(files: TrainingFiles, device: str) -> Model | None:
    with suppress(InputError):  # a damaged model is not worth keeping
        return files.chosen(device)
    return None


def taught(untaught: Model, work: Path, device: str) -> Model:
    """Teach a recipe's chosen stage the answers in its work folder."""
    files = TrainingFiles(work)
    if not files.answers():  # with nothing to learn, any kind of model will do
        return untaught
    return Lesson(untaught, files, TeachingSettings()).taught(_old_model(files, device), {}, False)


def teach(
    work: Path,
    table: Path | None,
    settings: TeachingSettings,
    device: str = "auto",
    force: bool = False,
) -> Verdict:
    """Add a table's answers to `WORK/answers.tsv`, and retrain `WORK/model` on all that are there.

    If the new model is clearly worse, both stay as they were, unless `force` is given.
    """
    files = TrainingFiles(work)
    languages, file, folder = files.languages, files.answer_file, files.model_folder
    places = {}
    if table and table.resolve() != file.path.resolve():
        places = {own: f"{table}, line {n}" for own, n in answer_lines(table, languages).items()}
        if not places:
            raise InputError("has no answers; fill in the column 'answer', and save it", table)
    check_replaceable(folder, MANIFEST)
    with owned(work):
        earlier, old = files.answers(), _old_model(files, device)
        new = [own for own in places if own not in earlier]
        log.info("%d new answers, and %d earlier ones", len(new), len(earlier))
        with file.adding(new), Ledger(work).remaking(folder, file.path):
            model = Lesson(files.untaught(old, device), files, settings).taught(old, places, force)
            with staged_folder(folder, MANIFEST) as staged:
                model.write_files(staged)
                if (folder / SELECTION).is_file():
                    shutil.copyfile(folder / SELECTION, staged / SELECTION)
    return Verdict.read(folder)
