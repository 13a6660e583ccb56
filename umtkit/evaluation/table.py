"""The stages of a recipe side by side: their scores, and their translations."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from statistics import fmean, stdev

from umtkit.data.splits import read_in_step
from umtkit.errors import InputError
from umtkit.files import read_json
from umtkit.text.sgml import read_text

MEASURES = ("tokenized_bleu", "bleu", "chrf")
OPTIONAL = ("tokenized_bleu_p_value", "chrf_p_value", "wrong_language", "leaked")
Scores = dict[str, dict[str, dict[str, float]]]  # by stage, direction and measure

_SEED = re.compile(r"(?<![^\W_])((?:seed|s|run)[-_=]?)\d+(?![^\W_])|(?<![^/])\d+(?![^/])")


def _read(path: Path) -> tuple[Path, Scores]:
    """Give the folder of the run that a file is from, and its scores."""
    content, folder = read_json(path), Path(os.path.abspath(path)).parent
    try:
        if "bleu" in content:
            content, folder = {folder.name: {path.stem: content}}, folder.parent
            folder = folder.parent if folder.name == "test" else folder
        scores: Scores = {stage: {} for stage in content}
        for stage, directions in content.items():
            for direction, found in directions.items():
                names = (*MEASURES, *(name for name in OPTIONAL if name in found))
                scores[stage][direction] = {name: float(found[name]) for name in names}
    except (AttributeError, KeyError, OverflowError, TypeError, ValueError) as error:
        remedy = "make it with 'umt evaluate --json --lang'"
        raise InputError(f"lacks a score; {remedy}", path) from error
    return folder, scores


def collect_scores(paths: Sequence[Path], apart: bool = True) -> Scores:
    """Gather the scores of several files by stage, direction and measure.

    Each path is `STAGE/DIRECTION.json` from `umt evaluate`, or holds scores collected before.

    Runs are kept `apart`: a stage is then named with its run, if there are several.
    """
    found = list(map(_read, paths))
    runs = [run for run, _ in found]
    root = Path(os.path.commonpath(runs)) if runs else Path()
    scores: Scores = {}
    for path, (run, stages) in zip(paths, found, strict=True):
        for stage, directions in stages.items():
            name = (run.relative_to(root) / stage).as_posix() if apart else stage
            is_other = any(scores.get(name, {}).get(d, own) != own for d, own in directions.items())
            scores.setdefault(f"{path}:{stage}" if apart and is_other else name, {}).update(
                directions
            )
    return scores


def with_means(scores: Scores, of_all_runs: bool = False) -> Scores:
    """Add the mean and the standard deviation of rows whose names differ only in a seed.

    With `of_all_runs`, all rows of one stage count as its seeds.
    """
    groups: dict[str, list[dict[str, dict[str, float]]]] = defaultdict(list)
    for name, directions in scores.items():
        group = f"*/{name.rpartition('/')[2]}" if of_all_runs else _SEED.sub(r"\1*", name)
        groups[group].append(directions)
    more: Scores = defaultdict(dict)
    for group, runs in groups.items():
        for direction in dict.fromkeys(chain(*runs)):
            rows = [run[direction] for run in runs if direction in run]
            for title, summary in (("mean", fmean), ("deviation", stdev)) if rows[1:] else ():
                figures = {m: round(summary([row[m] for row in rows]), 4) for m in MEASURES}
                leaked = max(row.get("leaked", 0) for row in rows)
                figures |= {"leaked": leaked} if leaked else {}
                more[f"{group} ({title} of {len(rows)})"][direction] = figures
    return scores | more


def sample_table(
    source: Path, outputs: Sequence[Path], ref: Path | None, count: int
) -> Iterator[str]:
    """Give the first `count` sentences of the source, each output and the reference, interleaved.

    An output is named after its folder.
    """
    named = [("source", source), *((path.absolute().parent.name, path) for path in outputs)]
    named += [("reference", ref)] if ref else []
    texts = read_in_step([path for _, path in named], read_text)
    width = max(len(name) for name, _ in named)
    for number in range(min(count, len(texts[0]))):
        for (name, _), lines in zip(named, texts, strict=True):
            yield f"{name:<{width}}  {lines[number]}"
        yield ""


def shown(name: str, value: object) -> str:
    """Format a figure for a table, with as many decimals as suit the measure `name`."""
    decimals = 3 if name.endswith("p_value") else 0 if name == "leaked" else 2
    return f"{value:.{decimals}f}" if isinstance(value, float) else str(value)


def score_table(scores: Scores) -> Iterator[str]:
    """Give the lines of a plain-text table with a row for each direction and stage."""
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
