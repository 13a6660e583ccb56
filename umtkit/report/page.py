"""The report as one HTML page: a summary, then its sections, with its style and script inside."""

import base64
import hashlib
from collections.abc import Callable, Iterator
from pathlib import Path

from umtkit.decoding.card import IN_PLAIN_WORDS, Card
from umtkit.decoding.model import MANIFEST
from umtkit.errors import InputError
from umtkit.report import examples, figures
from umtkit.report.figures import duration
from umtkit.report.markup import Markup, note, tag, text
from umtkit.report.model_card import given, leaks, scored
from umtkit.report.work import Work
from umtkit.runtime.progress import log
from umtkit.version import __version__

# The summary at the top.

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
    """Say whether the run worked and what to do next, in a newcomer's words."""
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


# The sections in their order, and the page around them.

Section = Callable[[Work], Iterator[Markup]]

SECTIONS: dict[str, Section] = {
    "Scores": figures.scores,
    "Learning": figures.learning_curves,
    "Vocabularies": examples.vocabularies,
    "Translations": examples.translations,
    "Attention": examples.attention,
    "Lexicon": examples.lexicon,
    "Times": figures.times,
    "Files": figures.files,
}


def _filled(section: Section, work: Work) -> list[Markup]:
    """Give a section's content, or a warning in its place if its files cannot be read.

    A running recipe may replace a file as it is read. The other sections still stand.
    """
    try:
        return list(section(work)) or [note("Nothing yet, or not in this recipe.")]
    except (InputError, FileNotFoundError) as error:
        log.warning("left out a section: %s", error)
        return [tag("p", str(error), class_="warning")]


def _allowed(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def page_of(folder: Path) -> str:
    """Give the HTML report on a recipe's work folder or a trainer's output, as one whole page."""
    work = Work(folder)
    try:
        title = f"{' and '.join(work.languages)}: {folder.resolve().name}"
        top = _filled(summary, work)
        names = ["Learning"] if work.is_a_trainers else SECTIONS
        body = {name: _filled(SECTIONS[name], work) for name in names}
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"holds a damaged record ({error!r}); run its stage again", folder
        ) from error
    style, script = (
        Path(__file__).with_suffix(kind).read_text("utf-8") for kind in (".css", ".js")
    )
    policy = f"default-src 'none'; style-src {_allowed(style)}; script-src {_allowed(script)}"
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("title", title),
        tag("style", Markup(style)),
    )
    links = tag("nav", *(tag("a", name, href=f"#{name.lower()}") for name in body))
    sections = (
        tag("section", tag("h2", name), *parts, id=name.lower()) for name, parts in body.items()
    )
    main = tag("main", tag("h1", title), *top, links, *sections, note(f"umtkit {__version__}"))
    return (
        "<!doctype html>\n"
        + tag("html", head, tag("body", main, tag("script", Markup(script))), lang="en").html
    )
