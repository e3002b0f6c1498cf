"""Making the encoder quicker, by dropping the units that its other ones can stand for."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import pad

from scorers.batches import Text, encode
from scorers.networks import Encoder, Layer

_DROPPED_AT_ONCE = 128
_TEXTS_PER_BATCH = 50


@torch.no_grad()
def prune(encoder: Encoder, texts: Sequence[Text], width: int) -> None:
    """Narrow each layer, and refit its output by least squares to what it gave for the texts."""
    grams = dict.fromkeys((layer.down for layer in encoder.layers), 0.0)

    def note(down: torch.nn.Module, inputs: tuple[Tensor]) -> None:
        units = pad(inputs[0], (0, 1), value=1)
        grams[down] += (units.T @ units).double()

    hooks = [down.register_forward_pre_hook(note) for down in grams]
    texts = sorted(texts, key=lambda text: len(text.ids))
    for start in range(0, len(texts), _TEXTS_PER_BATCH):
        encode(encoder, texts[start : start + _TEXTS_PER_BATCH])
    for layer, hook in zip(encoder.layers, hooks, strict=True):
        hook.remove()
        _narrow(layer, grams[layer.down], width)


def _narrow(layer: Layer, gram: Tensor, width: int) -> None:
    """The last row of the `gram` matrix is the bias's."""
    whole = torch.cat([layer.down.weight, layer.down.bias[:, None]], dim=1).double()
    gram = gram + 1e-3 * gram.diagonal().mean() * torch.eye(len(gram))
    kept = torch.arange(len(gram))
    while True:
        inverse = torch.linalg.inv(gram[kept][:, kept])
        weights = whole @ gram[:, kept] @ inverse
        if len(kept) <= width + 1:
            break
        losses = (weights.square().sum(dim=0) / inverse.diagonal())[:-1]
        kept = torch.cat([kept[losses.topk(len(losses) - _DROPPED_AT_ONCE).indices], kept[-1:]])
    layer.up.weight.data, layer.up.bias.data = layer.up.weight[kept[:-1]], layer.up.bias[kept[:-1]]
    layer.down.weight.data, layer.down.bias.data = weights[:, :-1].float(), weights[:, -1].float()
