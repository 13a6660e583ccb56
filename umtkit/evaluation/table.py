"""The stages of a recipe side by side: their scores, and their translations."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from umtkit.data.splits import read_in_step
from umtkit.errors import InputError
from umtkit.files import read_json
from umtkit.text.sgml import read_text

MEASURES = ("tokenized_bleu", "bleu", "chrf")
OPTIONAL = ("tokenized_bleu_p_value", "wrong_language")
Scores = dict[str, dict[str, dict[str, float]]]  # by stage, direction and measure


def collect_scores(paths: Sequence[Path]) -> Scores:
    """Each path is `STAGE/DIRECTION.json` from `umt evaluate`, or holds scores collected before."""
    scores: Scores = {}
    for path in paths:
        content = read_json(path)
        try:
            stages = (
                {path.absolute().parent.name: {path.stem: content}}
                if "bleu" in content
                else content
            )
            for stage, directions in stages.items():
                for direction, found in directions.items():
                    names = (*MEASURES, *(name for name in OPTIONAL if name in found))
                    scores.setdefault(stage, {})[direction] = {m: float(found[m]) for m in names}
        except (AttributeError, KeyError, OverflowError, TypeError, ValueError) as error:
            remedy = "make it with 'umt evaluate --json --lang'"
            raise InputError(f"lacks a score; {remedy}", path) from error
    return scores


def sample_table(
    source: Path, outputs: Sequence[Path], ref: Path | None, count: int
) -> Iterator[str]:
    """The first lines of each file. An output is named after its folder."""
    named = [("source", source), *((path.absolute().parent.name, path) for path in outputs)]
    named += [("reference", ref)] if ref else []
    texts = read_in_step([path for _, path in named], read_text)
    width = max(len(name) for name, _ in named)
    for number in range(min(count, len(texts[0]))):
        for (name, _), lines in zip(named, texts, strict=True):
            yield f"{name:<{width}}  {lines[number]}"
        yield ""


def shown(name: str, value: object) -> str:
    decimals = 3 if name.endswith("p_value") else 2
    return f"{value:.{decimals}f}" if isinstance(value, float) else str(value)


def score_table(scores: Scores) -> Iterator[str]:
    given = {name for stage in scores.values() for found in stage.values() for name in found}
    names = [name for name in (*MEASURES, *OPTIONAL) if name in given]
    rows = [["stage", "direction", *names]]
    for direction in dict.fromkeys(direction for stage in scores.values() for direction in stage):
        for stage, found in scores.items():
            if direction in found:
                figures = (shown(name, found[direction].get(name, "-")) for name in names)
                rows.append([stage, direction, *figures])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = enumerate(zip(row, widths, strict=True))
        yield "  ".join(
            cell.ljust(width) if n < 2 else cell.rjust(width) for n, (cell, width) in cells
        )
