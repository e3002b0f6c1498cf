"""The training loop, which resumes from a checkpoint."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from stsfinegrain.io.atomic import replacing

# Four times as fast where the processor has it, and very slow elsewhere.
FLOAT = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
_WARM_UP = 0.04
_STEPS_PER_CHECKPOINT = 200


def half_precision() -> torch.autocast:
    return torch.autocast("cpu", enabled=torch.bfloat16 == FLOAT)


def optimize(
    networks: Sequence[nn.Module],
    rates: Sequence[float],
    batches: Sequence,
    loss_of: Callable[..., Tensor],
    checkpoint: Path,
) -> None:
    """Take a step for each batch, resuming from the checkpoint, which ends with the result."""
    groups = [{"params": list(n.parameters())} for n in networks]
    optimizer = torch.optim.AdamW(groups, weight_decay=0.01, betas=(0.9, 0.98), fused=True)
    parts, done, losses, started = [*networks, optimizer], 0, [], time.monotonic()
    if checkpoint.exists():
        done, *states = torch.load(checkpoint, weights_only=True)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    for step, batch in enumerate(batches[done:], done + 1):
        share = step / len(batches)
        for group, rate in zip(optimizer.param_groups, rates, strict=True):
            group["lr"] = rate * min(share / _WARM_UP, 1.001 - share)
        with half_precision():
            loss = loss_of(batch)
        loss.backward()
        nn.utils.clip_grad_norm_(
            [w for g in groups for w in g["params"]], 1.0, error_if_nonfinite=True
        )
        optimizer.step()
        optimizer.zero_grad()
        losses.append(loss.item())
        if step % _STEPS_PER_CHECKPOINT == 0 or step == len(batches):
            with replacing(checkpoint) as temporary:
                torch.save([step, *(part.state_dict() for part in parts)], temporary)
            seconds, mean = time.monotonic() - started, np.mean(losses[-_STEPS_PER_CHECKPOINT:])
            print(f"{step} of {len(batches)} in {seconds:.0f} s, loss {mean:.4f}", flush=True)
