"""Fine-tune a transformer to read both texts at once. Importing this module loads torch."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from transformers import get_linear_schedule_with_warmup

from stsfinegrain.models.neural.inference import split_texts

_WARM_UP_SHARE = 0.1
_BATCHES_PER_POOL = 16
_PREDICTION_BATCH = 16
# Cosines of this mean and spread give the standardized scores that the network is trained to.
_CENTRE, _SPREAD = 0.7, 0.125
_IGNORED = -1e4

Texts = Sequence[tuple[str, str]]


class AlignmentHead(torch.nn.Module):
    """The mean of each piece's best cosine in the other text, under learned weights.

    A linear head must learn from nothing how to compare two texts, which a small encoder cannot do
    from a thousand pairs. This one compares them from the first step.
    """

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


def freeze(network: Any, share: float) -> None:
    """Fix the embeddings and the lowest `share` of the layers, to spare their backward pass."""
    network.base_model.get_input_embeddings().requires_grad_(False)
    depth = network.config.num_hidden_layers
    frozen = round(share * depth)
    for module in network.base_model.modules():
        if frozen and isinstance(module, torch.nn.ModuleList) and len(module) == depth:
            module[:frozen].requires_grad_(False)
            getattr(network.base_model, "embeddings", module[:0]).requires_grad_(False)


def fine_tune(network: Any, tokenizer: Any, texts: Texts, targets: np.ndarray, recipe: Any) -> None:
    """Train the network in place, by squared error, with the hyperparameters of a `CrossEncoder`.

    Each epoch shows it each pair in a random order, and one random window of a long pair.
    """
    random = np.random.default_rng(recipe.random_state)
    windows = [_windows(tokenizer, pair, recipe.prefix) for pair in texts]
    lengths = np.array([_length(tokenizer, *parts[0]) for parts in windows])
    size = recipe.batch_size
    batches = [batch for _ in range(recipe.epochs) for batch in _batches(lengths, size, random)]
    weights = [weight for weight in network.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(weights, lr=recipe.learning_rate, fused=True)
    warm_up = int(_WARM_UP_SHARE * len(batches))
    schedule = get_linear_schedule_with_warmup(optimizer, warm_up, len(batches))
    device = network.device

    network.train(recipe.dropout)  # in an encoder, training mode only switches dropout on
    for batch in batches:
        drawn = [windows[i][random.integers(len(windows[i]))] for i in batch]
        shown = [(a, b) if random.random() < 0.5 else (b, a) for a, b in drawn]
        with torch.autocast(device.type, torch.bfloat16, enabled=_has_bfloat16(device)):
            outputs = _forward(network, tokenizer, shown)
        wanted = torch.tensor(targets[batch], dtype=torch.float32, device=device)
        torch.nn.functional.mse_loss(outputs.float(), wanted).backward()
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    network.eval()


def predict(network: Any, tokenizer: Any, texts: Texts, prefix: str) -> np.ndarray:
    """Return the mean output over each pair's windows in both orders, in full precision."""
    windows = [_windows(tokenizer, pair, prefix) for pair in texts]
    owners = np.array([at for at, parts in enumerate(windows) for _ in parts] * 2, int)
    flat = [part for parts in windows for part in parts]
    both = [*flat, *((b, a) for a, b in flat)]
    order = np.argsort([_length(tokenizer, *part) for part in flat] * 2, kind="stable")
    outputs = np.empty(len(both))
    with torch.inference_mode():
        for start in range(0, len(both), _PREDICTION_BATCH):
            batch = order[start : start + _PREDICTION_BATCH]
            outputs[batch] = _forward(network, tokenizer, [both[i] for i in batch]).cpu().numpy()
    return np.bincount(owners, outputs) / np.bincount(owners)


def _windows(tokenizer: Any, pair: tuple[str, str], prefix: str) -> list[tuple[str, str]]:
    def fits(a: str, b: str) -> bool:
        return _length(tokenizer, prefix + a, prefix + b) <= tokenizer.model_max_length

    return [(prefix + a, prefix + b) for a, b in split_texts(pair, fits)]


def _length(tokenizer: Any, a: str, b: str) -> int:
    return len(tokenizer([a], [b])["input_ids"][0])


def _forward(network: Any, tokenizer: Any, texts: Texts) -> Any:
    first, second = [a for a, _ in texts], [b for _, b in texts]
    inputs = tokenizer(first, second, truncation=True, padding=True, return_tensors="pt")
    outputs = network(**inputs.to(network.device))
    if not hasattr(network, "alignment_head"):
        return outputs.logits[:, 0]
    sides = [[-1 if s is None else s for s in inputs.sequence_ids(i)] for i in range(len(texts))]
    states = outputs.last_hidden_state
    return network.alignment_head(states, torch.tensor(sides, device=states.device))


def _batches(lengths: np.ndarray, size: int, random: np.random.Generator) -> list[np.ndarray]:
    """Deal one epoch's batches, each of like length so that little of it is padding."""
    shuffled = random.permutation(len(lengths))
    batches = []
    for start in range(0, len(shuffled), size * _BATCHES_PER_POOL):
        pool = shuffled[start : start + size * _BATCHES_PER_POOL]
        pool = pool[np.argsort(lengths[pool], kind="stable")]
        batches += [pool[i : i + size] for i in range(0, len(pool), size)]
    return [batches[i] for i in random.permutation(len(batches))]


def _has_bfloat16(device: torch.device) -> bool:
    """Tell whether the hardware computes in bfloat16; emulating it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(getattr(torch.cpu, "_is_avx512_bf16_supported", bool)())
