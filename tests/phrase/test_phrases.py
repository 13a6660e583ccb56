import gzip
from itertools import permutations, product

import numpy as np
import pytest
from scipy import sparse

from umtkit.alignment.words import WordAlignment, align_words
from umtkit.data.corpus import Corpus, pack, unpack
from umtkit.errors import InputError
from umtkit.lexicon.reinduction import balanced
from umtkit.phrase.extraction import TableSettings, extract_table, index_phrases
from umtkit.phrase.omissions import lost_tokens
from umtkit.phrase.settings import DEFAULTS
from umtkit.phrase.system import PhraseTranslator
from umtkit.phrase.table import NO_WORD, PhraseTable, phrase_rows, read_moses, write_moses
from umtkit.phrase.weights import Weights
from umtkit.phrase.word_order import distortion_costs
from umtkit.phrase.word_table import word_table
from umtkit.statistical.kneser_ney import estimate
from umtkit.statistical.target_models import TargetModels
from umtkit.text.vocabulary import Vocabulary


def words_of(row):
    return tuple(word for word in row.tolist() if word != NO_WORD)


@pytest.mark.parametrize("band", [None, 2])
def test_links_follow_swapped_words_and_skip_added_ones(band):
    rng = np.random.default_rng(0)
    sources = [rng.choice(30, 4, replace=False).tolist() for _ in range(400)]
    targets = [[b, a, *[30] * (n % 2), c, d] for n, (a, b, c, d) in enumerate(sources)]
    src, tgt = pack(sources), pack(targets)
    links = align_words(src, tgt, DEFAULTS.word_alignment, band and np.full(src.size, band))
    np.testing.assert_array_equal(tgt.ids[links.src], src.ids)
    np.testing.assert_array_equal(links.tgt < 0, tgt.ids == 30)


def test_extraction_finds_just_the_consistent_pairs():
    # "0 1 2" is "1 0 3 2", where 3 has no link.
    links = WordAlignment(np.array([1, 0, 3]), np.array([1, 0, -1, 2]))
    lexicon = sparse.csr_array(np.eye(3, 4))
    settings = TableSettings(discount=0.5, lexicon_count=0, min_counts=(1,))
    table = extract_table(
        index_phrases(pack([[0, 1, 2]]), 3),
        index_phrases(pack([[1, 0, 3, 2]]), 4),
        links,
        np.ones(1),
        np.zeros(3, bool),
        lexicon,
        np.ones(3),
        settings,
    )
    pairs = list(zip(map(words_of, table.sources), map(words_of, table.targets), strict=True))
    assert sorted(pairs) == [
        ((0,), (0,)),
        ((0,), (0, 3)),
        ((0, 1), (1, 0)),
        ((0, 1), (1, 0, 3)),
        ((0, 1, 2), (1, 0, 3, 2)),
        ((1,), (1,)),
        ((2,), (2,)),
        ((2,), (3, 2)),
    ]
    assert [source for source, _ in pairs] == sorted(source for source, _ in pairs)
    inverse, _, direct, _, _ = np.exp(table.features[pairs.index(((0,), (0,)))])
    assert (inverse, direct) == pytest.approx((0.5, 0.25), rel=0.01)


@pytest.mark.parametrize(("limit", "longer"), [(1, []), (6, [(0, 1)]), (7, [(0, 1), (2, 3)])])
def test_a_full_table_loses_its_rarest_longer_phrases_and_no_word(limit, longer):
    text, links = pack([[0, 1], [0, 1], [2, 3], [4]]), WordAlignment(np.arange(7), np.arange(7))
    lexicon, settings = sparse.csr_array(np.eye(5)), TableSettings(max_pairs=limit)
    table = extract_table(
        *[index_phrases(text, 5)] * 2,
        links,
        np.ones(4),
        np.zeros(7, bool),
        lexicon,
        np.ones(5),
        settings,
    )
    assert list(map(words_of, table.sources)) == sorted([(word,) for word in range(5)] + longer)


def table_of(pairs, attested, counts):
    """A word is linked with the same number, if the other side has it."""
    sides = [pack([pair[side] for pair in pairs]) for side in (0, 1)]
    links = [
        [
            start + pair[1 - side].index(word) if word in pair[1 - side] else -1
            for pair, start in zip(pairs, sides[1 - side].starts, strict=False)
            for word in pair[side]
        ]
        for side in (0, 1)
    ]
    lexicon, counts = sparse.csr_array(np.eye(len(counts))), (np.array(counts),) * 2
    linked = *sides, WordAlignment(*map(np.array, links))
    lost = lost_tokens(*linked, counts, np.array(attested), DEFAULTS.omissions)
    indexes = (index_phrases(side, len(counts[0])) for side in sides)
    table = extract_table(
        *indexes, linked[2], np.ones(len(pairs)), lost, lexicon, counts[0], TableSettings()
    )
    return list(zip(map(words_of, table.sources), map(words_of, table.targets), strict=True))


