"""The sections about numbers: the state of the run, its scores, its curves and its times."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from umtkit.alignment.verdict.verdict import REPORT, VERDICT, Verdict
from umtkit.evaluation.table import MEASURES, OPTIONAL, shown
from umtkit.report.charts import bar, curves
from umtkit.report.markup import Markup, figure, grid, note, table, tag, text
from umtkit.report.work import Work

_JUDGED_BY = ("criterion", "round_trip_bleu", "bleu", "perplexity")
_UNFINISHED = {"started": "is running, or was killed", "stopped": "stopped before its end"}


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.1f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def summary(work: Work) -> Iterator[Markup]:
    facts = {"Model": work.selected or "not chosen yet"}
    for direction, found in work.scores.get("final", {}).items():
        facts[f"{direction} tokenised BLEU"] = shown("", found["tokenized_bleu"])
    if folder := work.first_with(VERDICT, ("trained/phrase",)) or work.first_with(
        REPORT, ("induced",)
    ):
        facts[f"Verdict on {folder.name}"] = Verdict.read(folder).verdict
    if work.journal:
        facts["Time of all commands"] = duration(sum(e.get("seconds", 0) for e in work.journal))
    yield tag("dl", *(tag("div", tag("dt", name), tag("dd", fact)) for name, fact in facts.items()))
    warnings = [
        f"umt {entry['name']} for {entry['output']} {_UNFINISHED[entry['state']]}"
        for entry in work.journal
        if entry["state"] in _UNFINISHED
    ]
    for warning in [*work.record("check.json").get("warnings", []), *warnings]:
        yield tag("p", text(warning), class_="warning")


def scores(work: Work) -> Iterator[Markup]:
    directions: dict[str, dict[str, dict[str, float]]] = defaultdict(dict)
    for stage, found in work.scores.items():
        for direction, measures in found.items():
            directions[direction][stage] = measures
    best = max((m[MEASURES[0]] for d in directions.values() for m in d.values()), default=0)
    figures = []
    for direction, stages in directions.items():
        others = [n for n in (*MEASURES[1:], *OPTIONAL) if all(n in m for m in stages.values())]
        rows = (
            [
                stage,
                bar(m[MEASURES[0]], best, shown("", m[MEASURES[0]])),
                *(shown(n, m[n]) for n in others),
            ]
            for stage, m in stages.items()
        )
        head = ["stage", MEASURES[0], *(name.removeprefix("tokenized_bleu_") for name in others)]
        figures.append(figure(direction, table(head, rows)))
    if work.criteria:
        best = max(work.criteria.values())
        rows = ([stage, bar(value, best, f"{value:.1f}")] for stage, value in work.criteria.items())
        figures.append(figure("with no references", table(["stage", "criterion"], rows)))
    if figures:
        yield grid(*figures)
        yield note("The criterion chooses the model. It uses no parallel text, and is not BLEU.")


def learning_curves(work: Work) -> Iterator[Markup]:
    figures = []
    for trainer, rounds in work.rounds().items():
        names = dict.fromkeys(name for figures in rounds for name in figures)
        for group in ([n for n in _JUDGED_BY if n in names], [n for n in names if "loss" in n]):
            if series := {name: [r.get(name, math.nan) for r in rounds] for name in group}:
                figures.append(figure(trainer.replace(".partial", ", unfinished"), curves(series)))
    if figures:
        yield grid(*figures)


def times(work: Work) -> Iterator[Markup]:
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
    for entry in work.journal:
        versions = {"umtkit": entry["umtkit"], **entry.get("libraries", {})}
        facts = [entry["started"], *(f"{name} {version}" for name, version in versions.items())]
        cost = duration(entry["seconds"]) if entry["state"] == "done" else entry["state"]
        title = tag("summary", text(entry["output"]), tag("span", cost, class_="note"))
        yield tag("details", title, tag("pre", entry["command"]), note(", ".join(facts)))
