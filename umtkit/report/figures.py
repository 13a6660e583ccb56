"""The report's sections about numbers: a run's scores, curves, times and commands."""

import math
from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean
from typing import Any

from umtkit.report.markup import Markup, bar, curves, figure, grid, note, table, tag, text
from umtkit.report.work import Work
from umtkit.training.curves import METRICS, STEPS

_JUDGED_BY = ("criterion", "round_trip_bleu", "bleu", "perplexity")
_TITLES = {
    "bleu": "BLEU",
    "tokenized_bleu": "tokenised BLEU",
    "tokenized_bleu_p_value": "its p",
    "chrf_p_value": "chrF's p",
    "wrong_language": "wrong language",
}
_POINTS = 60


def duration(seconds: float) -> str:
    """Write a time in seconds, minutes or hours, whichever reads best."""
    if seconds < 100:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.1f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def scores(work: Work) -> Iterator[Markup]:
    """Show each stage's test scores by direction, and the criterion that chose the model."""
    directions: dict[str, dict[str, dict[str, float]]] = defaultdict(dict)
    for stage, found in (work.copying | work.scores).items():
        for direction, measures in found.items():
            directions[direction][stage] = measures
    figures, leaked = [], work.record("check.json").get("leaked")
    for direction, stages in directions.items():
        given = {name for measures in stages.values() for name in measures} - {"chrf", "leaked"}
        others = [name for name in _TITLES if name in given]
        rows = (
            [stage, bar(m["chrf"], 100, f"{m['chrf']:.1f}"), *(_figure(m, n) for n in others)]
            for stage, m in stages.items()
        )
        caption = direction + " (too high: the test set leaked)" * bool(leaked)
        figures.append(
            figure(caption, table(["stage", "chrF", *(_TITLES[n] for n in others)], rows))
        )
    if work.criteria:
        rows = ([stage, bar(value, 100, f"{value:.1f}")] for stage, value in work.criteria.items())
        figures.append(figure("with no references", table(["stage", "criterion"], rows)))
    if figures:
        yield grid(*figures)
        yield note(
            "Each bar runs from 0 to 100. chrF counts the letters, and BLEU the words, that a "
            "translation has in common with a person's; copying is the untranslated source. "
            "The criterion chooses the model. It uses no parallel text, and is not BLEU."
        )


def _figure(measures: dict[str, float], name: str) -> str:
    return f"{measures[name]:.{3 if name.endswith('p_value') else 1}f}" if name in measures else "-"


def _by_step(steps: list[dict[str, Any]]) -> Markup:
    """Draw a trainer's losses against its steps.

    Each point is the mean of some steps, since one batch's loss is noisy.
    """
    size = math.ceil(max(entry["step"] for entry in steps) / _POINTS)
    losses: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for entry in steps:
        losses[entry["name"]][(entry["step"] - 1) // size].append(entry["loss"])
    points = range(1 + max(map(max, losses.values())))
    series = {name: [fmean(own[n] or [math.nan]) for n in points] for name, own in losses.items()}
    return curves(series, "step", size)


def learning_curves(work: Work) -> Iterator[Markup]:
    """Draw each trainer's scores and losses by round, and its losses by step."""
    charts = []
    for trainer, rounds in work.logs(METRICS).items():
        names = dict.fromkeys(name for figures in rounds for name in figures)
        for group in ([n for n in _JUDGED_BY if n in names], [n for n in names if "loss" in n]):
            if series := {name: [r.get(name, math.nan) for r in rounds] for name in group}:
                charts.append((trainer, curves(series)))
    charts += [(trainer, _by_step(own)) for trainer, own in work.logs(STEPS).items() if own]
    if charts:
        yield grid(*(figure(name.replace(".partial", ", unfinished"), own) for name, own in charts))


def times(work: Work) -> Iterator[Markup]:
    """Show the calls, the total time and the peak memory of each command."""
    calls: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for entry in work.journal:
        if "seconds" in entry:
            calls[entry["name"]].append(entry)
    totals = {name: sum(entry["seconds"] for entry in entries) for name, entries in calls.items()}
    rows = [
        [
            name,
            str(len(entries)),
            bar(totals[name], max(totals.values()), duration(totals[name])),
            f"{max(entry['gigabytes'] for entry in entries):.2f}",
        ]
        for name, entries in calls.items()
    ]
    if rows:
        yield table(["command", "calls", "time", "peak GB"], rows)
        yield note("Of each file's last command. A stage that resumed took longer in all.")


def files(work: Work) -> Iterator[Markup]:
    """List each output with the command that made it, its time and the libraries' versions."""
    for entry in work.journal:
        versions = {"umtkit": entry["umtkit"], **entry.get("libraries", {})}
        facts = [entry["started"], *(f"{name} {version}" for name, version in versions.items())]
        cost = duration(entry["seconds"]) if entry["state"] == "done" else entry["state"]
        title = tag("summary", text(entry["output"]), tag("span", cost, class_="note"))
        yield tag("details", title, tag("pre", entry["command"]), note(", ".join(facts)))
