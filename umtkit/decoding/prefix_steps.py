"""Writing with a prefix language model piece by piece, so that all that must be kept arrives.

`Requirements` finds what a translation must hold, and `PrefixStepper` holds the search to it.

The search never writes a digit, a symbol, a quote or a bracket of its own. Each protected span of
the source is one more choice instead, whose pieces then follow, and the end waits for them all.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

import regex
import torch
from torch import Tensor, nn

from umtkit.data.corpus import Sentence
from umtkit.networks.layers import EOS, IMPOSSIBLE, PAD, padded
from umtkit.networks.masked_encoder import Attend
from umtkit.networks.prefix_lm import PrefixLM
from umtkit.runtime.devices import narrow_type
from umtkit.text.scripts import script_of
from umtkit.text.spans import Kept, Name, Spans, enclosing, is_number

# The spans that a translation must hold: numbers, names, terms, symbols, quotes and brackets.

_number_and_word = regex.compile(r"(\d++(?:[.,]\d++)*+)(-?)(\p{L}[\p{L}\p{M}\-]*)").fullmatch
_OTHER_SEPARATORS = str.maketrans(".,", ",.")
_SHORTEST_STEM, _LONGEST_ENDING = 3, 4  # letters


class Required(NamedTuple):
    """One way to write a span that the translation must hold."""

    tokens: Sentence
    pieces: tuple[int, ...]
    group: int = -1  # the number of the first way to write the same span
    after: int = -1  # the group of a span that must come before it
    is_open: bool = False  # whether an ending may follow it


class Requirements:
    """A finder of the spans that translations into one language must hold."""

    def __init__(self, network: PrefixLM, language: int, sign: Callable[[str], str]) -> None:
        self._spelling, self._sign = network.spelling, sign
        self._words = network.languages[language].vocabulary
        self._script = script_of(next(filter(str.isalpha, self._words.words), "a"))

    def of(self, source: Sentence) -> list[Required]:
        """Give each way to write each protected span of a source.

        Quotes and brackets keep their order, and so do spans that are alike.
        """
        found: list[Required] = []
        last: dict[str, int] = {}
        for run in self._runs(source):
            kind = "" if enclosing(self._sign(run[0])) else " ".join(run)
            after, last[kind] = last.get(kind, -1), len(found)
            for tokens, is_open in self._ways(run):
                pieces = tuple(self._spelling.ids(tokens))
                found.append(Required(tokens, pieces, last[kind], after, is_open))
        return found

    def _runs(self, source: Sentence) -> Iterator[Sentence]:
        """Give the spans in order. A name or a bare number may be inflected, so it is alone."""
        spans = Spans.of(source, self._sign)
        loose = {
            place
            for place, token in enumerate(source)
            if (self._bare_number(token) if self._sign(token) else isinstance(token, Name))
        }
        alone = (range(place, place + 1) for place in loose.union(spans.marks()))
        for run in sorted([*spans.runs(loose), *alone], key=lambda own: own.start):
            yield source[run.start : run.stop]

    def _bare_number(self, token: str) -> str:
        """Give the digits of `10-year`, or of `10th` for another script. The rest is a word."""
        found = None if isinstance(token, Kept) else _number_and_word(token)
        is_word = found and (found[2] or script_of(found[3]) != self._script)
        return found[1] if found and is_word else ""

    def _ways(self, run: Sentence) -> Iterator[tuple[Sentence, bool]]:
        """Give each way to write a span, and whether an ending may follow."""
        first = run[0]
        if self._sign(first) and (number := self._bare_number(first)):
            yield [number], True
        elif isinstance(first, Name) and not self._sign(first):
            yield run, True
            if stem := self._stem(first):
                yield [stem], True
        else:
            yield run, False
            other = [self._with_other_separators(token) for token in run]
            if other != run:
                yield other, False

    def _stem(self, name: str) -> str:
        """Give the name less an ending, if the other language's text has it only so."""
        if name in self._words.index:
            return ""
        sizes = range(len(name) - 1, max(_SHORTEST_STEM, len(name) - _LONGEST_ENDING) - 1, -1)
        return next((name[:size] for size in sizes if name[:size] in self._words.index), "")

    def _with_other_separators(self, token: str) -> str:
        """Swap the full stops and commas of an amount, as in 1.5 and 1,5.

        A date or a version has more than one full stop, and stays as it is.
        """
        is_amount = is_number(token) and token.count(".") < 2 and token[-1] != "."
        keeps = isinstance(token, Kept) or not is_amount
        return token if keeps else token.translate(_OTHER_SEPARATORS)


