"""What a speaker's answers add. The speaker is simulated, by word-aligning the true pairs.

    python benchmarks/speaker.py DATA WORK [--texts en-fi …] [--counts 100 300] [--plot FILE.svg]

WORK is as for languages.py. Each row teaches a copy of the run so many answers: to the questions
of `umt ask --from en`, or about the commonest words. A question that gets none is not counted.
"""

import argparse
import csv
import json
import shutil
import time
from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean

from cost import CHECKOUT
from languages import Runs
from sacrebleu import corpus_chrf

from umtkit.alignment.words import AlignerSettings, align_words
from umtkit.config import with_overrides
from umtkit.data.corpus import Corpus
from umtkit.decoding.model import Model
from umtkit.files import plain_tokens, read_lines
from umtkit.speaker.answers import ANSWER, LANGUAGE, QUESTION, write_table
from umtkit.speaker.questions import Line, QuestionSettings, ask
from umtkit.speaker.teaching import TeachingSettings, teach
from umtkit.threads import set_thread_count

PAIRS = ["en-fi", "en-ja", "en-ru", "en-sw"]
STEM_LETTERS, LONGEST_LINE, LONGEST_ANSWER = 5, 80, 4
LEAST_LINKED = 0.3  # of a question's uses, or it has no translation of its own
MOST_ANSWERS, LEAST_SHARE = 3, 0.3  # of the commonest answer's count, that another needs


class Speaker:
    def __init__(self, runs: Runs, pair: str) -> None:
        steps = Model.load(runs.work / pair / "model", "cpu").preprocessing
        sides = (
            [Line.of(text, plain_tokens(own.token_line(text))) for text in read_lines(path)]
            for own, path in zip(
                steps, (runs.file(pair, "mono", 0), runs.file(pair, "ceiling", 1)), strict=True
            )
        )
        pairs = [
            both
            for both in zip(*sides, strict=True)
            if all(0 < len(own.spans) < LONGEST_LINE for own in both)
        ]
        src, tgt = (
            Corpus.of([word[:STEM_LETTERS] for word in both[side].words] for both in pairs).packed
            for side in (0, 1)
        )
        links = align_words(src, tgt, AlignerSettings())
        self.uses = Counter[str]()
        self._translations: dict[str, Counter[str]] = defaultdict(Counter)
        for number, (source, target) in enumerate(pairs):
            first, offset = src.starts[number], tgt.starts[number]
            there = (links.src[first : src.starts[number + 1]] - offset).tolist()
            back = (links.tgt[offset : tgt.starts[number + 1]] - first).tolist()
            for phrase, start in source.phrases():
                question, own = " ".join(phrase), range(start, start + len(phrase))
                self.uses[question] += 1
                mutual = [there[n] for n in own if there[n] >= 0 and back[there[n]] == n]
                if mutual:
                    low, high = min(mutual), max(mutual)
                    while high + 1 < len(back) and back[high + 1] in own:
                        high += 1
                    if high - low < LONGEST_ANSWER:
                        answer = target.text[target.spans[low][0] : target.spans[high][1]]
                        self._translations[question][answer.lower()] += 1

    def answer(self, question: str) -> str:
        found = self._translations[question.lower()]
        if not found or found.total() < LEAST_LINKED * self.uses[question.lower()]:
            return ""
        best = found.most_common(MOST_ANSWERS)
        return "; ".join(own for own, count in best if count >= LEAST_SHARE * best[0][1])


def chrf(runs: Runs, pair: str, part: str, folder: Path) -> list[float]:
    model = Model.load(folder, "cpu")
    texts = [list(read_lines(runs.file(pair, part, side))) for side in (0, 1)]
    ways = (model.translate(texts[n], model.languages[n], model.languages[1 - n]) for n in (0, 1))
    return [corpus_chrf(list(made), [texts[1 - n]]).score for n, made in enumerate(ways)]


