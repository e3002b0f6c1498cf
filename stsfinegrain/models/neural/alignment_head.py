"""A head that scores a jointly encoded pair by matching its pieces. Importing this loads torch.

A linear head must learn from nothing what it is to compare two texts, which a small encoder cannot
do from a thousand pairs. This one compares them from the first step.
"""

from typing import Any

import torch

# Cosines of this mean and spread give the standardized scores that the network is trained to.
_CENTRE, _SPREAD = 0.7, 0.125
_IGNORED = -1e4


class AlignmentHead(torch.nn.Module):
    """The mean of each piece's best cosine in the other text, under learned weights."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.importance = torch.nn.Linear(width, 1)
        torch.nn.init.zeros_(self.importance.weight)

    def forward(self, states: Any, sides: Any) -> Any:
        """`sides` is 0 for a piece of the first text, 1 for one of the second, and else -1."""
        units = torch.nn.functional.normalize(states, dim=-1)
        first, second = sides == 0, sides == 1
        across = first[:, :, None] & second[:, None] | second[:, :, None] & first[:, None]
        best = (units @ units.mT).float().masked_fill(~across, -1).max(dim=-1).values
        importance = self.importance(states)[..., 0].float()
        a, b = (
            (importance.masked_fill(~side, _IGNORED).softmax(dim=-1) * best).sum(dim=-1)
            for side in (first, second)
        )
        return ((a + b) / 2 - _CENTRE) / _SPREAD
