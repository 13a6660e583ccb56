"""The page: its sections in order, with its style and its script inside it."""

import base64
import hashlib
from collections.abc import Callable, Iterator
from pathlib import Path

from umtkit.errors import InputError
from umtkit.report import figures, sentences, words
from umtkit.report.markup import Markup, note, tag
from umtkit.report.summary import summary
from umtkit.report.work import Work
from umtkit.runtime.progress import log
from umtkit.version import __version__

Section = Callable[[Work], Iterator[Markup]]

SECTIONS: dict[str, Section] = {
    "Scores": figures.scores,
    "Learning": figures.learning_curves,
    "Vocabularies": words.vocabularies,
    "Translations": sentences.translations,
    "Attention": sentences.attention,
    "Lexicon": words.lexicon,
    "Times": figures.times,
    "Files": figures.files,
}


def _filled(section: Section, work: Work) -> list[Markup]:
    """A running recipe may replace a file as it is read. The other sections still stand."""
    try:
        return list(section(work)) or [note("Nothing yet, or not in this recipe.")]
    except (InputError, FileNotFoundError) as error:
        log.warning("left out a section: %s", error)
        return [tag("p", str(error), class_="warning")]


def _allowed(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def page_of(folder: Path) -> str:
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
