"""Count what translations lose and invent: negations and protected spans.

python benchmarks/faithfulness.py captions MODEL [--show]
python benchmarks/faithfulness.py negations SOURCE REFERENCE TRANSLATION --to fr [--show]
python benchmarks/faithfulness.py spans SOURCE TRANSLATION [--show]
python benchmarks/faithfulness.py tokens test.sw.gz test.zh.gz

The word lists and patterns here only count. They are written apart from the product's own. The
captions were written by a model; their negating words stand in brackets.
"""

import argparse
import unicodedata
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import regex

from umtkit.files import read_lines

CAPTIONS = Path(__file__).with_name("negated-captions.tsv")
COMMON = 100
ENGLISH = r"\b(not|no|never|nothing|none|nobody|neither|nor|cannot|without)\b|n['’] ?t\b"
NEGATED = {"en": ENGLISH, "fr": r"\bne\b|\bn['’]"}
# A caption is negated in French without `ne` too, as people speak.
CAPTION_NEGATED = NEGATED | {"fr": NEGATED["fr"] + r"|\b(pas|sans|jamais|rien|aucune?)\b"}
SPANS = regex.compile(r"https?://[\w./?=&\-]*\w|(?<!\w)[@#]\w+|\d+|[\p{Sc}\p{Sm}\p{So}%&§]")
SHAPES = str.maketrans("“”„‟«»‘’‚‛´`–—‐‑", "\"\"\"\"\"\"''''''----")


def is_negated(line: str, pattern: str) -> bool:
    return bool(regex.search(pattern, line, regex.IGNORECASE))


def words(line: str) -> Counter[str]:
    return Counter(regex.findall(r"\w+", line.lower()))


def captions(folder: Path) -> Iterator[str]:
    """A negation is dropped if the translation adds no word to that of its affirmative twin.

    Articles and the like come and go, so the language's commonest words do not count.
    """
    from umtkit.decoding.model import Model

    model = Model.load(folder, "cpu")
    sides = zip(*(row.split("\t") for row in read_lines(CAPTIONS)), strict=True)
    for lines, (source, target) in zip(sides, (("en", "fr"), ("fr", "en")), strict=True):
        negated, affirmed = (
            [regex.sub(cut, "", line).replace(" .", ".") for line in lines]
            for cut in (r"[\[\]]", r"\[.*?\]")
        )
        made, twins = (list(model.translate(text, source, target)) for text in (negated, affirmed))
        kept = [is_negated(line, CAPTION_NEGATED[target]) for line in made]
        truecaser = model.preprocessing[model.languages.index(target)].truecaser
        common = words(" ".join(word for word, _ in Counter(truecaser.counts).most_common(COMMON)))
        dropped = [
            not (is_kept or (words(line) - words(twin)).keys() - common)
            for line, twin, is_kept in zip(made, twins, kept, strict=True)
        ]
        print(f"{source}-{target}: of {len(made)}, {sum(dropped)} dropped, {sum(kept)} negated")
        for row in zip(dropped, negated, made, twins, strict=True):
            yield "{!s:6}{} | {} | {}".format(*row)


def negations(paths: list[Path], target: str) -> Iterator[str]:
    (source,) = NEGATED.keys() - {target}
    patterns = [NEGATED[language] for language in (source, target, target)]
    counts: Counter[tuple[bool, ...]] = Counter()
    for row in zip(*map(read_lines, paths), strict=True):
        found = tuple(map(is_negated, row, patterns))
        counts[found] += 1
        if found[0] == found[1] != found[2]:
            yield "\n".join([*row, ""])
    for both, name in ((True, "both are"), (False, "neither is")):
        negated, total = (
            counts[both, both, True],
            counts[both, both, True] + counts[both, both, False],
        )
        print(f"where {name} negated: {negated} of {total} translations, {negated / total:.1%}")


def spans(paths: list[Path]) -> Iterator[str]:
    lost = gained = total = 0
    for row in zip(*map(read_lines, paths), strict=True):
        source, made = (Counter(SPANS.findall(unicodedata.normalize("NFC", line))) for line in row)
        lost, gained, total = lost + bool(source - made), gained + bool(made - source), total + 1
        if source != made:
            yield "\n".join([*row, ""])
    print(f"of {total} lines, {lost} lose a span and {gained} gain one")


def tokens(paths: list[Path]) -> Iterator[str]:
    from umtkit.text.tokenizer import Tokenizer

    for path in paths:
        tokenizer, lines = Tokenizer(path.suffixes[0][1:]), list(read_lines(path))
        pairs = [(line, tokenizer.detokenize(tokenizer.tokenize(line))) for line in lines]
        changed = [
            "\n".join([line, back, ""])
            for line, back in pairs
            if unicodedata.normalize("NFC", line).translate(SHAPES).split()
            != back.translate(SHAPES).split()
        ]
        same = sum(line == back for line, back in pairs) / len(lines)
        print(f"{path}: {1 - len(changed) / len(lines):.1%} keep every word, {same:.1%} identical")
        yield from changed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", choices=["captions", "negations", "spans", "tokens"])
    parser.add_argument("paths", type=Path, nargs="+")
    parser.add_argument("--to", choices=list(NEGATED), default="en")
    parser.add_argument("--show", action="store_true", help="print the lines too")
    given = parser.parse_args()
    lines = {
        "captions": captions(given.paths[0]),
        "negations": negations(given.paths, given.to),
        "spans": spans(given.paths),
        "tokens": tokens(given.paths),
    }
    for line in lines[given.count]:
        if given.show:
            print(line)


if __name__ == "__main__":
    main()
