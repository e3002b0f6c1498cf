"""The training loop, and the figures on the held-out part."""

import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from scorers.batches import Prepared, within
from scorers.networks import Student
from stsfinegrain.io.atomic import replacing

HALF = torch.bfloat16  # on a processor that only emulates it, float32 is quicker
_WARM_UP = 0.06
_REPORTS = 5


def half_precision() -> torch.autocast:
    return torch.autocast("cpu", torch.bfloat16, enabled=HALF is torch.bfloat16)


def with_progress(items: Sequence) -> Iterator:
    started = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if done % max(1, len(items) // 20) == 0:
            print(f"{done} of {len(items)} in {time.monotonic() - started:.0f} s", flush=True)


def optimize(
    network: nn.Module,
    rates: tuple[float, float],
    batches: Sequence,
    loss_of: Callable[..., Tensor],
    on_stage: Callable[[], None] = lambda: None,
) -> None:
    """Take a step for each batch. `rates` are for the pretrained body and for the rest."""
    named = list(network.named_parameters())
    groups = [
        {"params": [w for name, w in named if name.startswith("body.") == is_body], "lr": rate}
        for is_body, rate in zip((True, False), rates, strict=True)
    ]
    optimizer = torch.optim.AdamW(groups, weight_decay=0.01, betas=(0.9, 0.98), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / len(batches) / _WARM_UP, 1 - step / len(batches))
    )
    losses = []
    for step, batch in enumerate(with_progress(batches), 1):
        with half_precision():
            loss = loss_of(batch)
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0, error_if_nonfinite=True, foreach=True)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        losses.append(loss.item())
        if step * _REPORTS % len(batches) < _REPORTS:
            print(f"loss: {np.mean(losses[-100:]):.4f}", flush=True)
            on_stage()


@torch.no_grad()
def report(student: Student, data: Prepared) -> None:
    """Print r on the held-out part, and how often a paraphrase beats each kind of conflict."""
    pairs, found = data.arrays["dev"], []
    for rows in within(np.arange(len(pairs)), data.n_pieces[pairs[:, 1]], 2000):
        texts, links = np.unique(pairs[rows], return_inverse=True)
        tokens = data.tokens(texts)
        with half_precision():
            encoded = student.encode(data, tokens)
            outputs, cosines = student.compare(data, tokens, *encoded, links.reshape(-1, 2))
        found.append(torch.stack([outputs[:, 0], cosines]))
    targets, files, groups = (data.arrays[f"dev_{n}"] for n in ("targets", "files", "groups"))
    parts = {"all": files != ""} | {str(file): files == file for file in np.unique(files)}
    is_paraphrase = (targets[:, 0] >= 4.5) & np.isfinite(targets[:, 1])
    rivals = (groups[:, None] == groups) & is_paraphrase[:, None]
    for name, scores in zip(("score", "cosine"), torch.cat(found, dim=1).numpy(), strict=True):
        r = {f: f"{np.corrcoef(scores[at], targets[at, 0])[0, 1]:.3f}" for f, at in parts.items()}
        wins = scores[:, None] > scores
        by_kind = [f"{wins[rivals & (kind == 1)].mean():.3f}" for kind in targets[:, 1:].T]
        print(name, r, "neg, opp, role, num, thing:", *by_kind, flush=True)


def save(tensors: dict, path: Path) -> None:
    """Write the file whole or not at all, since a step is skipped once its file exists."""
    with replacing(path) as temporary:
        torch.save(tensors, temporary)