# The steps of the constrained search.

GOES_ON = PAD  # the column of a span's next piece
_LOOP = 6  # pieces that no output has twice in the same order
_LATE = 3.0  # nats: to start a missing span is at most so much less likely than to end
_COMMON = 5e-4  # the least share of the text that makes a word common
# A common word loses DISTRUST nats for each nat by which it is less likely than SURE.
SURE, DISTRUST = 0.3, 1.0


class Reader:
    """The network's cache of keys and values, with which it runs a step at a time.

    A sentence's hypotheses share one cache, and a mask shows each its own past. So no keys or
    values move when the beam is reordered.
    """

    def __init__(
        self, network: PrefixLM, sources: Sequence[Sentence], language: int, room: int
    ) -> None:
        """Read the sources into the cache.

        `room` is for the pieces that all hypotheses of a sentence write.
        """
        self._network, self._language = network, language
        rows = list(map(network.source_ids, sources))
        ids = padded(rows, network.device)
        self._place = torch.tensor(list(map(len, rows)), device=network.device)  # the next mask's
        places = torch.arange(ids.shape[1], device=network.device).expand_as(ids)
        self._seen = (places < self._place[:, None])[:, None]  # [sentences, hypotheses, cached]
        self._kind = narrow_type(network.device)  # to read the cache takes much of a step's time
        self._room = ids.shape[1] + room
        self._caches: list[Tensor] = []  # of each layer: [2, sentences, heads, room, width]
        network.read(ids, places, places < 0, self._attending(self._seen, 0), language)

    def _attending(self, seen: Tensor, start: int) -> Attend:
        """Give an attention function that puts new keys and values into the cache from `start`."""
        layers, end = count(), seen.shape[2]

        def attend(queries: Tensor, keys: Tensor, values: Tensor, scale: float | None) -> Tensor:
            layer, kind = next(layers), self._kind
            if not self._caches:  # in one block, of which a CPU holds only the part that is used
                shape = self._network.encoder.depth, 2, *keys.shape[:2], self._room, keys.shape[3]
                self._caches = list(keys.new_empty(shape, dtype=kind))
            keys_so_far, values_so_far = self._caches[layer][:, :, :, :end]
            keys_so_far[:, :, start:], values_so_far[:, :, start:] = keys, values
            return nn.functional.scaled_dot_product_attention(
                queries.to(kind), keys_so_far, values_so_far, seen[:, None], scale=scale
            ).to(queries.dtype)

        return attend

    def step(self, pieces: Tensor | None) -> Tensor:
        """Give the states [sentences, hypotheses, width] that predict what follows `pieces`."""
        network, (sentences, beam, cached) = self._network, self._seen.shape
        own = torch.eye(beam, dtype=torch.bool, device=network.device).expand(sentences, -1, -1)
        ids = torch.full((sentences, beam), network.spelling.special.mask, device=network.device)
        places = self._place[:, None].expand_as(ids)
        if pieces is None:
            seen = torch.cat([self._seen, own], 2)
        else:
            self._seen = torch.cat([self._seen, own], 2)
            seen = torch.cat([self._seen.repeat(1, 2, 1), torch.cat([own & False, own], 1)], 2)
            ids, places = torch.cat([pieces, ids], 1), torch.cat([places - 1, places], 1)
        self._place = (self._place + 1).clamp(max=network.encoder.places - 1)
        attend = self._attending(seen, cached)
        states = network.read(ids, places, places >= 0, attend, self._language)
        return states[:, -beam:].contiguous()  # or each sentence gets a product of its own

    def keep(self, sentences: Tensor, hypotheses: Tensor) -> None:
        """Go on with only these sentences [n] and, within each, these hypotheses [n, beam]."""
        if len(sentences) < len(self._place):
            self._place, used = self._place[sentences], self._seen.shape[2]
            for layer, cache in enumerate(self._caches):
                self._caches[layer] = cache[:, : len(sentences)]
                self._caches[layer][:, :, :, :used] = cache[:, sentences, :, :used]
        self._seen = self._seen[sentences[:, None], hypotheses]


