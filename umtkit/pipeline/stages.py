"""The pipeline: every stage from raw text to the report, for each system.

A stage is one `umt` command, written as for a shell. Its output follows `-o`, and its other paths
are its inputs. `umt run` and the Makefiles both run what is written here.
"""

import re
import shlex
from pathlib import Path

from umtkit.config import read_toml
from umtkit.decoding.checksums import are_alike
from umtkit.errors import SettingError
from umtkit.files import read_json
from umtkit.pipeline.graph import Graph
from umtkit.pipeline.variables import Variables

PAPERS = ("lample", "artetxe")


class Stages:
    """The stages of one run. `v` has its variables, and `w` is always the work folder."""

    def __init__(self, graph: Graph, v: Variables) -> None:
        self.umt, self.outcome, self.v, self.w = graph.add, graph.outcome, v, v.work
        self.sides = v.src_lang, v.tgt_lang
        self.ways = self.sides, self.sides[::-1]
        self.languages = f"--src-lang {v.src_lang} --tgt-lang {v.tgt_lang}"
        self.cores, self.seed = v.option("threads"), v.option("seed")
        self.hardware = f"{self.cores} {v.option('device')}"
        self.lowercase = "" if v.system == "artetxe" else "--lowercase"
        self.method = v.subwords or ("none" if v.system in PAPERS else "auto")
        self.cut = "tokens" if self.method == "none" else "segmented"
        self.has_pairs = bool(v.pairs or v.src_parallel)
        self.answers = f"{v.work}/answers.tsv" if v.system in ("phrase", "best") else ""
        self.has_answers = any(map(Path.is_file, map(Path, shlex.split(self.answers))))
        self.scored: dict[str, str] = {}  # each stage, and the folder of its translations

        # The options that give a stage what earlier ones made.
        self.tokens = self.both("", "text/train.{}")
        self.texts = f"{self.tokens} {self.languages} {self.both('-held-out', 'text/held-out.{}')}"
        self.pairs = self.both("-parallel", f"text/parallel-{self.cut}.{{}}") * self.has_pairs
        self.subwords = self.both("-subwords", "text/subwords.{}") * (self.method != "none")
        self.known = f"{self.pairs} {v.option('dictionary')} {v.dictionary and self.subwords}"
        self.encoded = v.pretrained and self.both("-vectors", "encoded/{}.vec")
        self.lms = self.both("-lm", "lm/{}.arpa")

    def both(self, option: str, name: str) -> str:
        """Name a file for each language, as in `--src-lm A --tgt-lm B`."""
        src, tgt = (f"{self.w}/{name.format(side)}" for side in self.sides)
        return f"--src{option} {src} --tgt{option} {tgt}"

    def run(self, tidy: bool = False) -> None:
        """Add all the stages, from raw text to the report."""
        self.train(tidy)
        self.report()

    def train(self, tidy: bool) -> None:
        """Add the stages that lead to the model of the system that the variables name."""
        if self.v.src_lang == self.v.tgt_lang:
            raise SettingError("the two languages are the same; give two different labels")
        if self.v.minutes and self.v.system not in ("phrase", "best"):
            minutes, system = map(self.v.spelled, ("minutes", "system"))
            raise SettingError(f"{minutes} needs {system} phrase or best; leave it out")
        self.raw_text(tidy)
        self.training_text()
        candidates = getattr(self, self.v.system)()
        self.choose(candidates)

    # The systems. Each returns the stages among which its model is chosen.

    def word(self) -> list[str]:
        """Look each word up in a lexicon that is induced from counts."""
        self.induce()
        self.offer("word", "induced")
        self.verdict("induced")
        return ["word"]

    def phrase(self) -> list[str]:
        """Train the phrase-based system, from that lexicon."""
        umt, v, w = self.umt, self.v, self.w
        budget = v.minutes and f"{v.option('minutes')} {'--no-network' * (v.system == 'phrase')}"
        encoder = v.option("pretrained") if v.minutes or v.system == "best" else ""
        umt(f"plan {self.texts} {self.hardware} {budget} {encoder} -o {w}/plan.toml")
        self.induce()
        for x in self.sides:
            umt(f"train-lm {v.lm_options} {w}/text/train.{x} -o {w}/lm/{x}.arpa")
        given = f"{self.known} {self.encoded} --lexicon {w}/induced {self.lms} --plan {w}/plan.toml"
        options = f"{self.seed} --keep-going {self.cores} {v.phrase_options}"
        umt(f"train-phrase {self.texts} {given} {options} -o {w}/trained/phrase")
        self.offer("word", "induced")
        self.offer("word-lm", "induced", more=self.lms)
        self.offer("phrase", "trained/phrase", beam=20)
        self.verdict("trained/phrase")
        return ["word", "word-lm", "phrase"]

    def best(self) -> list[str]:
        """Let the phrase system teach a pretrained encoder, or else a small network."""
        umt, v, w, stages = self.umt, self.v, self.w, self.phrase()
        if not self.network_pays():
            return stages
        options = f"--plan {w}/plan.toml {self.seed} {self.hardware} {v.network_options}"
        if v.pretrained:  # it reads whole words, in their usual case
            self.recased("words", lowercase="")
            self.held_out("words", prefix="words-")
            texts = f"{self.both('', 'text/words-train.{}')} {self.languages}"
            texts += f" {self.both('-held-out', 'text/words-held-out.{}')}"
            texts += f" {self.both('-parallel', 'text/parallel-words.{}')}" * self.has_pairs
            start = f"--pretrained {v.pretrained} --teacher {w}/stages/phrase"
            umt(f"backtranslate {texts} {start} {options} -o {w}/trained/pretrained", alone=True)
            reading = f"{self.languages} {self.both('-truecaser', 'text/truecaser.{}')} --beam 4"
            umt(f"bundle {reading} {w}/trained/pretrained -o {w}/stages/pretrained")
            return [*stages, "pretrained"]
        start = f"{self.pairs} --teacher {w}/trained/phrase --preset lexical"
        umt(f"backtranslate {self.texts} {start} {options} -o {w}/trained/network")
        both = f"--phrase {w}/trained/network/teacher --neural {w}/trained/network"
        options = f"{self.hardware} {v.rerank_options}"
        umt(f"train-reranker {self.texts} {both} {options} -o {w}/trained/reranked")
        self.offer("network", "trained/network")
        self.offer("reranked", "trained/reranked")
        return [*stages, "network", "reranked"]

    def network_pays(self) -> bool:
        """Say no if the time is too short, or if a network with nothing else has a poor teacher."""
        v, w = self.v, self.w
        plan = v.minutes and self.outcome(f"{w}/plan.toml")
        if plan and not read_toml(plan).keys() & {"backtranslate", "pretrained"}:
            return False
        has_more = v.pretrained or self.has_pairs or v.network_options
        verdict = None if has_more else self.outcome(f"{w}/verdicts/phrase.json")
        return not verdict or read_json(verdict)["verdict"] == "good"

    def lample(self) -> list[str]:
        """Train the system of Lample et al. 2018, and score each of its iterations."""
        v, w = self.v, self.w
        rounds = int(["3", *re.findall(r"(?<!\S)rounds=(\d+)", v.backtranslate_options)][-1])
        self.induce()
        self.align()
        self.offer("iteration-0", v.teacher, beam=1)
        self.verdict("induced")
        start = f"--vectors {w}/aligned --teacher {w}/{v.teacher}"
        self.paper("lample", f"{start} --set rounds={rounds} --set keep_rounds=true")
        for number in range(1, rounds + 1):
            self.offer(f"iteration-{number}", f"trained/lample/rounds/{number}", beam=1)
        self.offer("lample", "trained/lample", beam=1, is_scored=False)
        return ["lample"]

    def artetxe(self) -> list[str]:
        """Train the system of Artetxe et al. 2018."""
        v = self.v
        self.induce()
        # Frozen embeddings cannot mend themselves, and on a small text induce's are the better.
        vectors = "aligned" if v.size == "paper" or v.pretrained else v.teacher
        if vectors == "aligned":
            self.align()
        self.offer("word", "induced", beam=12)
        self.verdict("induced")
        self.paper("artetxe", f"--vectors {self.w}/{vectors}")
        self.offer("artetxe", "trained/artetxe", beam=12)
        return ["artetxe"]

    # What the systems share

    def induce(self) -> None:
        """Find the first lexicon, from counts and from any encoder's vectors."""
        umt, v, w = self.umt, self.v, self.w
        for x in self.sides if v.pretrained else ():
            # An encoder keeps all cores busy, and two at once make each other many times slower.
            embed = f"embed --pretrained {v.pretrained} {self.hardware} {v.encode_options}"
            umt(f"{embed} {w}/text/train.{x} -o {w}/encoded/{x}.vec", alone=True)
        given = f"{self.tokens} {self.languages} {self.known} {self.encoded}"
        umt(f"induce {given} --keep-going {self.cores} {v.induce_options} -o {w}/induced")

    def align(self) -> None:
        """Map word vectors into one space, with the first lexicon as the seed."""
        umt, v, w = self.umt, self.v, self.w
        for x in () if v.pretrained else self.sides:
            umt(f"embed {self.seed} {v.embed_options} {w}/text/train.{x} -o {w}/vectors/{x}.vec")
        vectors = self.both("", "encoded/{}.vec" if v.pretrained else "vectors/{}.vec")
        options = f"{self.seed} --keep-going {self.cores} {v.align_options}"
        umt(f"align {vectors} --dictionary {w}/induced/src-tgt.tsv {options} -o {w}/aligned")

    def paper(self, preset: str, start: str) -> None:
        """Train a paper's network. As a baseline, it is its system's only candidate."""
        given = f"{self.texts} {self.pairs} {self.seed} {self.hardware} {start} --preset {preset}"
        options = f"--size {self.v.size} {self.v.backtranslate_options}"
        self.umt(f"backtranslate {given} {options} -o {self.w}/trained/{preset}")

    def verdict(self, folder: str) -> None:
        """Stop if a stage has failed. It is a stage of its own, so that stopping loses no work.

        A verdict rests on the monolingual text, so with pairs it only warns. Answers may rescue a
        failed stage, so with those only the model's own verdict decides.
        """
        goes_on = self.v.keep_going or self.has_pairs or (self.has_answers and folder != "model")
        verdict = f"verdict {'--keep-going' if goes_on else ''} {self.w}/{folder}"
        self.umt(f"{verdict} -o {self.w}/verdicts/{Path(folder).name}.json", alone=True)

    def offer(
        self, stage: str, folder: str, beam: int = 5, more: str = "", is_scored: bool = True
    ) -> None:
        """Make a stage's result a model for raw text, and score it."""
        reading = f"{self.lowercase} {self.both('-truecaser', 'text/truecaser.{}')} {self.subwords}"
        options = f"{self.languages} {reading} --beam {beam} {more}"
        self.umt(f"bundle {options} {self.w}/{folder} -o {self.w}/stages/{stage}")
        if is_scored:
            self.score(stage, f"stages/{stage}")

    # The text, which comes before any system

    def raw_text(self, tidy: bool) -> None:
        """Make cased tokens of the raw text, and find the test set's lines among them."""
        umt, v, t = self.umt, self.v, f"{self.w}/text"
        raw, splits = dict(zip(self.sides, (v.src, v.tgt), strict=True)), v.sentences == "split"

        def tidied(x: str, text: str) -> str:
            options = f"{'--keep-lines' * (not splits)} {v.option('field')}"
            umt(f"tidy --lang {x} {options} {text} -o {t}/tidy.{x}")
            return f"{t}/tidy.{x}"

        raw = {x: tidied(x, text) if tidy else text for x, text in raw.items() if text}
        given = f"{v.pairs} {v.option('src_parallel')} {v.option('tgt_parallel')} {self.languages}"
        if tidy and v.pairs and len(raw) == 2:  # they show which way round a table is
            given += f" {self.both('', 'text/tidy.{}')}"
        for x in self.sides if self.has_pairs else ():
            umt(f"pairs {given} --side {x} -o {t}/pairs.{x}")
        for x in self.sides:
            text = raw.get(x) or tidied(x, f"{t}/pairs.{x}")
            options = f"--lang {x} {self.cores} --anonymize {'--sentences' * splits}"
            umt(f"tokenize {options} {text} -o {t}/{'unsifted' if tidy else 'cased'}.{x}")
        for x, other in self.ways if tidy else ():
            umt(f"sift {t}/unsifted.{x} --other {t}/unsifted.{other} -o {t}/cased.{x}")
        for x in self.sides:
            umt(f"train-truecaser {self.cores} {t}/cased.{x} -o {t}/truecaser.{x}")
        kinds = ("cased", "pairs") if self.has_pairs else ("cased",)
        texts = " ".join(f"{t}/{kind}.{x}" for kind in kinds for x in self.sides)
        tests = "" if v.keep_leaks else self.tests()
        umt(f"leaks {texts} {tests} {self.cores} -o {t}/leaked.txt", steady=True)

    def tests(self) -> str:
        """Name the test set, for the stages that look for its lines in the text."""
        return self.v.src_test and f"--test {self.v.src_test} --test {self.v.tgt_test}"

    def recased(self, name: str, lowercase: str) -> None:
        """Lower-case or truecase the text and the pairs, and leave out what has leaked."""
        t = f"{self.w}/text"
        for x in self.sides:
            case = lowercase or f"--truecaser {t}/truecaser.{x}"
            tokenize = f"tokenize --lang {x} {self.cores} --without {t}/leaked.txt {case}"
            self.umt(f"{tokenize} --tokens {t}/cased.{x} -o {t}/{name}.{x}")
            if self.has_pairs:
                self.umt(f"{tokenize} --anonymize {t}/pairs.{x} -o {t}/parallel-{name}.{x}")

    def held_out(self, name: str, prefix: str = "") -> None:
        """Set a few lines aside. The pairs count as text to train on."""
        t = f"{self.w}/text"
        for x in self.sides:
            text, more = f"{self.seed} {t}/{name}.{x}", f"--add {t}/parallel-{name}.{x}"
            more = more if self.has_pairs else ""
            self.umt(f"hold-out --part train {more} {text} -o {t}/{prefix}train.{x}")
            self.umt(f"hold-out --part held-out {text} -o {t}/{prefix}held-out.{x}")

    def training_text(self) -> None:
        """Make the tokens that the trainers read, and warn of what would doom them."""
        umt, v, t = self.umt, self.v, f"{self.w}/text"
        self.recased("tokens", self.lowercase)
        prefixes = ("", "parallel-") if self.has_pairs else ("",)
        size = v.subword_size or (50000 if v.system == "artetxe" else 8000)
        for x, other in self.ways if self.subwords else ():
            options = f"--method {self.method} --size {size} --other {t}/tokens.{other}"
            umt(f"bpe learn {options} {self.cores} {t}/tokens.{x} -o {t}/subwords.{x}")
            for prefix in prefixes:
                apply = f"bpe apply --model {t}/subwords.{x} {self.cores}"
                umt(f"{apply} {t}/{prefix}tokens.{x} -o {t}/{prefix}segmented.{x}")
        self.held_out(self.cut)
        uncut = [f"{t}/{prefix}tokens.{x}" for prefix in prefixes for x in self.sides]
        seen = " ".join(f"--training {own}" for own in uncut + [self.answers] * self.has_answers)
        options = f"{self.languages} {self.tests()} {seen} --left-out {t}/leaked.txt {self.cores}"
        umt(f"check {self.tokens} {options} -o {self.w}/check.json", alone=True)

    # The model, its scores and the report. Nothing above learns from the test set.

    def choose(self, stages: list[str]) -> None:
        """Keep the stage with the best unsupervised criterion, and teach it any answers."""
        w = self.w
        models = " ".join(f"{w}/stages/{stage}" for stage in stages)
        answers = self.answers and f"--answers {self.answers}"
        self.umt(f"select {models} {self.texts} {answers} {self.hardware} -o {w}/model")
        is_slow = "pretrained" in stages
        self.score("final", "model", alone=is_slow)
        if is_slow:  # an encoder takes minutes for a test set, so the same one does it only once
            chosen = self.outcome(f"{w}/model")
            is_same = chosen and are_alike(chosen, chosen.with_name("stages") / "pretrained")
            self.score("pretrained", "" if is_same else "stages/pretrained", alone=True)

    def score(self, stage: str, model: str, alone: bool = False) -> None:
        """Translate the test set and score that. With no model, the chosen one's output stands."""
        v, w = self.v, self.w
        self.scored[stage] = f"{w}/test/{stage if model else 'final'}"
        for x, y, source, reference in self.test_sets():
            output = f"{self.scored[stage]}/{x}-{y}.txt"
            options = f"--from {x} --to {y} --format text {v.option('beam')} {self.hardware}"
            if model:
                self.umt(f"translate --model {w}/{model} {options} {source} -o {output}", alone)
            self.evaluate(output, reference, y, f"test/{stage}/{x}-{y}")

    def test_sets(self) -> list[tuple[str, str, str, str]]:
        """Give each direction's two languages, its source and its references."""
        v, (src, tgt) = self.v, self.sides
        there = src, tgt, v.src_test, v.tgt_ref or v.tgt_test
        return [there, (tgt, src, v.tgt_test, v.src_ref or v.src_test)] if v.src_test else []

    def evaluate(self, output: str, reference: str, language: str, name: str) -> None:
        """Score one translation of the test set."""
        options = f"--lang {language} {self.v.score_options} --json"
        self.umt(f"evaluate --hyp {output} --ref {reference} {options} -o {self.w}/{name}.json")

    def report(self) -> None:
        """Write the model's record and the report. A model that has failed gets them too."""
        umt, v, w = self.umt, self.v, self.w
        record = f"{w}/model --check {w}/check.json"
        for x, y, source, reference in self.test_sets():
            self.evaluate(source, reference, y, f"copying/{x}-{y}")
            record += f" --scores {w}/test/final/{x}-{y}.json --copying {w}/copying/{x}-{y}.json"
        umt(f"card {record} --json -o {w}/model/card.json")
        umt(f"card {record} -o {w}/model/card.txt")
        if v.src_test:
            stages = sorted(self.scored, key="final".__eq__)
            back = f"{v.tgt_lang}-{v.src_lang}.txt"
            shown = " ".join(f"{self.scored[stage]}/{back}" for stage in stages[:-1])
            umt(f"samples --source {v.tgt_test} --ref {v.src_test} {shown} -o {w}/samples.txt")
            scores = (f"{w}/test/{s}/{x}-{y}.json" for s in stages for x, y in self.ways)
            umt(f"scores {' '.join(scores)} --card {w}/model/card.json -o {w}/scores.json")
        elif "scores" in v.goals:
            raise SettingError("there is no test set, so there are no scores; give one")
        umt(f"report {w}/ {self.cores} -o {w}/report.html")
        self.verdict("model")


def custom(graph: Graph, v: Variables) -> None:
    """Train on the user's own files. This is what `umt run` runs."""
    needed = ["src_lang", "tgt_lang", *([] if v.pairs or v.src_parallel else ["src", "tgt"])]
    for key in (key for key in needed if not getattr(v, key)):
        raise SettingError(f"{v.spelled(key)} is missing; give it")
    for src, tgt in (("src_test", "tgt_test"), ("src_parallel", "tgt_parallel")):
        if bool(getattr(v, src)) != bool(getattr(v, tgt)):
            names = f"{v.spelled(src)} and {v.spelled(tgt)}"
            raise SettingError(f"{names} go together; give both or neither")
    Stages(graph, v).run(tidy=True)
