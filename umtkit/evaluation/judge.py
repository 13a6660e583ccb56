"""Judging a model of any kind by two texts alone: its criterion, and its own verdict."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from scipy import sparse

from umtkit.alignment.confirmation import AnchorContexts, confirmed_in_text
from umtkit.alignment.words import AlignerSettings, align_words
from umtkit.data.corpus import Corpus, Sentence
from umtkit.data.texts import Texts
from umtkit.decoding.model import Model
from umtkit.decoding.retokenized import Retokenized
from umtkit.evaluation.criterion import Criterion, Remembering
from umtkit.lexicon.contexts import pair_counts
from umtkit.lexicon.csls import mutual_choices
from umtkit.lexicon.files import FREQUENT_WORDS
from umtkit.lexicon.verdict import Verdict, VerdictSettings
from umtkit.phrase.system import phrase_system_in
from umtkit.phrase.terms import aligned_words, packed_pairs
from umtkit.text.preprocessing import Preprocessing

# These are lower than those of `umt induce`, whose lexicon is fitted to the counts that confirm it.
FLOORS = VerdictSettings(weak=0.07, good=0.22)
# Single words can be right while sentences are not, as where two word orders differ much.
POOR_CRITERION = 25.0
MORE_TEXT = "give more text, about the same things in both languages"
AN_ENCODER = "start from an encoder, with --pretrained FacebookAI/xlm-roberta-base"
A_SPEAKER = "let a speaker answer the questions of 'umt ask', and give those to 'umt teach'"
_USES, _USUAL_LENGTH, _SEARCHED_SENTENCES = 3, 8, 30_000  # of the sample that shows a lexicon


def verdict_of(
    lexicons: Sequence[sparse.csr_array],
    texts: Texts,
    criterion: float,
    encoded: bool,
    floors: VerdictSettings = FLOORS,
    poor_criterion: float = POOR_CRITERION,
) -> Verdict:
    """Grade a model as good, weak or failed by how many word translations the texts confirm.

    `lexicons` score each way's pairs of the texts' words. `encoded` says that the model had an
    encoder. A criterion below `poor_criterion` doubles the floors.
    """
    src, tgt = (corpus.vocabulary.words for corpus in texts.corpora)
    forward = lexicons[0][: len(src), : len(tgt)].argmax(axis=1)
    backward = lexicons[1][: len(tgt), : len(src)].argmax(axis=1)
    pairs = mutual_choices(forward, backward)
    confirmed = confirmed_in_text(AnchorContexts(texts.corpora), forward, pairs)
    advice = "; or ".join((MORE_TEXT, A_SPEAKER) if encoded else (MORE_TEXT, AN_ENCODER, A_SPEAKER))
    if criterion < poor_criterion:
        floors = VerdictSettings(min(1, 2 * floors.weak), min(1, 2 * floors.good))
        advice = f"sentences come out worse than single words, so {advice}"
    translations = dict(zip(src, (tgt[best] for best in forward[:FREQUENT_WORDS]), strict=False))
    return Verdict.of(confirmed, translations, advice, floors, of_two_texts=True)


def _showing_frequent_words(corpus: Corpus) -> list[Sentence]:
    """Choose short sentences that show each frequent word a few times."""
    wanted = Counter(dict.fromkeys(corpus.vocabulary.words[:FREQUENT_WORDS], _USES))
    searched = corpus.sentences(np.arange(0, len(corpus), 1 + len(corpus) // _SEARCHED_SENTENCES))
    chosen = []
    for sentence in sorted(searched, key=lambda own: abs(len(own) - _USUAL_LENGTH)):
        if any(wanted[word] > 0 for word in sentence):
            wanted.subtract(sentence)
            chosen.append(sentence)
    return chosen


def _cut_alike(one: Preprocessing, other: Preprocessing) -> bool:
    return (one.lowercase, type(one.segmenter)) == (other.lowercase, type(other.segmenter))


class Judge:
    """A judge of any model on two monolingual texts, which gives its criterion and its verdict."""

    def __init__(self, texts: Texts, steps: Mapping[str, Preprocessing]) -> None:
        """Prepare the criterion for these texts.

        `steps` lead from raw text to the tokens of `texts`, by language, if that is known.
        """
        self.texts, self._steps = texts, steps
        self.criterion = Criterion(texts.corpora, texts.held_out)

    def translators(self, model: Model, beam: int) -> list[Remembering]:
        """Give a translator each way for the tokens of the texts, whatever the model's own are."""
        model = model.between(*self.texts.languages)
        own = [self._steps[language] for language in model.languages if language in self._steps]
        is_alike = all(map(_cut_alike, model.preprocessing, own))
        system = model.system if is_alike else Retokenized(model, own)
        first = model.languages.index(self.texts.languages[0])
        return [Remembering(system.translator(src, beam)) for src in (first, 1 - first)]

    def verdict(self, model: Model, criterion: float) -> Verdict:
        """Grade a model by its lexicon or, if it has no phrase system, by what it translates."""
        phrase = phrase_system_in(model.system)
        lexicons = phrase.word_probs if phrase else self._shown(model)
        return verdict_of(lexicons, self.texts, criterion, bool(model.card.encoders))

    def _shown(self, model: Model) -> list[sparse.csr_array]:
        """Read a lexicon each way from a model's translations of a sample; a network has none."""
        words = [corpus.vocabulary for corpus in self.texts.corpora]
        real = list(map(_showing_frequent_words, self.texts.corpora))
        there, back = self.translators(model, 1)
        sides = real[0] + back.translate(real[1]), there.translate(real[0]) + real[1]
        packed = packed_pairs(sides, words)
        links = np.zeros((0, 2), np.int64)
        if len(packed[0].ids):
            links = aligned_words(*packed, align_words(*packed, AlignerSettings()))
        counts = pair_counts(links, words)
        return [counts.tocsr(), counts.T.tocsr()]