@pytest.mark.parametrize(
    ("count", "in_real_text", "may_go"),
    [(10**5, True, True), (100, True, True), (10, True, False), (10**5, False, False)],
)
def test_a_word_may_go_only_if_it_is_well_known_and_real_text_lacks_it(count, in_real_text, may_go):
    pairs = [([0, 1], [0, 1])] * 20 + [([0, 1], [0])] * 20
    table = table_of(pairs, [True] * 20 + [in_real_text] * 20, [10**6, count])
    assert (((0, 1), (0,)) in table) == may_go


@pytest.mark.parametrize(("omissions", "may_go"), [(20, True), (1, False)])
def test_a_word_that_real_text_often_lacks_may_go_from_any_phrase(omissions, may_go):
    pairs = [([0, 1], [0, 1])] * 20 + [([0, 1], [0])] * omissions + [([2, 1], [2])]
    table = table_of(pairs, [True] * (20 + omissions) + [False], [10**5] * 3)
    assert (((2, 1), (2,)) in table) == may_go


def test_an_article_does_not_stand_for_a_rare_word():
    # The target's 0 is often added. It is linked with the frequent 0 once, and with the rare 2.
    src, tgt = pack([[1], [0], [2]]), pack([[0, 1], [0], [0]])
    links = WordAlignment(np.array([1, 2, 3]), np.array([-1, 0, 1, 2]))
    counts = np.array([10**4, 10**3, 5]), np.array([10**4, 10**3])
    assert lost_tokens(src, tgt, links, counts, np.zeros(3, bool), DEFAULTS.omissions).tolist() == [
        False,
        False,
        True,
    ]


def test_the_first_table_drops_no_word_that_has_a_sure_translation_as_frequent():
    lexicon = sparse.csr_array(np.array([[1, 0, 0], [0, 1, 0], [0, 0.5, 0.5]]))
    table = word_table(
        lexicon,
        DEFAULTS.first_table,
        DEFAULTS.omissions,
        (np.array([60, 30, 10]), np.array([30, 30, 40])),
    )
    assert table.sources[table.targets[:, 0] == NO_WORD, 0].tolist() == [0, 2]


def test_words_whose_links_cross_are_cheaper_to_jump_over():
    # 1 and 2 change places. 0 and 3 stay, and 4 has no link. 5 and 6 are known by their class.
    text = pack([[0, 1, 2, 4, 3]] * 50)
    links = np.concatenate([[4 * n, 4 * n + 2, 4 * n + 1, -1, 4 * n + 3] for n in range(50)])
    costs = distortion_costs(text, links, np.array([0, 1, 1, 0, 2, 1, 0]), DEFAULTS.reordering)
    assert costs[1] == costs[2] < costs[5] < 1 < costs[6] < costs[0]
    assert costs[[3, 4, 7]].tolist() == [costs[0], 1, DEFAULTS.reordering.unknown]


def test_balancing_takes_a_word_away_from_a_hub():
    affinities = sparse.csr_array(np.array([[9.0, 1.0], [3.0, 2.0]]))
    shares = np.array([0.5, 0.5])
    joint = balanced(affinities, shares, shares, exponent=1, steps=30).toarray()
    np.testing.assert_allclose([joint.sum(0), joint.sum(1)], [shares, shares], atol=1e-6)
    assert joint.argmax(1).tolist() == [0, 1]


