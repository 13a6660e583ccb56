"""Beam search and sampling, over any decoder that can take a step. A beam of one is greedy."""

from typing import NamedTuple, Protocol

import torch
from torch import Tensor

from umtkit.networks.layers import BOS, EOS, IMPOSSIBLE

# Finished sentences are dropped once they are this share of a batch, as all others must be copied.
DROPPED_AT_ONCE = 0.1


class Stepper(Protocol):
    """A decoder's state for a batch of sentences, which a search moves on a token at a time.

    It holds the same number of hypotheses for each sentence; at first, one.
    """

    def step(self, previous: Tensor) -> tuple[Tensor, Tensor]:
        """Give the log-probabilities [sentences, hypotheses, columns] after the ids `previous`.

        Also gives the columns' word ids, [sentences, columns]. Column EOS is the end.
        """
        ...

    def keep(self, sentences: Tensor, hypotheses: Tensor) -> None:
        """Go on with these sentences [n] and, within each, these hypotheses [n, beam]."""
        ...


class Hypothesis(NamedTuple):
    """One output of a search: its ids without start and end, and its total log-probability."""

    ids: list[int]
    log_prob: float


def length_limit(source_length: int) -> int:
    """Give the most tokens that a translation of a source of this length may have."""
    return 2 * source_length + 5


def beam_search(
    stepper: Stepper, limits: Tensor, beam: int, sampler: torch.Generator | None = None
) -> list[list[Hypothesis]]:
    """Find up to `beam` outputs for each sentence, of 1 to `limits` ids, best first by mean score.

    With `sampler` there is one output, whose words are drawn by their probabilities.
    """
    results: list[list[Hypothesis]] = [[] for _ in limits]
    active = torch.arange(len(limits), device=limits.device)
    ids = torch.full((len(limits), 1, 1), BOS, device=limits.device)
    scores = torch.zeros(len(limits), 1, device=limits.device)
    while len(active):
        written = ids.shape[2] - 1
        log_probs, words = stepper.step(ids[:, :, -1])
        # An ended hypothesis stays in the beam, and repeats its end at no cost.
        ended = ids[:, :, -1] == EOS
        end_scores = log_probs[:, :, EOS].masked_fill(ended, 0)
        log_probs[(ended | (limits[active] <= written)[:, None]).nonzero(as_tuple=True)] = (
            IMPOSSIBLE
        )
        log_probs[:, :, EOS] = end_scores if written else IMPOSSIBLE
        totals = log_probs.add_(scores[:, :, None]).flatten(1)
        if sampler:
            best = _drawn(totals.softmax(1), sampler)
            scores = totals.gather(1, best)
        elif beam == 1:
            scores, best = totals.max(1, keepdim=True)
        else:
            scores, best = totals.topk(min(beam, totals.shape[1]))
        parents = best // words.shape[1]
        chosen = words.gather(1, best % words.shape[1]).masked_fill(scores < IMPOSSIBLE / 2, EOS)
        earlier = ids.gather(1, parents[:, :, None].expand(-1, -1, ids.shape[2]))
        ids = torch.cat([earlier, chosen[:, :, None]], dim=2)

        done = (chosen == EOS).all(1)
        if done.sum() < DROPPED_AT_ONCE * len(done):
            done[:] = False
        finished = active[done].tolist(), ids[done].tolist(), scores[done].tolist()
        for sentence, rows, row_scores in zip(*finished, strict=True):
            results[sentence] = _ranked(rows, row_scores)
        if beam > 1 or finished[0]:
            going = (~done).nonzero()[:, 0]
            active, ids, scores = active[going], ids[going], scores[going]
            stepper.keep(going, parents[going])
    return results


def _drawn(probs: Tensor, sampler: torch.Generator) -> Tensor:
    """Draw one column of each row by its probability.

    torch.multinomial would draw a number for every cell.
    """
    sums = probs.cumsum(1)
    draws = 1 - torch.rand(len(probs), 1, generator=sampler, device=probs.device)
    return torch.searchsorted(sums, draws * sums[:, -1:])


def _ranked(rows: list[list[int]], scores: list[float]) -> list[Hypothesis]:
    found = [
        Hypothesis(row[1 : row.index(EOS)], score)
        for row, score in zip(rows, scores, strict=True)
        if score > IMPOSSIBLE / 2
    ]
    return sorted(found, key=lambda hypothesis: -hypothesis.log_prob / (len(hypothesis.ids) + 1))
