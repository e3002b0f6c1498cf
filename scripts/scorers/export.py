"""Writing the networks as two ONNX graphs, the encoder with 8-bit weights."""

import tempfile
from collections import defaultdict
from collections.abc import Sequence
from copy import deepcopy
from itertools import product
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor, nn
from torch.nn.functional import normalize

from scorers.batches import Text, encode
from scorers.networks import Comparer, Encoder
from stsfinegrain.models.general.networks import INPUTS, WIDTH

_OPSET = 17
_SMOOTHED, _SMOOTHING = ("projection", "up", "down"), 0.8


class OneText(nn.Module):
    """The encoder for a single text, which needs no mask. `sizes` are its words' pieces."""

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.encoder, rows = encoder, encoder.pieces.weight.data
        self.steps = nn.Buffer(rows.abs().amax(dim=1, keepdim=True) / 127)
        self.rows = nn.Buffer((rows / self.steps).round().to(torch.int8))

    def forward(self, ids: Tensor, sizes: Tensor) -> tuple[Tensor, Tensor]:
        encoder, places = self.encoder, torch.arange(ids.shape[0])
        states = encoder.norm(self.rows[ids].float() * self.steps[ids] + encoder.places(places))
        for layer in encoder.layers:
            states = layer(states)
        ends = sizes.cumsum(0)[:, None]
        shares = ((places > ends - sizes[:, None]) & (places <= ends)) / sizes[:, None].float()
        sentence = encoder.to_sentence(states.mean(dim=0, keepdim=True))[0]
        return sentence, encoder.to_words(shares @ states).half()


class OnePair(nn.Module):
    def __init__(self, comparer: Comparer) -> None:
        super().__init__()
        self.comparer = comparer

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        first, second, spelling = inputs[:5], inputs[5:10], inputs[10]
        cosine = (normalize(first[0], dim=0) * normalize(second[0], dim=0)).sum()
        a, b = ([side[1].float()[None], *(x[None] for x in side[2:])] for side in (first, second))
        score, *rest = (output[0] for output in self.comparer(a, b, cosine[None], spelling[None]))
        return score, cosine, *rest


class Scaled(nn.Module):
    """A linear layer whose inputs are first brought to one size (Xiao and others, SmoothQuant).

    Inputs are rounded to 8 bits of their whole range. A few large ones would leave the others so
    coarse that a processor's last digit could move a score by a tenth.
    """

    def __init__(self, layer: nn.Linear, sizes: Tensor) -> None:
        super().__init__()
        scales = (sizes.clamp(min=0.05 * sizes.median()) / sizes.median()) ** _SMOOTHING
        self.factors, self.layer = nn.Buffer(1 / scales), layer
        layer.weight.data *= scales

    def forward(self, inputs: Tensor) -> Tensor:
        return self.layer(inputs * self.factors)


@torch.no_grad()
def _smoothed(encoder: Encoder, texts: Sequence[Text]) -> Encoder:
    """Return a copy with `Scaled` layers, for inputs of the sizes that these texts give."""
    encoder, peaks = deepcopy(encoder), defaultdict(list)
    places = list(product(encoder.layers, _SMOOTHED))

    def note(linear: nn.Module, inputs: tuple[Tensor]) -> None:
        peaks[linear].append(inputs[0].abs().amax(dim=0))

    hooks = [getattr(*place).register_forward_pre_hook(note) for place in places]
    for text in texts:
        encode(encoder, [text])
    for (layer, name), hook in zip(places, hooks, strict=True):
        hook.remove()
        linear = getattr(layer, name)
        setattr(layer, name, Scaled(linear, torch.stack(peaks[linear]).square().mean(0).sqrt()))
    return encoder


def encoder_graph(encoder: Encoder, texts: Sequence[Text]) -> np.ndarray:
    return _graph(
        OneText(_smoothed(encoder, texts)),
        {"ids": torch.arange(9), "sizes": torch.tensor([3, 4])},
        True,
    )


def comparer_graph(comparer: Comparer) -> np.ndarray:
    def side(n: int) -> tuple[Tensor, ...]:
        vectors = torch.ones(n, WIDTH).half()
        return torch.ones(WIDTH), vectors, torch.ones(n), torch.arange(n), torch.arange(n)

    example = dict(zip(INPUTS, (*side(3), *side(4), torch.ones(3, 4)), strict=True))
    return _graph(OnePair(comparer), example, False)


def _graph(network: nn.Module, inputs: dict[str, Tensor], is_quantized: bool) -> np.ndarray:
    axes = {name: {0: f"{name}_length"} for name in inputs if not name.endswith("sentence")}
    axes |= {"spelling": {0: "rows", 1: "columns"}} if "spelling" in inputs else {}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "graph.onnx")
        torch.onnx.export(
            network.eval(),
            tuple(inputs.values()),
            path,
            input_names=list(inputs),
            dynamic_axes=axes,
            opset_version=_OPSET,
            dynamo=False,
        )
        onnx.checker.check_model(path)
        if is_quantized:
            # 7 bits, or sums overflow on x86 without VNNI, and the scores depend on the processor.
            options = {"per_channel": True, "reduce_range": True, "weight_type": QuantType.QInt8}
            quantize_dynamic(path, path, ["MatMul"], **options)
        return np.fromfile(path, np.uint8)
