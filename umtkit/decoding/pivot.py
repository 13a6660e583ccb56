"""The way from one language to another: through one model, or through languages in between."""

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

from umtkit.decoding.model import Model
from umtkit.decoding.systems import Chain
from umtkit.errors import InputError, SettingError
from umtkit.text.glossary import NO_GLOSSARY, Glossary


class Hop(NamedTuple):
    """One step of a route: a model, and the direction in which it translates."""

    model: Model
    source: str
    target: str


def route(models: Sequence[Model], source: str, target: str, via: Sequence[str] = ()) -> list[Hop]:
    """Plan the hops from `source` to `target`, one for each model, in order.

    A single model makes all the hops that `via` asks for. Without `via`, the text passes from a
    model to the next in the language that they share.
    """
    if len(models) == 1:
        if {source, target} & set(via):
            raise SettingError("--via names the input's or the output's language; give a third one")
        models = [models[0]] * (len(via) + 1)
    elif not via:
        via = [_shared(*neighbours, {source, target}) for neighbours in pairwise(models)]
    if len(via) != len(models) - 1:
        raise SettingError(f"{len(models)} models need {len(models) - 1} of --via, or none")
    if len({bool(model.preprocessing) for model in models}) > 1:
        raise InputError("one model reads raw text and another tokens; run 'umt bundle' on each")
    pairs = zip(models, pairwise([source, *via, target]), strict=True)
    return [Hop(model.between(*pair), *pair) for model, pair in pairs]


def _shared(first: Model, second: Model, ends: set[str]) -> str:
    both = [language for language in first.languages if language in second.languages]
    shared = [language for language in both if language not in ends] or both
    if not shared:
        has = (", ".join(model.languages) for model in (first, second))
        raise InputError(
            "the models do not meet: one has {} and the next {}; "
            "give models that share a language, under one label".format(*has)
        )
    if len(shared) > 1:
        raise SettingError(f"the models share {' and '.join(shared)}; choose one with --via")
    return shared[0]


def translator_along(
    hops: Sequence[Hop],
    beam: int | None = None,
    seed: int | None = None,
    glossary: Glossary = NO_GLOSSARY,
) -> Callable[[list[str]], list[str]]:
    """Give a function that translates lines through all the hops.

    Each model reads what the last one wrote. With a seed, they sample.
    """
    if glossary and len(hops) > 1:
        raise SettingError("a glossary is for one pair of languages; translate a step at a time")
    steps = [
        model.line_translator(source, target, beam, seed, glossary)
        for model, source, target in hops
    ]
    return lambda lines: reduce(lambda text, translate: translate(text), steps, lines)


class Pivot:
    """A system that translates both ways between two languages through a third one's tokens.

    All three are languages of one multilingual model.
    """

    lexicons = None

    def __init__(self, model: Model, languages: tuple[str, str], via: str) -> None:
        self._routes = [route([model], *ends, [via]) for ends in (languages, languages[::-1])]

    def translator(self, src: int, beam: int) -> Chain:
        """Give a translator from language number `src` that makes both hops."""
        return Chain([hop.model.system.translator(0, beam) for hop in self._routes[src]])
