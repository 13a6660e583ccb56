"""The top of the report: whether the run worked and what to do next, in a newcomer's words."""

from collections.abc import Iterator

from umtkit.decoding.card import IN_PLAIN_WORDS, Card
from umtkit.decoding.model import MANIFEST
from umtkit.report.figures import duration
from umtkit.report.markup import Markup, note, tag, text
from umtkit.report.model_card import given, leaks, scored
from umtkit.report.work import Work

_TITLES = {"good": "It worked", "weak": "It worked only in part", "failed": "It did not work"}
_UNFINISHED = {"started": "is running, or was killed", "stopped": "stopped before its end"}
_AFTER_A_GOOD_RUN = (
    "read the translations below, and use the model with 'umt translate' or 'umt serve'. "
    "A speaker can improve it, with 'umt ask' and 'umt teach'"
)


def _outcome(card: Card, is_final: bool) -> Iterator[Markup]:
    # A stage that has failed stops its run, so that is the run's outcome too.
    is_settled = is_final or card.verdict == "failed"
    yield tag("h2", _TITLES[card.verdict] if is_settled else "It has not finished")
    verdict = f"'{card.verdict}': {IN_PLAIN_WORDS[card.verdict]}"
    yield tag("p", f"The verdict {'is' if is_final else 'so far is'} {verdict}.")
    if is_final:
        yield from (tag("p", line) for line in (*scored(card), *leaks(card)))
    if is_final and card.scores:
        yield note("Both scores run from 0 to 100, and say how like a person's translation it is.")
    unfinished = "wait for the run, or give the same command again if it has stopped"
    step = (card.advice or _AFTER_A_GOOD_RUN) if is_settled else unfinished
    yield tag("p", tag("strong", "What to do next: "), f"{step}.")


def summary(work: Work) -> Iterator[Markup]:
    is_final = work.has(MANIFEST if work.is_a_trainers else f"model/{MANIFEST}")
    if (card := work.card) and card.verdict in _TITLES:
        yield tag("div", *_outcome(card, is_final), class_=f"outcome {card.verdict}")
    else:
        state = "Training has ended, with no verdict" if is_final else "It has not finished"
        yield tag("div", tag("h2", state), class_="outcome")
    warnings = [
        f"umt {entry['name']} for {entry['output']} {_UNFINISHED[entry['state']]}"
        for entry in work.journal
        if entry["state"] in _UNFINISHED
    ]
    for warning in [*work.record("check.json").get("warnings", []), *warnings]:
        yield tag("p", text(warning), class_="warning")
    facts = [f"The model is the stage '{work.selected}'."] if work.selected else []
    facts += given(card) if card else []
    if work.journal:
        facts.append(
            f"All commands took {duration(sum(e.get('seconds', 0) for e in work.journal))}."
        )
    yield note(" ".join(facts))
