"""A pretrained encoder's speed beside plain transformers, and which of its layers translate best.

    python benchmarks/encoder.py DATA WORK speed|layers [--texts en-fi …] [--encoders NAME …]

speed   both encode the same passages of the pair's second language, in the same batches
layers  the share of frequent words whose nearest word is right, by aligning the true pairs

DATA and WORK are as for languages.py.
"""

import argparse
import time
from pathlib import Path
from statistics import fmean

import torch
import transformers
from cost import CHECKOUT
from languages import JUDGED_WORDS, Runs, right_translations

from umtkit.data.corpus import Corpus
from umtkit.embeddings.encoder import Encoder
from umtkit.embeddings.pretrained import EncodingSettings, WordStates
from umtkit.lexicon.csls import match_vectors, unit_length
from umtkit.threads import set_thread_count

LAYERS = [0, 3, 5, 7, 9]
TIMED_BATCHES = 20


def speed(corpus: Corpus, name: str) -> list[str]:
    """Subwords a second: ours, the whole model's in float32, and that of as many layers as ours."""
    encoder = Encoder(name, None, "cpu")
    states = WordStates(corpus, encoder, [encoder.layer], EncodingSettings())
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    whole = transformers.AutoModel.from_pretrained(name, dtype=torch.float32)
    cut = transformers.AutoModel.from_pretrained(
        name, dtype=torch.float32, num_hidden_layers=encoder.layer
    )

    @torch.inference_mode()
    def plain(model: torch.nn.Module, batch: list[int]) -> None:
        texts = [states.passages[n].text for n in batch]
        model(**tokenizer(texts, padding=True, return_tensors="pt"))

    ways = states.add, lambda batch: plain(whole, batch), lambda batch: plain(cut, batch)
    batches = states.batches[:: max(1, len(states.batches) // TIMED_BATCHES)]
    seconds = [0.0] * len(ways)
    for batch in batches:  # in turns, so that a busy machine slows all alike
        for number, way in enumerate(ways):
            started = time.perf_counter()
            way(batch)
            seconds[number] += time.perf_counter() - started
    subwords = sum(len(states.subwords[n][0]) for batch in batches for n in batch)
    return [f"{subwords / own:,.0f} ({own / seconds[0]:.2f})" for own in seconds]


def layers(corpora: list[Corpus], right: dict[str, set[str]], name: str) -> list[str]:
    encoder, spaces = Encoder(name, max(LAYERS), "cpu"), []
    for corpus in corpora:
        states = WordStates(corpus, encoder, LAYERS, EncodingSettings(max_words=4 * JUDGED_WORDS))
        for batch in states.batches:
            states.add(batch)
        spaces.append(states.vectors())
    cells = []
    for src, tgt in zip(*spaces, strict=True):
        best = match_vectors(unit_length(src.matrix), unit_length(tgt.matrix), 1)[0].ids[:, 0]
        pairs = zip(src.words, best, strict=True)
        cells.append(
            f"{100 * fmean(tgt.words[n] in right[w] for w, n in pairs if right.get(w)):.0f}"
        )
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("kind", choices=["speed", "layers"])
    parser.add_argument("--texts", nargs="+", default=["en-fi", "en-ja", "en-sw"])
    parser.add_argument("--encoders", nargs="+", default=["FacebookAI/xlm-roberta-base"])
    parser.set_defaults(name="own", part="test", checkout=CHECKOUT)  # no test set is read
    given = parser.parse_args()
    set_thread_count(1)
    runs = Runs(given)
    titles = ["umtkit", "plain", "plain, as deep"] if given.kind == "speed" else map(str, LAYERS)
    print(f"| pair | encoder | {' | '.join(titles)} |")
    for pair in given.texts:
        runs.figures(pair)
        corpora = [Corpus.read(runs.work / pair / f"text/train.{x}") for x in pair.split("-")]
        for name in given.encoders:
            if given.kind == "speed":
                cells = speed(corpora[1], name)
            else:
                cells = layers(corpora, right_translations(runs, pair, corpora), name)
            print(f"| {pair} | {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
