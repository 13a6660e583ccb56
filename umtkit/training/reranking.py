"""Joining a phrase system and a network. All that is learned is the word bonus."""

from dataclasses import replace

from umtkit.data.pieces import pieces
from umtkit.data.texts import Texts
from umtkit.decoding.neural import NeuralSystem
from umtkit.decoding.reranked import RerankedSystem, RerankWeights
from umtkit.decoding.systems import DEFAULT_BEAM, System
from umtkit.errors import InputError
from umtkit.networks.networks import side_by_side
from umtkit.phrase.system import PhraseSystem
from umtkit.phrase.weights import fit_word_bonus


def train_reranker(
    phrase: System, neural: System, texts: Texts, weights: RerankWeights
) -> RerankedSystem:
    """Join a phrase system to a network that re-ranks its output, and fit the word bonus.

    The bonus is fixed here, so that no translation depends on the rest of its file.
    """
    if not (isinstance(phrase, PhraseSystem) and isinstance(neural, NeuralSystem)):
        raise InputError(
            f"got a {phrase.kind} and a {neural.kind} model; "
            "give --phrase one from train-phrase, and --neural one from backtranslate"
        )
    system = RerankedSystem(phrase, neural, [weights, weights])
    steps = phrase.settings.length.bisections
    limit = neural.networks.settings.max_length

    def fit(src: int) -> RerankWeights:
        sentences = [piece for line in texts.held_out[src] for piece in pieces(line, limit)]
        groups = system.translator(src, DEFAULT_BEAM).candidates(sentences)

        def output_tokens(bonus: float) -> int:
            trial = replace(weights, word_bonus=bonus)
            return sum(len(group.best(trial)) for group in groups)

        # Aim at the length of the phrase system's output, which is already fitted.
        wanted = sum(map(len, phrase.translator(src, DEFAULT_BEAM).translate(sentences)))
        return replace(weights, word_bonus=fit_word_bonus(output_tokens, wanted, 2.0, 4.0, steps))

    return replace(system, weights=side_by_side(fit, (0, 1)))
