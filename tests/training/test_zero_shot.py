"""From xb to xc and back, with pairs of each only with xa. xc is xa in other letters."""

import json
from types import SimpleNamespace

import pytest

from umtkit.config import with_overrides, with_preset
from umtkit.data.corpus import Corpus
from umtkit.data.synthetic import World
from umtkit.data.texts import Bitext, Bitexts, Parallel, Texts
from umtkit.decoding.bundle import bundle
from umtkit.decoding.language_model import read_language_model
from umtkit.decoding.model import Model
from umtkit.decoding.pivot import route, translator_along
from umtkit.errors import InputError, SettingError
from umtkit.evaluation.bleu import tokenized_bleu
from umtkit.files import read_lines, write_tokens
from umtkit.statistical.arpa import write_arpa
from umtkit.statistical.kneser_ney import estimate
from umtkit.text.casing import Truecaser
from umtkit.training.dual import DualSettings, train_dual
from umtkit.training.language_model import LanguageModelSettings, train_language_model
from umtkit.training.neural_rounds import NeuralSettings, train_networks
from umtkit.training.supervised import SupervisedSettings, train_supervised

SMALL = ["network.dim=48", "optimizer.batch_tokens=400", "optimizer.learning_rate=0.01"]
OTHER_LETTERS = str.maketrans("ptkmnsaiu", "fhjqwxäïü")


@pytest.fixture(scope="module")
def three(tmp_path_factory):
    folder, pairs = tmp_path_factory.mktemp("three"), World(seed=1).sentence_pairs()

    def part(count):
        lines = [
            (a, b, a.lower().translate(OTHER_LETTERS))
            for a, b in (next(pairs) for _ in range(count))
        ]
        sides = (
            [s.lower().replace(".", " .").split() for s in side]
            for side in zip(*lines, strict=True)
        )
        return dict(zip(("xa", "xb", "xc"), sides, strict=True))

    def bitexts(count):
        parts = ((part(count), ends) for ends in (("xb", "xa"), ("xa", "xc")))
        return [Bitext(ends, Parallel(*map(text.get, ends))) for text, ends in parts]

    settings = with_overrides(SupervisedSettings(rounds=5, fewest_pairs=0), SMALL)
    train_supervised(Bitexts(bitexts(1200), bitexts(20)), settings, folder / "start")
    languages, test = ("xb", "xc"), part(100)
    corpora = [Corpus.of(part(1000)[language]) for language in languages]
    for language, corpus in zip(languages, corpora, strict=True):
        write_tokens(folder / f"{language}.tok", corpus.sentences())
        write_arpa(folder / f"{language}.arpa", estimate(corpus.packed, corpus.vocabulary.words, 3))

    def bleu(model, source="xb", target="xc", via=()):
        hops = route([Model.load(model)], source, target, via)
        lines = translator_along(hops, beam=1)(list(map(" ".join, test[source])))
        return tokenized_bleu([line.split() for line in lines], test[target])

    texts = Texts(languages, corpora, [part(50)[language] for language in languages])
    return SimpleNamespace(folder=folder, start=folder / "start", texts=texts, test=test, bleu=bleu)


def test_small_corpora_are_repeated_towards_the_largest():
    def sizes(**settings):
        return SupervisedSettings(**settings).epoch_sizes([100, 10_000])

    assert [sizes(balance=b) for b in (0, 0.5, 1)] == [[n, 10_000] for n in (100, 1000, 10_000)]
    assert sizes(balance=0, fewest_pairs=20_000) == [200, 20_000]


def test_one_network_learns_each_pair_and_pivots_between_them(three):
    for ends in (("xb", "xa"), ("xa", "xb"), ("xa", "xc"), ("xc", "xa")):
        assert three.bleu(three.start, *ends) > 50
    assert three.bleu(three.start, via=["xa"]) > 40


def teach(three, output, *overrides):
    settings = with_overrides(
        with_preset(NeuralSettings(), "pivot-taught"), [*SMALL[1:], *overrides]
    )
    train_networks(three.texts, settings, output, model=three.start, teacher=three.start, via="xa")
    return output


def test_dual_learning_improves_a_weak_start(three, tmp_path):
    start = teach(three, tmp_path / "start", "rounds=1", "epochs=1", "round_tokens=8000")
    models = [three.folder / f"{language}.arpa" for language in three.texts.languages]
    settings = with_overrides(DualSettings(rounds=3), ["optimizer.learning_rate=0.005"])
    train_dual(three.texts, settings, tmp_path / "out", model=start, language_models=models)
    before, after = (
        three.bleu(model, "xb", "xc") + three.bleu(model, "xc", "xb")
        for model in (start, tmp_path / "out")
    )
    assert after > before + 1
    first, *_, last = map(json.loads, read_lines(tmp_path / "out/metrics.jsonl"))
    assert all(last[loss] < 0.95 * first[loss] for loss in ("loss xb-xc-xb", "loss xc-xb-xc"))
    assert Model.load(tmp_path / "out").languages == ("xb", "xc")
    with pytest.raises(InputError, match="swap the two"):
        train_dual(
            three.texts, settings, tmp_path / "no", model=three.start, language_models=models[::-1]
        )


def test_a_pivot_teaches_the_direct_way(three, tmp_path):
    teach(three, tmp_path / "out", "rounds=1", "epochs=3")
    for ends in (("xb", "xc"), ("xc", "xb")):
        assert three.bleu(tmp_path / "out", *ends) > 0.9 * three.bleu(three.start, *ends, ["xa"])


def test_a_bundle_keeps_each_languages_own_preprocessing(three, tmp_path):
    cases = {language: tmp_path / language for language in three.test}
    for language, path in cases.items():
        words = [
            word.upper() if language == "xa" else word for s in three.test[language] for word in s
        ]
        Truecaser(dict.fromkeys(words, 9)).write(path)
    job = three.start, ("xc", "xb"), True, (cases["xc"], cases["xb"])
    with pytest.raises(SettingError, match="other languages: xa"):
        bundle(*job)
    bundle(*job, more_truecasers={"xa": cases["xa"]}).save(tmp_path / "model")
    model, lines = Model.load(tmp_path / "model"), list(map(" ".join, three.test["xb"]))
    outputs = list(model.translate(lines, "xb", "xa"))
    assert sum(map(str.isupper, outputs)) > 80
    tokens = Model.load(three.start).translate(lines, "xb", "xa")
    assert [line.lower().replace(".", " .") for line in outputs] == list(tokens)


def test_a_neural_language_model_prefers_its_language_in_its_order(three, tmp_path):
    settings = with_overrides(LanguageModelSettings(rounds=4), SMALL)
    figures = train_language_model(three.folder / "xb.tok", settings, tmp_path / "lm")
    assert figures["perplexity"] < 20
    model, real = read_language_model(tmp_path / "lm"), three.test["xb"]
    for wrong in ([words[::-1] for words in real], three.test["xa"]):
        assert (model.score(real) > model.score(wrong)).all()
    with pytest.raises(InputError, match="cannot translate"):
        Model.load(tmp_path / "lm").translate([], "xa", "xb")
    with pytest.raises(InputError, match="is a translation model"):
        read_language_model(three.start)


def test_a_language_that_the_model_never_wrote_is_refused(three, tmp_path):
    texts = Texts(("xb", "xd"), three.texts.corpora, three.texts.held_out)
    with pytest.raises(InputError, match="no language 'xd'; use xb, xa and xc"):
        train_networks(texts, NeuralSettings(), tmp_path / "out", model=three.start)
    assert not list(tmp_path.iterdir())
