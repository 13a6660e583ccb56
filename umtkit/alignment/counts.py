"""The first lexicon, from co-occurrence counts.

The frequent words are matched from several starts, as words and as stems. The matching whose
profiles agree best then describes all words. That is the idea of coocmap (Wang 2023), made soft.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import cycle, product
from pathlib import Path

from scipy import sparse

from umtkit.alignment.confirmation import AnchorContexts, confirmed_in_text
from umtkit.alignment.folder import CANDIDATES, Alignment
from umtkit.config import Settings, group, setting
from umtkit.data.corpus import Corpus
from umtkit.embeddings.origin import ENCODERS, read_origins
from umtkit.embeddings.vectors import Vectors
from umtkit.errors import InputError
from umtkit.lexicon.csls import mutual_pairs, principal_axes, unit_length
from umtkit.lexicon.encoded import Blend, Pretrained, PretrainedSettings, read_spaces
from umtkit.lexicon.matching import Matching, MatchingSettings, Units, View, shared_vectors
from umtkit.lexicon.priors import (
    OrthographicPrior,
    OrthographySettings,
    PriorWeights,
)
from umtkit.lexicon.search import Matches
from umtkit.lexicon.shortlists import DenseShortlistSettings, VectorCosines, csls_among
from umtkit.lexicon.verdict import VerdictSettings
from umtkit.runtime.progress import progress
from umtkit.text.affixes import stems_of
from umtkit.text.segmenter_settings import AffixSettings

FEWEST_WORDS = 10
ADVICE = (
    "'umt train-phrase' often mends a poor lexicon; else give more text, "
    "about the same things in both languages, or an encoder with --pretrained"
)


@dataclass(frozen=True)
class CountSettings(Settings):
    """The settings for inducing the first lexicon from co-occurrence counts."""

    max_words: int = setting(50_000, "Frequent words that get translations", low=FEWEST_WORDS)
    max_tokens: int = setting(5_000_000, "Tokens of each text that starts are tried on", low=1000)
    stem_letters: int = setting(5, "Letters to which a stem is cut", low=1)
    spelling: float = setting(0.7, "Bonus for the same spelling, for a word seen once")
    frequency: float = setting(0.02, "Cost of each e-fold between two words' frequencies")
    known: float = setting(1.5, "Bonus for a pair that a dictionary or parallel text is sure of")
    scale: float = setting(0.35, "Factor on the scores that are written; less is less sure", 0.01)
    dim: int = setting(100, "Dimensions of the vectors that are written", low=2)
    affixes: AffixSettings = group(AffixSettings())
    matching: MatchingSettings = group(MatchingSettings())
    shortlist: DenseShortlistSettings = group(DenseShortlistSettings())
    orthography: OrthographySettings = group(OrthographySettings())
    pretrained: PretrainedSettings = group(PretrainedSettings())
    # Shuffled text of few words reaches 0.10.
    verdict: VerdictSettings = group(VerdictSettings(weak=0.11))


def _best_matching(views: Sequence[View], settings: MatchingSettings) -> tuple[View, Matching]:
    starts = list(product(views, zip(settings.start_words, cycle(settings.start_kinds))))
    tried = [(view, view.start(*start)) for view, start in progress(starts, "starts")]
    view, best = max(tried, key=lambda own: own[1].agreement.sum())
    return view, view.grown(best)


def induce_lexicon(
    src: Corpus,
    tgt: Corpus,
    settings: CountSettings,
    known: sparse.csr_array | None = None,
    vectors: Sequence[Path] = (),
) -> Alignment:
    """Find a lexicon each way, and word vectors in one space, from two monolingual texts.

    `known` says, from 0 to 1, how sure each pair of words is beforehand. `vectors` has a file for
    each language, from a pretrained encoder.
    """
    fewest = min(len(src.vocabulary), len(tgt.vocabulary))
    if fewest < FEWEST_WORDS:
        raise InputError(f"a text has only {fewest} different words; give thousands of sentences")
    corpora = src, tgt
    words = [corpus.vocabulary for corpus in corpora]
    stems = [Units.of(w, stems_of(w.words, settings.affixes, settings.stem_letters)) for w in words]
    texts = [corpus.at_most(settings.max_tokens) for corpus in corpora]
    frequent = [own.top(settings.max_words) for own in words]
    weights = PriorWeights(settings.spelling, settings.frequency, settings.known)
    prior = OrthographicPrior(frequent, known, weights, settings.orthography)
    pretrained, beliefs = None, [known]
    if vectors:
        spaces = read_spaces(vectors, frequent)
        pretrained = Pretrained(spaces, prior.spellings, settings.pretrained)
        likely = pretrained.likely_pairs((len(words[0]), len(words[1])))
        # An encoder that does not know a language would mislead every start, so some ignore it.
        beliefs.append(likely if known is None else known.maximum(likely))
    views = [
        View(texts, units, belief, settings.matching, settings.orthography)
        for belief in beliefs
        for units in ([Units.of(own, own.words) for own in words], stems)
    ]
    view, matching = _best_matching(views, settings.matching)
    rows = shared_vectors(
        corpora, view.units, matching, stems, settings.max_words, settings.matching
    )
    axes = principal_axes(rows, settings.dim)
    shared = [unit_length(matrix @ axes) for matrix in rows]
    cosines, shape = VectorCosines(rows, settings.shortlist), tuple(map(len, rows))
    blend = pretrained and Blend(cosines, pretrained)
    found = csls_among(blend or cosines, prior, [], shape, CANDIDATES)
    forward, backward = matches = [Matches(way.ids, settings.scale * way.scores) for way in found]
    return Alignment(
        Vectors(frequent[0].words, shared[0]),
        Vectors(frequent[1].words, shared[1]),
        forward,
        backward,
        confirmed_in_text(
            AnchorContexts(corpora, max_words=settings.max_words),
            forward.ids[:, 0],
            mutual_pairs(*matches),
        ),
        ADVICE,
        report={
            "method": "counts",
            "view": "stems" if view.units is stems else "words",
            "settings": asdict(settings),
            **(blend.figures | {ENCODERS: read_origins(vectors)} if blend else {}),
        },
        floors=settings.verdict,
        of_two_texts=True,
    )
