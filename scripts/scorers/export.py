"""Step 5: write the student as two ONNX graphs, the encoder with 8-bit weights."""

import tempfile
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor, nn
from torch.nn.functional import normalize

from scorers import networks
from scorers.batches import Prepared
from stsfinegrain.models.general.networks import INPUTS, Comparer, OnnxEncoder

_OPSET = 17
_POSITIONS = 160  # a window, with the word that crosses its end


class OneText(nn.Module):
    """The student's encoder for a single text, which needs no mask. `sizes` are words' pieces."""

    def __init__(self, student: networks.Student) -> None:
        super().__init__()
        self.student, embeddings = student, student.body.embeddings
        rows = embeddings.word_embeddings.weight.data
        self.steps = nn.Buffer(rows.abs().amax(dim=1, keepdim=True) / 127)
        self.rows = nn.Buffer((rows / self.steps).round().to(torch.int8))
        places = embeddings.position_embeddings.weight.data[:_POSITIONS]
        self.places = nn.Buffer(places + embeddings.token_type_embeddings.weight.data[0])
        self.projections = nn.ModuleList(map(_fused, student.body.encoder.layer))

    def forward(self, ids: Tensor, sizes: Tensor) -> tuple[Tensor, Tensor]:
        body, places = self.student.body, torch.arange(ids.shape[0])
        states = self.rows[ids].float() * self.steps[ids] + self.places[places]
        states = body.embeddings.LayerNorm(states)
        heads = body.config.num_attention_heads
        for layer, projection in zip(body.encoder.layer, self.projections, strict=True):
            split = projection(states).view(-1, 3 * heads, body.config.hidden_size // heads)
            queries, keys, values = split.transpose(0, 1).split(heads)
            mixed = (queries @ keys.transpose(1, 2)).softmax(dim=-1) @ values
            mixed = mixed.transpose(0, 1).reshape(-1, body.config.hidden_size)
            states = layer.attention.output(mixed, states)
            states = layer.output(layer.intermediate(states), states)
        ends = sizes.cumsum(0)[:, None]
        shares = ((places > ends - sizes[:, None]) & (places <= ends)) / sizes[:, None].float()
        sentence = self.student.to_sentence(states.mean(dim=0, keepdim=True))[0]
        return sentence, self.student.to_words(shares @ states).half()


class OnePair(nn.Module):
    def __init__(self, comparer: networks.Comparer) -> None:
        super().__init__()
        self.comparer = comparer

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        first, second = inputs[:5], inputs[5:]
        cosine = (normalize(first[0], dim=0) * normalize(second[0], dim=0)).sum()
        a, b = ([side[1].float()[None], *(x[None] for x in side[2:])] for side in (first, second))
        score, *rest = (output[0] for output in self.comparer(a, b, cosine[None]))
        return score, cosine, *rest


def export(folder: Path) -> tuple[OnnxEncoder, Comparer]:
    student = networks.saved_student(Prepared(folder), folder / "tuned.pt").eval()
    text = torch.arange(9), torch.tensor([3, 4])
    sides = [_example_side(n) for n in (3, 4)]
    with tempfile.TemporaryDirectory() as temporary:
        path = Path(temporary, "graph.onnx")
        _write(OneText(student), dict(zip(("ids", "sizes"), text, strict=True)), path)
        # 7 bits, or sums overflow on x86 without VNNI, and the scores depend on the processor.
        quantize_dynamic(
            path, path, ["MatMul"], per_channel=True, reduce_range=True, weight_type=QuantType.QInt8
        )
        encoder = np.fromfile(path, np.uint8)
        _write(OnePair(student.comparer), dict(zip(INPUTS, sum(sides, ()), strict=True)), path)
        comparer = np.fromfile(path, np.uint8)
    return OnnxEncoder(np.fromfile(folder / "tokenizer.json", np.uint8), encoder), Comparer(
        comparer
    )


def _fused(layer: nn.Module) -> nn.Linear:
    """Return one product for the queries, already scaled, and the keys and values."""
    attention = layer.attention.self
    parts = (
        (attention.query, attention.attention_head_size**-0.5),
        (attention.key, 1),
        (attention.value, 1),
    )
    fused = nn.Linear(attention.all_head_size, 3 * attention.all_head_size)
    fused.weight.data = torch.cat([part.weight.data * scale for part, scale in parts])
    fused.bias.data = torch.cat([part.bias.data * scale for part, scale in parts])
    return fused


def _example_side(n: int) -> tuple[Tensor, ...]:
    vectors = torch.ones(n, networks.WIDTH).half()
    return torch.ones(networks.WIDTH), vectors, torch.ones(n), torch.arange(n), torch.arange(n)


def _write(network: nn.Module, inputs: dict[str, Tensor], path: Path) -> None:
    axes = {name: {0: f"{name}_length"} for name in inputs if not name.endswith("sentence")}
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
