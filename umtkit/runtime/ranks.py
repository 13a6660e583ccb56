"""Sharing a neural stage among the processes, or ranks, that torchrun starts.

Without torchrun there is just one.
"""

import atexit
import gc
import logging
import os
from collections.abc import Callable, Sequence
from datetime import timedelta
from importlib import import_module
from typing import TYPE_CHECKING, Any, cast

from umtkit.runtime.progress import log
from umtkit.threads import Item, Result

if TYPE_CHECKING:
    from torch import nn

# The others wait while the first rank scores and saves. If one dies, torchrun ends them all.
PATIENCE = timedelta(days=1)

_rank, _count = 0, 1


def join() -> None:
    """Meet the other ranks, if torchrun started any."""
    global _rank, _count
    import torch
    from torch import distributed

    if _count > 1 or "TORCHELASTIC_RUN_ID" not in os.environ or os.environ["WORLD_SIZE"] == "1":
        return
    backend = "cpu:gloo,cuda:nccl" if torch.cuda.is_available() else "gloo"
    # Gloo's threads abort the process if they outlive Python, and they end only when nothing
    # holds the group. This module would hold it in its default arguments, if it were loaded later.
    import_module("torch.distributed.nn")
    distributed.init_process_group(backend, timeout=PATIENCE)
    atexit.register(distributed.destroy_process_group)
    atexit.register(gc.collect)  # this runs first, and frees the synchronized modules
    _rank, _count = distributed.get_rank(), distributed.get_world_size()
    if _rank:
        log.setLevel(logging.ERROR)


def rank() -> int:
    """Give this process's number among the ranks, from 0."""
    return _rank


def count() -> int:
    """Give how many ranks share the work, which is 1 until `join` finds others."""
    return _count


def is_first() -> bool:
    """Say whether this is the first rank, the only one that writes files."""
    return _rank == 0


def gathered(own: Item) -> list[Item]:
    """Collect a value from every rank, in their order. No rank returns before all have called."""
    if _count == 1:
        return [own]
    from torch import distributed

    everyone: list[Any] = [None] * _count
    distributed.all_gather_object(everyone, own)
    return everyone


def wait_for_all() -> None:
    """Block until every rank has come to this point."""
    gathered(None)


def by_the_first(function: Callable[[], Result]) -> Result:
    """Call a function on the first rank only, and give its result to all.

    Sums on a GPU can differ from run to run, and the ranks must agree.
    """
    return cast(Result, gathered(function() if is_first() else None)[0])


def own_share(items: Sequence[Item]) -> Sequence[Item]:
    """Give this rank's part of the items, which are dealt out in turn."""
    return items[_rank::_count]


def all_shares(own: Sequence[Item]) -> list[Item]:
    """Collect what the ranks made of their `own_share`, in the order of the whole."""
    shares = gathered(own)
    return [shares[n % _count][n // _count] for n in range(sum(map(len, shares)))]


def synchronized(module: "nn.Module", *, partly_used: bool) -> "nn.Module":
    """Wrap a module so that calling it, and then `backward`, averages gradients over the ranks."""
    from torch.nn.parallel import DistributedDataParallel

    if _count == 1:
        return module
    return DistributedDataParallel(
        module, broadcast_buffers=False, find_unused_parameters=partly_used
    )
