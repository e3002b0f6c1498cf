"""The networks: one that encodes a text's words, and one that compares two such."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, normalize, softplus
from transformers import AutoModel

from scorers.batches import Pieces, Prepared, packed
from stsfinegrain.models.neural import hub

WIDTH = 256
OUTPUTS = 6  # the score, and a logit for each kind of conflict
_LAYERS = (0, 1, 3, 4, 7, 8, 10, 11)  # of MiniLM's twelve, less the four that it misses least
_MATCH_WIDTH = 128
_MASKED = -1e4


def pretrained(name: str) -> nn.Module:
    """Open an encoder. It stays in evaluation mode, since dropout is slow on a processor."""
    # The fused attention's backward pass is many times slower in bfloat16.
    return AutoModel.from_pretrained(
        name,
        revision=hub.REVISIONS[name],
        trust_remote_code=False,
        dtype=torch.float32,
        attn_implementation="eager",
    )


def states_of(body: nn.Module, pieces: Pieces) -> Tensor:
    inputs, places = packed(pieces)
    return embedding(places, body(**inputs).last_hidden_state.flatten(0, 1))


def mean_by_token(states: Tensor, pieces: Pieces, n_tokens: int) -> Tensor:
    shares = pieces.owners[:, None] == torch.arange(n_tokens, device=states.device)[:, None]
    return (shares / shares.sum(dim=2, keepdim=True).clamp(min=1)).to(states.dtype) @ states


def mean_of_all(states: Tensor, pieces: Pieces) -> Tensor:
    return (states * pieces.mask[..., None]).sum(dim=1) / pieces.mask.sum(dim=1, keepdim=True)


class Comparer(nn.Module):
    """Aligns each word with the other text, judges the two, and pools the judgements.

    This is decomposable attention (Parikh and others, 2016), made symmetric, and told which words
    are the same. A text is its words' vectors, rarities, match keys and word numbers (0 for none).
    """

    def __init__(self) -> None:
        super().__init__()
        self.sharpness = nn.Parameter(torch.tensor([10.0, 3.0]))
        self.judge = nn.Sequential(
            nn.Linear(3 * WIDTH + 5, WIDTH), nn.GELU(), nn.Linear(WIDTH, WIDTH), nn.GELU()
        )
        self.per_word = nn.Linear(WIDTH, OUTPUTS)  # its weight, and its evidence of each conflict
        self.combine = nn.Sequential(
            nn.Linear(4 * WIDTH + 2 * (OUTPUTS + 1) + 1, WIDTH), nn.GELU(), nn.Linear(WIDTH, 1)
        )
        self.direct = nn.Parameter(torch.tensor([2.5, 1.5, -0.5]))

    def forward(self, a: tuple, b: tuple, cosine: Tensor) -> tuple[Tensor, ...]:
        """Return the score, each side's evidence of conflicts by word, and the words' cosines."""
        grid = normalize(a[0][..., :_MATCH_WIDTH], dim=-1) @ normalize(
            b[0][..., :_MATCH_WIDTH], dim=-1
        ).transpose(1, 2)
        first, evidence_a = self._side(a, b, grid)
        second, evidence_b = self._side(b, a, grid.transpose(1, 2))
        both = torch.cat([first + second, (first - second).abs(), cosine[:, None]], dim=-1)
        direct = self.direct[0] * cosine + self.direct[1] * both[:, 0] + self.direct[2]
        return direct + self.combine(both)[:, 0].float(), evidence_a, evidence_b, grid

    def _side(self, own: tuple, other: tuple, grid: Tensor) -> tuple[Tensor, Tensor]:
        vectors, rarities, keys, words = own
        absent, other_absent = (words == 0)[..., None], (other[3] == 0)[:, None]
        same_key = (keys[..., None] == other[2][:, None]).float()
        same_word = (words[..., None] == other[3][:, None]).float()
        logits = self.sharpness[0] * grid + self.sharpness[1] * same_key
        attention = logits.masked_fill(other_absent, _MASKED).softmax(dim=-1)
        aligned = attention @ other[0]
        best = grid.float().masked_fill(other_absent, -1).amax(dim=-1)
        signs = [best, same_key.amax(dim=-1), same_word.amax(dim=-1), rarities]
        signs.append((attention * same_key).sum(dim=-1))
        judged = self.judge(
            torch.cat(
                [vectors, vectors - aligned, vectors * aligned, 4 * torch.stack(signs, -1)], -1
            )
        )
        per_word = self.per_word(judged).float().masked_fill(absent, _MASKED)
        weights = softplus(per_word[..., :1]) * (0.1 + rarities[..., None])
        total = weights.sum(dim=1)
        pooled = [
            (weights * torch.cat([best[..., None], judged], dim=-1)).sum(dim=1) / (total + 1e-6),
            judged.masked_fill(absent, -1).amax(dim=1),
            per_word[..., 1:].amax(dim=1).sigmoid(),
            torch.log(1 + total),
        ]
        return torch.cat(pooled, dim=-1), per_word[..., 1:]


class Student(nn.Module):
    """Encodes each text alone, into a vector for each word and one for the whole, and compares.

    The `readouts` predict the teachers' vectors for a word, and serve only in training.
    """

    def __init__(self, body: nn.Module) -> None:
        super().__init__()
        self.body, width = body, body.config.hidden_size
        self.to_words, self.to_sentence = nn.Linear(width, WIDTH), nn.Linear(width, WIDTH)
        self.readouts = nn.ModuleList([nn.Linear(width, 384), nn.Linear(width, 768)])
        self.comparer = Comparer()

    def encode(self, data: Prepared, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """Return each token's state, and each text's unit vector."""
        pieces = data.pieces("student", tokens)
        states = states_of(self.body, pieces)
        sentences = normalize(self.to_sentence(mean_of_all(states, pieces)).float(), dim=-1)
        return mean_by_token(states, pieces, tokens.shape[1]), sentences

    def compare(
        self, data: Prepared, tokens: Tensor, states: Tensor, sentences: Tensor, links: np.ndarray
    ) -> tuple[Tensor, Tensor]:
        """Return the outputs and the cosine for each two rows of the encoded texts."""
        parts = [self.to_words(states), *(data[n][tokens] for n in ("rarities", "keys", "words"))]
        sides = torch.tensor(links.T)
        a, b = ([part.index_select(0, side) for part in parts] for side in sides)
        cosines = torch.mul(*sentences[sides]).sum(dim=-1)
        score, *evidence, _ = self.comparer(a, b, cosines)
        return torch.cat([score[:, None], torch.cat(evidence, dim=1).amax(dim=1)], 1), cosines


def new_student(data: Prepared) -> Student:
    """Return MiniLM with the pruned vocabulary, and fewer layers."""
    body = pretrained(hub.MINILM)
    rows = body.get_input_embeddings().weight.data[data.arrays["student_rows"]]
    body.set_input_embeddings(nn.Embedding.from_pretrained(rows, freeze=False))
    body.encoder.layer = nn.ModuleList(body.encoder.layer[at] for at in _LAYERS)
    body.config.num_hidden_layers, body.pooler = len(_LAYERS), None
    return Student(body)


def saved_student(data: Prepared, path: Path) -> Student:
    student = new_student(data)
    student.load_state_dict(torch.load(path, weights_only=True))
    return student
