from dataclasses import replace

import ctranslate2
import numpy as np
import pytest
import torch

from umtkit.data.corpus import Corpus
from umtkit.decoding.export import export_ctranslate2
from umtkit.decoding.model import Model
from umtkit.decoding.neural import NeuralSystem
from umtkit.networks.layers import NetworkSettings
from umtkit.networks.networks import Networks


@pytest.mark.parametrize(
    "variant", [{}, {"vocabulary": "joint"}, {"embeddings": "frozen", "decoders": "separate"}]
)
def test_ctranslate2_gives_the_same_scores_and_translations(tmp_path, variant):
    rng = np.random.default_rng(0)
    texts = [
        [list(rng.choice(list(words), n)) for n in range(1, 9)] * 2 for words in ("abcd", "wxyz")
    ]
    shape = NetworkSettings("transformer", dim=16, encoder_layers=2, decoder_layers=2, **variant)
    networks = Networks.new(shape, list(map(Corpus.of, texts)), None, seed=1)
    with torch.no_grad():
        for weights in networks.parameters():
            weights += 0.3 * torch.randn_like(weights)
        for biases in networks.distinct[0].biases:
            biases[3] = -50  # umtkit would put a source word in an unknown one's place
    model = Model(["first", "second"], NeuralSystem(networks))
    export_ctranslate2(model, "second", "first", tmp_path / "out")
    ours, theirs = model.system.translator(1, beam=1), ctranslate2.Translator(str(tmp_path / "out"))
    scores = [sum(found.log_probs) for found in theirs.score_batch(texts[1], texts[0])]
    np.testing.assert_allclose(scores, ours.score(texts[1], texts[0]), rtol=1e-4)
    for source, translation in zip(texts[1], ours.translate(texts[1]), strict=True):
        found = theirs.translate_batch(
            [source], beam_size=1, max_decoding_length=2 * len(source) + 5
        )
        assert found[0].hypotheses == [translation]
    loaded = replace(model.system, is_trained=True)
    assert loaded.translator(1, beam=1).translate(texts[1]) == ours.translate(texts[1])
    for source, found in zip(texts[1], loaded.translator(1, 3).n_best(texts[1], 3), strict=True):
        assert loaded.translator(1, 3).translate([source]) == [found[0].tokens]
        assert [own.score for own in found] == sorted((own.score for own in found), reverse=True)
