"""The search for best matches on a PyTorch device, such as a GPU."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from umtkit.lexicon.search import Matches, Scores
from umtkit.threads import slices

_Best = tuple[Tensor, Tensor]  # ids and scores


@dataclass(frozen=True)
class DeviceSearch:
    """A `Search` that scores square blocks on a device, and keeps the best of each there."""

    device: torch.device
    size: int = 8192  # of a square block: 270 MB

    def array(self, values: np.ndarray) -> Tensor:
        """Put the values on the device, as 32-bit floats."""
        return torch.as_tensor(values, dtype=torch.float32, device=self.device)

    def best(self, scores: Scores, shape: tuple[int, int], k: int) -> tuple[Matches, Matches]:
        """Find the best `k` scores of each row and of each column, and bring them to the CPU."""
        by_row: dict[int, _Best] = {}
        by_column: dict[int, _Best] = {}
        for rows in slices(shape[0], self.size):
            for columns in slices(shape[1], self.size):
                block = scores(rows, columns)
                by_row[rows.start] = _with(by_row.get(rows.start), block, columns.start, k)
                earlier = by_column.get(columns.start)
                by_column[columns.start] = _with(earlier, block.T, rows.start, k)
        return _joined(by_row), _joined(by_column)


def _with(earlier: _Best | None, block: Tensor, first_id: int, k: int) -> _Best:
    scores, ids = block.topk(min(k, block.shape[1]))
    if earlier is None:
        return ids + first_id, scores
    ids, scores = torch.hstack([earlier[0], ids + first_id]), torch.hstack([earlier[1], scores])
    scores, places = scores.topk(min(k, scores.shape[1]))
    return ids.gather(1, places), scores


def _joined(bands: dict[int, _Best]) -> Matches:
    ids, scores = (torch.vstack(parts).cpu().numpy() for parts in zip(*bands.values(), strict=True))
    return Matches(ids.astype(np.int32), scores)
