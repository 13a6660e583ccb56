"""The recipe for French and German from French-English and English-German pairs.

Multi30k is cut into four parts: 1 is the French-English pairs, 2 the English-German ones, 3 French
text, and 4 German text.
"""

from umtkit.errors import SettingError
from umtkit.pipeline.corpora import captions
from umtkit.pipeline.graph import Graph
from umtkit.pipeline.stages import Stages
from umtkit.pipeline.variables import Variables

DIRECT = ("zero-shot", "dual", "back-translation", "pivot-taught")
_SEEN = {"fr": (1, 3), "de": (2, 4), "en": (1, 2)}  # the parts that those rows see of a language
_WAYS = (("fr", "de"), ("de", "fr"))


class ZeroShot:
    """The stages of one run. `w` is the work folder, and `t` that of its text."""

    def __init__(self, graph: Graph, v: Variables) -> None:
        self.graph, self.umt, self.v = graph, graph.add, v.but(src_lang="fr", tgt_lang="de")
        self.w, self.t = v.work, f"{v.work}/text"
        self.usual = Stages(graph, self.v)
        self.has_table = bool(set(v.goals) - {"all", "download", "scores"})
        self.training = f"{self.usual.seed} {self.usual.hardware}"

    def run(self) -> None:
        """Add the stages. Those of the table's two further rows come only on request."""
        umt, v, w, usual = self.umt, self.v, self.w, self.usual
        if v.minutes:
            raise SettingError("this recipe takes no MINUTES; leave it out")
        self.text()
        self.networks()
        stages = " ".join(f"{w}/stages/{row}" for row in DIRECT)
        umt(f"select {stages} {usual.texts} {usual.hardware} -o {w}/model")
        models = {row: f"stages/{row}" for row in DIRECT}
        scores = self.scores({"pivot": "stages/zero-shot --via en", **models, "final": "model"})
        own = " ".join(f"--scores {w}/test/final/{x}-{y}.json" for x, y in _WAYS)
        umt(f"card {w}/model {own} --json -o {w}/model/card.json")
        umt(f"card {w}/model {own} -o {w}/model/card.txt")
        umt(f"scores {scores} --card {w}/model/card.json -o {w}/scores.json")
        if self.has_table:
            umt(f"scores {w}/scores.json {self.comparisons()} -o {w}/table.json")
        umt(f"report {w}/ -o {w}/report.html")

    def text(self) -> None:
        """Cut the parts, in joint subwords. A language's text takes in its side of the pairs."""
        umt, v, t, seed = self.umt, self.v, self.t, self.usual.seed
        whole = {x: captions(self.graph, v, f"train.{x}") for x in _SEEN}
        parts = [(x, n) for x in _SEEN for n in _SEEN[x]]
        parts += [("fr", 4), ("de", 3)] if self.has_table else []  # for the ceiling alone
        for x, n in parts:
            others = " ".join(f"--parallel-to {whole[y]}" for y in whole if y != x)
            umt(f"split {whole[x]} {others} --part {n} 4 {seed} -o {t}/raw-{n}.{x}")
            umt(f"tokenize --lang {x} --lowercase {t}/raw-{n}.{x} -o {t}/tokens-{n}.{x}")
        tokens = " ".join(f"{t}/tokens-{n}.{x}" for x in _SEEN for n in _SEEN[x])
        umt(f"bpe learn --size {v.subword_size} {tokens} -o {t}/joint.codes")
        for x, n in parts:
            umt(f"bpe apply --model {t}/joint.codes {t}/tokens-{n}.{x} -o {t}/part-{n}.{x}")
        for x, seen in _SEEN.items():
            for n in seen:
                umt(f"tokenize --lang {x} {t}/raw-{n}.{x} -o {t}/cased-{n}.{x}")
            cased = " ".join(f"{t}/cased-{n}.{x}" for n in seen)
            umt(f"train-truecaser {cased} -o {t}/truecaser.{x}")
        for x, _ in _WAYS:
            paired, alone = (f"{t}/part-{n}.{x}" for n in _SEEN[x])
            umt(f"hold-out --part train --add {paired} {seed} {alone} -o {t}/train.{x}")
            umt(f"hold-out --part held-out {seed} {alone} -o {t}/held-out.{x}")
            umt(f"train-lm {v.lm_options} {t}/train.{x} -o {self.w}/lm/{x}.arpa")

    def networks(self) -> None:
        """Train one network on both sets of pairs, and three more that go on from it."""
        v, t, start = self.v, self.t, f"{self.w}/trained/zero-shot"
        known = f"--vocabulary fr {t}/part-3.fr --vocabulary de {t}/part-4.de"
        pairs = f"{self.pairs(1, 'fr', 'en')} {self.pairs(2, 'en', 'de')} {known}"
        self.row("zero-shot", f"train {pairs} --preset few-pairs", v.train_options)
        going_on = f"{self.usual.texts} --model {start}"
        self.row("dual", f"train-dual {going_on} {self.usual.lms}", v.dual_options)
        refining = f"backtranslate {going_on} --preset refine"
        self.row("back-translation", refining, v.backtranslate_options)
        taught = f"backtranslate {going_on} --teacher {start} --via en --preset pivot-taught"
        self.row("pivot-taught", taught, v.taught_options)

    def comparisons(self) -> str:
        """Score SYSTEM on French and German alone, and a ceiling that has their translations."""
        v, t = self.v, self.t
        fr, de = (" ".join(f"{t}/raw-{n}.{x}" for n in _SEEN[x]) for x, _ in _WAYS)
        pairs = f"{self.pairs(3, 'fr', 'de')} {self.pairs(4, 'fr', 'de')}"
        self.row("supervised", f"train {pairs} --preset few-pairs", v.train_options)
        alone = v.but(work=f"{v.work}/unsupervised", src=fr, tgt=de, subword_size="")
        Stages(self.graph, alone).train(tidy=True)
        models = {"unsupervised": "unsupervised/model", "supervised": "stages/supervised"}
        return self.scores(models)

    def pairs(self, part: int, src: str, tgt: str) -> str:
        """Name one part as a parallel corpus."""
        files = f"--src {self.t}/part-{part}.{src} --tgt {self.t}/part-{part}.{tgt}"
        return f"{files} --src-lang {src} --tgt-lang {tgt}"

    def row(self, name: str, trainer: str, options: str) -> None:
        """Train a row's network, and make it a model for raw text."""
        w, t, usual = self.w, self.t, self.usual
        self.umt(f"{trainer} {self.training} {options} -o {w}/trained/{name}")
        reading = f"--lowercase {usual.both('-truecaser', 'text/truecaser.{}')}"
        reading += f" --truecaser en {t}/truecaser.en" * (name == "zero-shot")
        reading += f" {usual.both('-subwords', 'text/joint.codes')}"
        self.umt(f"bundle {w}/trained/{name} {usual.languages} {reading} -o {w}/stages/{name}")

    def scores(self, models: dict[str, str]) -> str:
        """Score each row's model against the BASELINE row, and name the files of those scores."""
        v, test = self.v, f"{self.w}/test"
        sides = {x: captions(self.graph, v, f"{v.test_set}.{x}") for x in _SEEN}
        cells = [(row, x, y) for row in models for x, y in _WAYS]
        for row, x, y in cells:
            options = f"--model {self.w}/{models[row]} --from {x} --to {y} {self.usual.hardware}"
            self.umt(f"translate {options} {sides[x]} -o {test}/{row}/{x}-{y}.txt")
        for row, x, y in cells:
            outputs = f"--hyp {test}/{row}/{x}-{y}.txt --baseline {test}/{v.baseline}/{x}-{y}.txt"
            others = f"--other-language {sides[x]} --other-language {sides['en']}"
            options = f"--ref {sides[y]} --lang {y} {others} --json"
            self.umt(f"evaluate {outputs} {options} -o {test}/{row}/{x}-{y}.json")
        return " ".join(f"{test}/{row}/{x}-{y}.json" for row, x, y in cells)


def zero_shot(graph: Graph, v: Variables) -> None:
    """Train the direct models between French and German, and score them beside a pivot."""
    ZeroShot(graph, v).run()
