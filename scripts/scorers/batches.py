"""The prepared arrays, and batches of pieces made from them."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

_BATCHES_PER_SORT = 4
_ROW = 32  # packed rows are a multiple of this wide


class Pieces(NamedTuple):
    """An encoder's input. `owners` has each piece's token, or -1 for a special one."""

    ids: Tensor
    mask: Tensor
    owners: Tensor


class Prepared:
    """`arrays` are in NumPy, and `self[name]` is the same in torch."""

    def __init__(self, folder: Path) -> None:
        self.arrays = dict(np.load(folder / "prepared.npz"))
        self.lengths = self.arrays["lengths"].astype(np.int64)
        self.starts = self.lengths.cumsum() - self.lengths
        sizes = (self.arrays["student_pieces"] >= 0).sum(axis=1)[self.arrays["tokens"]]
        self.n_pieces = np.add.reduceat(sizes, self.starts) + 2
        self._tensors: dict[str, Tensor] = {}

    def __getitem__(self, name: str) -> Tensor:
        if name not in self._tensors:
            values = torch.as_tensor(self.arrays[name])
            self._tensors[name] = values.float() if values.is_floating_point() else values.long()
        return self._tensors[name]

    def places(self, texts: np.ndarray) -> tuple[Tensor, Tensor]:
        """Return a row for each text: where its tokens are in the run, and which are no padding."""
        steps = np.arange(self.lengths[texts].max())
        is_token = steps < self.lengths[texts, None]
        return torch.tensor((self.starts[texts, None] + steps) * is_token), torch.tensor(is_token)

    def tokens(self, texts: np.ndarray) -> Tensor:
        """Return a row of token numbers for each text, padded with 0."""
        places, is_token = self.places(texts)
        return self["tokens"][places] * is_token

    def pieces(self, encoder: str, tokens: Tensor) -> Pieces:
        """Spell the tokens in an encoder's pieces, between its two special ones."""
        first, last, padding = self.arrays[f"{encoder}_ends"].tolist()
        table = self[f"{encoder}_pieces"]
        ends = [table.new_full((len(tokens), 1), piece) for piece in (first, last)]
        spread = torch.cat([ends[0], table[tokens].flatten(1), ends[1]], dim=1)
        owners = (torch.arange(spread.shape[1]) - 1) // table.shape[1]
        owners[-1] = -1
        width = int((spread >= 0).sum(dim=1).max())
        order = torch.argsort((spread < 0).byte(), dim=1, stable=True)[:, :width]
        ids = spread.gather(1, order)
        mask = ids >= 0
        return Pieces(ids.masked_fill(~mask, padding), mask, owners[order].masked_fill(~mask, -1))


def packed(pieces: Pieces) -> tuple[dict[str, Tensor], Tensor]:
    """Put several texts in each row, so that none of the work is padding.

    Return a BERT's inputs, in which a text attends to itself alone, and each piece's flat place.
    """
    sizes = pieces.mask.sum(dim=1).numpy()
    width = max(2, -(-int(sizes.max()) // _ROW)) * _ROW
    used, starts = np.zeros(len(sizes), int), np.empty(len(sizes), int)
    for text in np.argsort(-sizes):
        row = np.argmax(used + sizes[text] <= width)
        starts[text] = row * width + used[row]
        used[row] += sizes[text]
    steps = torch.arange(pieces.ids.shape[1]).expand_as(pieces.ids)
    places = (torch.tensor(starts)[:, None] + steps) * pieces.mask

    def spread(values: Tensor) -> Tensor:
        flat = torch.zeros(np.count_nonzero(used) * width, dtype=torch.long)
        return flat.index_put((places[pieces.mask],), values[pieces.mask]).view(-1, width)

    owners = spread(torch.arange(1, len(sizes) + 1)[:, None].expand_as(steps))
    ids = spread(pieces.ids)
    return {
        "input_ids": ids,
        "token_type_ids": torch.zeros_like(ids),
        "position_ids": spread(steps),
        "attention_mask": -1e4 * (owners[:, None, :, None] != owners[:, None, None]).bfloat16(),
    }, places


def by_length(
    lengths: np.ndarray, costs: np.ndarray, budget: int, random: np.random.Generator
) -> Iterator[np.ndarray]:
    """Shuffle the items' numbers into batches that cost about `budget`, of roughly one length."""
    for chunk in within(random.permutation(len(costs)), costs, budget * _BATCHES_PER_SORT):
        size = costs[chunk].sum() // _BATCHES_PER_SORT + 1
        batches = within(chunk[np.argsort(lengths[chunk])], costs, size)
        yield from (batches[at] for at in random.permutation(len(batches)))


def within(items: np.ndarray, costs: np.ndarray, budget: int) -> list[np.ndarray]:
    """Cut a run of items wherever their cost passes a multiple of the budget."""
    return np.split(items, np.flatnonzero(np.diff(costs[items].cumsum() // budget)) + 1)