def measure(runs: Runs, pair: str, given: argparse.Namespace) -> dict[tuple[str, int], float]:
    first, speaker = runs.figures(pair), Speaker(runs, pair)
    work, table = runs.work / f"{pair}-taught", runs.work / f"{pair}-questions.csv"
    settings = with_overrides(QuestionSettings(), given.ask)
    ask(runs.work / pair, "en", int(1.3 * max(given.counts)), table, settings, "cpu")
    lists = {
        "asked": [row[QUESTION] for row in csv.DictReader(read_lines(table))],
        "commonest": [word for word, _ in speaker.uses.most_common() if " " not in word],
    }
    before = fmean(chrf(runs, pair, given.part, runs.work / pair / "model"))
    scores = {(kind, 0): before for kind in given.kinds}
    for kind in given.kinds:
        rows = [(own, "en", answer) for own in lists[kind] if (answer := speaker.answer(own))]
        for count in given.counts:
            shutil.copytree(runs.work / pair, work)
            write_table(table, (QUESTION, LANGUAGE, ANSWER), rows[:count])
            started = time.process_time()
            teach(work, table, with_overrides(TeachingSettings(), given.teach))
            share = (time.process_time() - started) / 60 / first["processor_minutes"]
            both = chrf(runs, pair, given.part, work / "model")
            verdict = json.loads((work / "model/model.json").read_text())["card"]["verdict"]
            shutil.rmtree(work)
            scores[kind, count] = fmean(both)
            cells = [pair, kind, str(len(rows[:count])), f"{fmean(both):.2f}"]
            cells += [f"{fmean(both) - before:+.2f}", f"{both[0]:.1f}, {both[1]:.1f}"]
            print(f"| {' | '.join(cells)} | {share:.2f} | {verdict} |", flush=True)
    return scores


def plot(scores: list[dict[tuple[str, int], float]], given: argparse.Namespace) -> str:
    counts = [0, *given.counts]
    means = {key: fmean(own[key] for own in scores) for key in scores[0]}
    low, high = int(min(means.values())), int(max(means.values())) + 1

    def place(count: float, score: float) -> tuple[int, int]:
        return round(50 + 380 * count / counts[-1]), round(210 - 180 * (score - low) / (high - low))

    parts = ['<rect width="540" height="260" fill="white"/>']
    for score in range(low, high + 1):
        y = place(0, score)[1]
        parts.append(
            f'<path d="M50 {y}h380" stroke="#ddd"/><text x="25" y="{y + 4}">{score}</text>'
        )
    parts += [f'<text x="{place(n, 0)[0]}" y="228" text-anchor="middle">{n}</text>' for n in counts]
    for kind, colour in zip(given.kinds, ("#1f6fd0", "#c85200"), strict=False):
        points = [place(count, means[kind, count]) for count in counts]
        path = "M" + "L".join(f"{x} {y}" for x, y in points)
        parts.append(f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts += [f'<circle cx="{x}" cy="{y}" r="3" fill="{colour}"/>' for x, y in points]
        parts.append(f'<text x="440" y="{points[-1][1] + 4}" fill="{colour}">{kind}</text>')
    parts.append(f'<text x="25" y="16">Mean chrF of {", ".join(given.texts)}</text>')
    parts.append('<text x="240" y="248" text-anchor="middle">answers of a simulated speaker</text>')
    style = 'width="540" height="260" font-size="12" font-family="sans-serif"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {style}>'
    return "\n".join([opening, *parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--texts", nargs="+", default=PAIRS)
    parser.add_argument("--counts", nargs="+", type=int, default=[100, 300, 1000])
    parser.add_argument("--kinds", nargs="+", default=["asked", "commonest"])
    parser.add_argument("--ask", nargs="+", default=[], metavar="KEY=VALUE")
    parser.add_argument("--teach", nargs="+", default=[], metavar="KEY=VALUE")
    parser.add_argument("--plot", type=Path)
    parser.add_argument("--checkout", type=Path, default=CHECKOUT, help="for the first training")
    parser.add_argument("--name", default="own", help="of the runs' folder in WORK")
    parser.add_argument("--part", choices=["test", "dev"], default="test")
    given = parser.parse_args()
    set_thread_count(1)
    print(
        "| pair | questions | answers | mean chrF | gain | each way | of the first time | verdict |"
    )
    scores = [measure(Runs(given), pair, given) for pair in given.texts]
    if given.plot:
        given.plot.write_text(plot(scores, given))


if __name__ == "__main__":
    main()
