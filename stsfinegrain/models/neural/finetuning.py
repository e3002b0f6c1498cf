"""Fine-tune a transformer to read both texts at once. Importing this module loads torch."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from transformers import get_linear_schedule_with_warmup

from stsfinegrain.models.neural.pretrained import warn_of_cuts

_WARM_UP_SHARE = 0.1
_BATCHES_PER_POOL = 16
_PREDICTION_BATCH = 16

Texts = Sequence[tuple[str, str]]


def freeze(network: Any, share: float) -> None:
    """Fix the embeddings and the lowest `share` of the layers, to spare their backward pass."""
    network.base_model.get_input_embeddings().requires_grad_(False)
    depth = network.config.num_hidden_layers
    frozen = round(share * depth)
    for module in network.base_model.modules():
        if frozen and isinstance(module, torch.nn.ModuleList) and len(module) == depth:
            module[:frozen].requires_grad_(False)
            getattr(network.base_model, "embeddings", module[:0]).requires_grad_(False)


def fine_tune(
    network: Any,
    tokenizer: Any,
    texts: Texts,
    targets: np.ndarray,
    *,
    epochs: int,
    batch_size: int,
    learning_rate: float,
    dropout: bool,
    seed: int,
) -> None:
    """Train the network in place, by squared error, showing it each pair in a random order."""
    random = np.random.default_rng(seed)
    lengths = _lengths(tokenizer, texts)
    batches = [batch for _ in range(epochs) for batch in _batches(lengths, batch_size, random)]
    weights = [weight for weight in network.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(weights, lr=learning_rate, fused=True)
    warm_up = int(_WARM_UP_SHARE * len(batches))
    schedule = get_linear_schedule_with_warmup(optimizer, warm_up, len(batches))
    device = network.device

    network.train(dropout)  # in an encoder, training mode only switches dropout on
    for batch in batches:
        shown = [texts[i] if random.random() < 0.5 else (texts[i][1], texts[i][0]) for i in batch]
        with torch.autocast(device.type, torch.bfloat16, enabled=_has_bfloat16(device)):
            outputs = _forward(network, tokenizer, shown)
        wanted = torch.tensor(targets[batch], dtype=torch.float32, device=device)
        torch.nn.functional.mse_loss(outputs.float(), wanted).backward()
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    network.eval()


def predict(network: Any, tokenizer: Any, texts: Texts) -> np.ndarray:
    """Return the mean output over both orders of each pair, in full precision."""
    if not texts:
        return np.empty(0)
    both = [*texts, *((b, a) for a, b in texts)]
    order = np.argsort(np.tile(_lengths(tokenizer, texts), 2), kind="stable")
    outputs = np.empty(len(both))
    with torch.inference_mode():
        for start in range(0, len(both), _PREDICTION_BATCH):
            batch = order[start : start + _PREDICTION_BATCH]
            outputs[batch] = _forward(network, tokenizer, [both[i] for i in batch]).cpu().numpy()
    return outputs.reshape(2, -1).mean(axis=0)


def _lengths(tokenizer: Any, texts: Texts) -> np.ndarray:
    """Return how many pieces of each pair are read, and say how many pairs are cut."""
    lengths = [len(tokenizer([a], [b])["input_ids"][0]) for a, b in texts]
    warn_of_cuts(lengths, tokenizer.model_max_length, "pairs")
    return np.minimum(lengths, tokenizer.model_max_length)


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