@pytest.mark.parametrize("seed", range(4))
def test_a_wide_beam_finds_what_exhaustive_search_finds(seed):
    rng = np.random.default_rng(seed)
    corpus = Corpus.of([rng.choice(list("vwxyz"), 4).tolist() for _ in range(60)])
    word_model = estimate(corpus.packed, corpus.vocabulary.words, 3).quantized()
    language = TargetModels.learn(corpus, word_model, classes=2, order=3)
    sources = [(0,), (0,), (1,), (1,), (1, 2), (2,), (3,), (3,)]
    targets = [tuple(rng.integers(5, size=rng.integers(1, 3)).tolist()) for _ in sources]
    rows = [np.vstack([phrase_rows(*np.array([p]).T) for p in side]) for side in (sources, targets)]
    table = PhraseTable(*rows, -rng.random((len(sources), 5)).astype(np.float32))
    weights = Weights(0.2, 0.2, 0.2, 0.4, 0.2, phrase_bonus=0.1, word_bonus=0.7, distortion=0.05)
    costs = 3 * rng.random(5)

    def score(derivation):
        output = [word for row in derivation for word in targets[row]]
        ends = [0, *(sources[row][-1] + 1 for row in derivation)]
        starts = [sources[row][0] for row in derivation]
        jumps = sum(costs[slice(*sorted(j))].sum() for j in zip(starts, ends, strict=False))
        words = word_model.score([[corpus.vocabulary.words[word] for word in output]])[0]
        classes = language.class_model.score([list(map(str, language.classes[output]))])[0]
        own = 0.2 * table.features[list(derivation)].sum() + 0.1 * len(derivation)
        return own + 0.7 * len(output) - 0.05 * jumps + 0.4 * words + 0.2 * classes, output

    covers = [*product((0, 1), (2, 3), (5,), (6, 7)), *product((0, 1), (4,), (6, 7))]
    best = max(score(order) for cover in covers for order in permutations(cover))
    src, sentence = Vocabulary.uncounted(list("abcd")), list("abcd")
    decoder = PhraseTranslator(table, src, language, weights, 1, costs).decoder_for([sentence])
    found = decoder.decode(beam=200)
    assert found.scores[0] == pytest.approx(best[0], abs=1e-4)
    assert unpack(found.text) == [best[1]]


def test_a_language_model_chooses_and_reorders_words_and_unknown_ones_are_copied():
    corpus = Corpus.of(line.split() for line in ["le chat noir dort", "la porte noire"] * 9)
    lexicon = {
        "the": [("le", 0.5), ("la", 0.5)],
        "black": [("noir", 0.6), ("noire", 0.4)],
        "door": [("porte", 1.0)],
    }
    model = estimate(corpus.packed, corpus.vocabulary.words, 3)
    translator = PhraseTranslator.word_by_word(lexicon, model, beam=10)
    door, empty, long = translator.translate([["the", "black", "door"], [], ["zorro"] * 1000])
    assert (door, empty, long) == (["la", "porte", "noire"], [], ["zorro"] * 1000)
    candidates = translator.candidates([["the", "black", "door"]], 4)[0]
    assert candidates[0] == door
    assert len(set(map(tuple, candidates))) == len(candidates) > 1


def test_moses_format_escapes_its_separator(tmp_path):
    ids = np.array([0]), np.array([1])
    table = PhraseTable(phrase_rows(*ids), phrase_rows(ids[0]), np.log([[0.5, 0.25, 1, 0.1, 1]]))
    write_moses(tmp_path / "t.gz", table, ["a", "|||"], ["b"])
    text = gzip.decompress((tmp_path / "t.gz").read_bytes()).decode()
    assert text == "a &#124;&#124;&#124; ||| b ||| 0.5 0.25 1 0.1 1\n"
    read, src_words, tgt_words = read_moses(tmp_path / "t.gz", ["c"])
    assert (src_words, tgt_words) == (["a", "|||"], ["c", "b"])
    assert read.targets.tolist() == [[1, -1, -1, -1]]
    assert read.features == pytest.approx(table.features)


def test_a_table_from_moses_itself(write):
    rows = [
        "l&apos; eau ||| water ||| 0.5 0.5 0.25 1 ||| 0-0 1-0 ||| 4 2 1 ||| |||",
        "a b c d e ||| f ||| 1 1 1 1",
        "",
        "eau\t|||\twater\t|||\t1 1 1 0 2.718",
    ]
    table, src_words, _ = read_moses(write("table", "\r\n".join(rows)), [])
    assert src_words == ["l'", "eau"]
    assert np.exp(table.features) == pytest.approx(
        np.array([[0.5, 0.5, 0.25, 1, 1], [1, 1, 1, 0, 1]])
    )
    with pytest.raises(InputError, match="line 1: expected four probabilities"):
        read_moses(write("table", "a ||| b ||| -0.5 -1 -2 -3\n"), [])


@pytest.mark.parametrize("width", [1, 4, 7])
def test_a_table_is_sorted_by_every_word_of_its_sources(width):
    sources = np.random.default_rng(0).integers(-1, 2, (200, width))
    table = PhraseTable(sources, sources, np.zeros((200, 5))).sorted()
    assert table.sources.tolist() == table.targets.tolist() == sorted(sources.tolist())