class Columns:
    """The pieces that a search may write freely in a language, as its columns.

    Column EOS is the end.
    """

    def __init__(self, network: PrefixLM, language: int, is_wary: bool) -> None:
        """List the free pieces of a language, with the weights that score them.

        A search `is_wary` of common words, but a sample goes by the true probabilities.
        """
        own, spelling = network.languages[language], network.spelling
        end = spelling.special.end
        free = [piece for piece in own.pieces[own.is_free].tolist() if piece != end]
        self.listed = [end] * (EOS + 1) + free
        self.pieces = torch.tensor(self.listed, device=network.device)
        weights, self._biases = network.scorer(self.pieces, language)
        self._weights = weights.to(narrow_type(network.device))
        self._biases[:EOS] = IMPOSSIBLE
        parts = [n == end or spelling.starts_word(n) or spelling.is_mark(n) for n in self.listed]
        self.within_word = ~torch.tensor(parts, device=network.device)
        # A span's piece that is free too must not count twice in the softmax.
        self.is_free = torch.zeros(spelling.size, dtype=torch.bool, device=network.device)
        self.is_free[self.pieces] = True
        counts = own.vocabulary.counts
        words = own.vocabulary.words[: int((counts > _COMMON * counts.sum()).sum())]
        spelled = {spelling.pieces_of(word) for word in words if is_wary and word.isalpha()}
        common = [n for n, piece in enumerate(self.listed) if (piece,) in spelled]
        self._common = torch.tensor(common, dtype=torch.long, device=network.device)

    def logits(self, states: Tensor) -> Tensor:
        """Score the columns, and mark down each common word of which the network is not sure.

        Where the network does not know the right word, a common one such as "not" is likelier than
        any one guess, and would be written with no source.
        """
        logits = nn.functional.linear(states.to(self._weights.dtype), self._weights)
        logits = logits.float().add_(self._biases)
        common = logits[..., self._common] - logits.logsumexp(-1, keepdim=True)
        shortfalls = (common - math.log(SURE)).clamp(max=0)
        return logits.index_add_(-1, self._common, shortfalls, alpha=DISTRUST)


