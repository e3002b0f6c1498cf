"""Step 4: teach the student to score pairs, while the teachers hold its vectors in place."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cosine_similarity

from scorers import fitting, networks
from scorers.batches import Prepared, by_length
from scorers.teachers import Targets

_PIECES_PER_BATCH = 1600
_TEACHERS = 1.5  # the weight of their loss
_COSINE = 0.1  # how strongly the cosine of two texts' vectors must follow their score
_RANDOM_SHARE = 0.12
_RANDOM_SCORES = (0.1, 0.55), (0.05, 1.4)  # the teachers' cosines, and the scores that they get


def tune(folder: Path) -> None:
    torch.manual_seed(0)
    data, random = Prepared(folder), np.random.default_rng(0)
    targets, student = Targets(folder, data), networks.saved_student(data, folder / "distilled.pt")
    start_words(student, data, random)
    pairs, sizes = data.arrays["labelled"], data.arrays["bundle_sizes"]
    bundles = np.split(np.arange(len(pairs)), sizes.cumsum()[:-1])
    pieces = [data.n_pieces[np.unique(pairs[rows])] for rows in bundles]
    lengths, costs = (np.array(list(map(measure, pieces))) for measure in (max, sum))
    owners = np.repeat(np.arange(len(bundles)), sizes)

    def random_pairs(rows: np.ndarray) -> tuple[np.ndarray, Tensor]:
        """Pair plain texts of two bundles, unless the teachers find them close."""
        first, second = random.choice(rows, (2, int(_RANDOM_SHARE * len(rows)) + 1))
        found = np.column_stack([pairs[first, 0], pairs[second, 1]])
        found = found[(owners[first] != owners[second]) & (found < len(targets.sentences)).all(1)]
        cosines = cosine_similarity(*targets.sentences[torch.tensor(found.T).long()]).numpy()
        is_far = cosines < _RANDOM_SCORES[0][1]
        wanted = torch.zeros(is_far.sum(), networks.OUTPUTS)
        wanted[:, 0] = torch.tensor(np.interp(cosines[is_far], *_RANDOM_SCORES))
        return found[is_far], wanted

    def loss_of(batch: np.ndarray) -> Tensor:
        rows = np.concatenate([bundles[at] for at in batch])
        more, more_wanted = random_pairs(rows)
        wanted = torch.cat([data["labelled_targets"][rows], more_wanted])
        texts, links = np.unique(np.vstack([pairs[rows], more]), return_inverse=True)
        tokens = data.tokens(texts)
        states, sentences = student.encode(data, tokens)
        outputs, cosines = student.compare(data, tokens, states, sentences, links.reshape(-1, 2))
        return (
            pair_loss(outputs, wanted)
            + _COSINE * (5 * cosines - wanted[:, 0]).square().mean()
            + _TEACHERS * targets.loss(student, texts, states, sentences)
        )

    batches = list(by_length(lengths, costs, _PIECES_PER_BATCH, random))
    fitting.optimize(
        student, (1.5e-4, 1e-3), batches, loss_of, lambda: fitting.report(student, data)
    )
    fitting.save(student.state_dict(), folder / "tuned.pt")


@torch.no_grad()
def start_words(student: networks.Student, data: Prepared, random: np.random.Generator) -> None:
    """Start the words' vectors as the principal components of their states, partly whitened."""
    tokens = data.tokens(random.choice(data.arrays["plain_own"], 2000))
    with fitting.half_precision():
        states = student.encode(data, tokens)[0][data["words"][tokens] > 0].float()
    variances, axes = (
        part.flip(-1)[..., : networks.WIDTH] for part in torch.linalg.eigh(states.T.cov())
    )
    student.to_words.weight.copy_((axes / (variances * variances.mean()) ** 0.25).T * 0.7)
    student.to_words.bias.copy_(-student.to_words.weight @ states.mean(dim=0))


def pair_loss(outputs: Tensor, targets: Tensor) -> Tensor:
    """Squared error of the score, and cross-entropy of the conflicts where they are known."""
    known = targets[:, 1:].isfinite()
    conflicts = binary_cross_entropy_with_logits(
        outputs[:, 1:].clamp(min=-30), targets[:, 1:].nan_to_num(), reduction="none"
    )
    errors = (outputs[:, 0] - targets[:, 0]).square()
    return errors.mean() + (conflicts * known).sum(dim=1).mean()