class PrefixStepper:
    """A stepper for `beam_search` that lets no hypothesis end before it has all required spans.

    Its columns are GOES_ON, the free pieces, and then one to start each required span.
    """

    def __init__(
        self,
        network: PrefixLM,
        language: int,
        columns: Columns,
        sources: Sequence[Sentence],
        required: Sequence[Sequence[Required]],
        limits: Tensor,
        beam: int,
        bonuses: tuple[float, float] = (0.0, 0.0),
    ) -> None:
        """Start the search for a batch of sources, with all their spans still missing.

        `bonuses` are for each piece and each span. Without them, the beam would put both off.
        """
        self._network, self._language, self._columns = network, language, columns
        self._reader = Reader(network, sources, language, (int(limits.max()) + 2) * beam)
        self._bonuses = bonuses
        device, most = network.device, max(1, *map(len, required))
        rows = [[*own, *[Required([], (PAD,))] * (most - len(own))] for own in required]

        def table(values: Sequence[Sequence[object]]) -> Tensor:
            return torch.tensor(values, device=device)

        pieces = padded([span.pieces for row in rows for span in row], device)
        # What is fixed for each sentence. All but the limits are [sentences, spans, …].
        self._fixed = {
            "limit": limits,
            "pieces": pieces.view(len(rows), most, -1),
            "length": table([[len(span.pieces) for span in row] for row in rows]),
            "group": table([[span.group for span in row] for row in rows]),
            "after": table([[span.after for span in row] for row in rows]),
            "is_open": table([[span.is_open for span in row] for row in rows]),
        }
        nothing = torch.zeros(len(rows), 1, dtype=torch.long, device=device)
        # Each hypothesis's state: the spans that it lacks, the one that it is in, and how far in.
        self._state = {
            "missing": table([[bool(span.tokens) for span in row] for row in rows])[:, None],
            "span": nothing - 1,
            "done": nothing,
            "written": nothing[:, :, None][:, :, :0],
        }
        self._is_first = True

    def _of_span(self, name: str, offset: Tensor | None = None) -> Tensor:
        """Look up the span that each hypothesis is in. Where it is in none, this means nothing."""
        values, span = self._fixed[name], self._state["span"].clamp(min=0)
        rows = torch.arange(len(span), device=span.device)[:, None]
        if offset is None:
            return values[rows, span]
        return values[rows, span, offset.clamp(max=values.shape[2] - 1)]

    def _take(self, chosen: Tensor) -> Tensor:
        """Move the state on by the columns that were chosen, and give their pieces."""
        state, free = self._state, len(self._columns.pieces)
        starts, goes_on = chosen >= free, chosen == GOES_ON
        state["span"] = torch.where(starts, chosen - free, state["span"].where(goes_on, -1))
        state["done"] = state["done"] * goes_on
        pieces = self._of_span("pieces", state["done"])
        pieces = pieces.where(starts | goes_on, self._columns.pieces[chosen.clamp(max=free - 1)])
        state["done"] = state["done"] + 1
        same = self._fixed["group"][:, None] == self._of_span("group")[:, :, None]
        state["missing"] = state["missing"] & ~(same & starts[:, :, None])
        state["written"] = torch.cat([state["written"], chosen[:, :, None]], 2)
        return pieces

    def step(self, previous: Tensor) -> tuple[Tensor, Tensor]:
        """Give the scores and ids of the next columns, with those that break a rule impossible."""
        states = self._reader.step(None if self._is_first else self._take(previous))
        self._is_first, state, fixed = False, self._state, self._fixed
        logits = self._columns.logits(states)
        total = logits.logsumexp(2, keepdim=True)
        firsts = fixed["pieces"][:, None, :, 0]
        following = self._of_span("pieces", state["done"])[:, :, None]
        starts, goes_on = (self._log_probs(own, states, total) for own in (firsts, following))
        free = logits.sub_(total)
        starts = starts.maximum(free[:, :, EOS, None] - _LATE) + self._bonuses[1]

        missing, in_span = state["missing"], state["span"] >= 0
        waits = missing.gather(2, fixed["after"].clamp(min=0)[:, None].expand_as(missing))
        starts.masked_fill_(~missing | waits & (fixed["after"] >= 0)[:, None], IMPOSSIBLE)
        free[:, :, EOS].masked_fill_(missing.any(2), IMPOSSIBLE)
        self._forbid_loops(free)
        is_closed = in_span & ~self._of_span("is_open") | (state["written"].shape[2] == 0)
        free.masked_fill_(is_closed[:, :, None] & self._columns.within_word, IMPOSSIBLE)
        needed = state["written"].shape[2] + (fixed["length"][:, None] * missing).sum(2)
        must_hurry = missing.any(2) & (needed >= fixed["limit"][:, None])
        is_within = in_span & (state["done"] < self._of_span("length"))
        free.masked_fill_((must_hurry | is_within)[:, :, None], IMPOSSIBLE)
        starts.masked_fill_(is_within[:, :, None], IMPOSSIBLE)
        free[:, :, GOES_ON] = goes_on[:, :, 0].where(is_within, IMPOSSIBLE)

        log_probs = torch.cat([free, starts], 2).add_(self._bonuses[0])
        ids = torch.arange(log_probs.shape[2], device=log_probs.device)
        return log_probs, ids.expand(len(log_probs), -1)

    def _log_probs(self, pieces: Tensor, states: Tensor, total: Tensor) -> Tensor:
        """Score `pieces` [sentences, hypotheses or 1, n] beside the free ones."""
        weights, biases = self._network.scorer(pieces, self._language)
        logits = torch.einsum("shw,shnw->shn", states.float(), weights) + biases
        return logits - total.where(self._columns.is_free[pieces], torch.logaddexp(total, logits))

    def _forbid_loops(self, free: Tensor) -> None:
        written = self._state["written"]
        if written.shape[2] >= _LOOP:
            runs = written.unfold(2, _LOOP, 1)
            repeats = (runs[..., :-1] == written[:, :, None, 1 - _LOOP :]).all(3)
            lasts = runs[..., -1].where(repeats & (runs[..., -1] > EOS), GOES_ON)
            free.scatter_(2, lasts.where(lasts < free.shape[2], GOES_ON), IMPOSSIBLE)

    def keep(self, sentences: Tensor, hypotheses: Tensor) -> None:
        """Go on with only these sentences [n] and, within each, these hypotheses [n, beam]."""
        self._reader.keep(sentences, hypotheses)
        self._fixed = {name: own[sentences] for name, own in self._fixed.items()}
        rows = sentences[:, None]
        self._state = {name: own[rows, hypotheses] for name, own in self._state.items()}
