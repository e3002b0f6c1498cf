"""The networks: one that encodes a text's words, and one that compares two such."""

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, normalize, pad, softplus

from stsfinegrain.models.general.networks import WIDTH

OUTPUTS = 6  # the score, and a logit for each kind of conflict
HIDDEN, _INNER, HEADS = 384, 1536, 12
_MATCH_WIDTH = 128
_MASKED = -1e4
_SIGNS = 5


class Layer(nn.Module):
    """A BERT layer whose queries are already scaled."""

    def __init__(self) -> None:
        super().__init__()
        self.projection, self.mixed = nn.Linear(HIDDEN, 3 * HIDDEN), nn.Linear(HIDDEN, HIDDEN)
        self.up, self.down = nn.Linear(HIDDEN, _INNER), nn.Linear(_INNER, HIDDEN)
        self.first_norm, self.last_norm = (nn.LayerNorm(HIDDEN, eps=1e-12) for _ in range(2))

    def forward(self, states: Tensor, mask: Tensor | None = None) -> Tensor:
        """`states` are the pieces of one text, or of many if `mask` has a row for each text."""
        projected = self.projection(states)
        if mask is None:
            split = projected.view(-1, 3 * HEADS, HIDDEN // HEADS).transpose(0, 1)
            queries, keys, values = split.split(HEADS)
            mixed = (queries @ keys.transpose(1, 2)).softmax(dim=-1) @ values
            mixed = mixed.transpose(0, 1).reshape(-1, HIDDEN)
        else:  # only attention is padded
            split = spread(projected, mask).view(*mask.shape, 3 * HEADS, -1).transpose(1, 2)
            queries, keys, values = split.split(HEADS, dim=1)
            # The fused attention's backward pass is many times slower in bfloat16.
            logits = queries @ keys.mT + _MASKED * ~mask[:, None, None]
            mixed = (logits.softmax(dim=-1) @ values).transpose(1, 2).flatten(2)[mask]
        states = self.first_norm(states + self.mixed(mixed))
        return self.last_norm(states + self.down(gelu(self.up(states))))


class Encoder(nn.Module):
    """Encodes each text alone, into a vector for each word and one for the whole."""

    def __init__(self, n_pieces: int, n_places: int, n_layers: int) -> None:
        super().__init__()
        self.pieces, self.places = nn.Embedding(n_pieces, HIDDEN), nn.Embedding(n_places, HIDDEN)
        self.norm = nn.LayerNorm(HIDDEN, eps=1e-12)
        self.layers = nn.ModuleList(Layer() for _ in range(n_layers))
        self.to_words, self.to_sentence = nn.Linear(HIDDEN, WIDTH), nn.Linear(HIDDEN, WIDTH)
        self.to_teachers = nn.Linear(HIDDEN, HIDDEN)  # for the words, and only in training

    def forward(self, ids: Tensor, mask: Tensor, owners: Tensor) -> tuple[Tensor, Tensor]:
        """Return the mean last state of each text, and of all their words in one run.

        `ids` are all the pieces in one run, and `owners` each one's word from 1, or 0 for none.
        """
        texts, places = mask.nonzero(as_tuple=True)
        states = self.norm(self.pieces(ids) + self.places(places))
        for layer in self.layers:
            states = layer(states, mask)
        return _means(states, texts), _means(states, owners)[1:]


class Comparer(nn.Module):
    """Aligns each word with the other text, judges the two, and pools the judgements.

    This is decomposable attention (Parikh and others, 2016), made symmetric, and told which words
    are the same and how alike they are spelled. A text is its words' vectors, rarities, match keys
    and word numbers (0 for none).
    """

    def __init__(self) -> None:
        super().__init__()
        self.sharpness = nn.Parameter(torch.tensor([10.0, 3.0, 0.0]))
        self.first = nn.Linear(3 * WIDTH + _SIGNS, WIDTH)
        self.more_signs = nn.Linear(8, WIDTH, bias=False)
        self.second = nn.Linear(WIDTH, WIDTH)
        self.context = nn.Linear(2 * WIDTH, WIDTH, bias=False)
        self.per_word = nn.Linear(WIDTH, OUTPUTS)  # its weight, and its evidence of each conflict
        self.combine = nn.Sequential(
            nn.Linear(4 * WIDTH + 2 * (OUTPUTS + 1) + 1, WIDTH), nn.GELU(), nn.Linear(WIDTH, 1)
        )
        self.direct = nn.Parameter(torch.tensor([2.5, 1.5, -0.5]))

    def forward(self, a: tuple, b: tuple, cosine: Tensor, spelling: Tensor) -> tuple[Tensor, ...]:
        """Return the score, the words' evidence of conflicts and cosines, and the last layer."""
        units = [normalize(side[0][..., :_MATCH_WIDTH], dim=-1) for side in (a, b)]
        grid = units[0] @ units[1].transpose(1, 2)
        same_key, same_word = ((a[n][..., None] == b[n][:, None]).float() for n in (2, 3))
        logits = self.sharpness[0] * grid + self.sharpness[1] * same_key
        logits = logits + self.sharpness[2] * spelling
        forth = logits.masked_fill((b[3] == 0)[:, None], _MASKED).softmax(dim=2)
        back = logits.masked_fill((a[3] == 0)[..., None], _MASKED).softmax(dim=1)
        grids = grid, same_key, same_word, spelling
        first, evidence_a = self._side(a, b, forth, back, *grids)
        second, evidence_b = self._side(b, a, *(x.transpose(1, 2) for x in (back, forth, *grids)))
        both = torch.cat([first + second, (first - second).abs(), cosine[:, None]], dim=-1)
        direct = self.direct[0] * cosine + self.direct[1] * both[:, 0] + self.direct[2]
        hidden = self.combine[:2](both)
        return direct + self.combine[2](hidden)[:, 0], evidence_a, evidence_b, grid, hidden

    def _side(self, own: tuple, other: tuple, *grids: Tensor) -> tuple[Tensor, Tensor]:
        attention, returned, grid, same_key, same_word, spelling = grids
        vectors, rarities, _, words = own
        absent, other_absent = (words == 0)[..., None], (other[3] == 0)[:, None]
        aligned = attention @ other[0]
        best = grid.masked_fill(other_absent, -1).amax(dim=-1)
        signs = [best, same_key.amax(dim=-1), same_word.amax(dim=-1), rarities]
        signs.append((attention * same_key).sum(dim=-1))
        # Whether the words beside a word are aligned beside its own match, in order or reversed.
        left, right = (_shifted(attention.transpose(1, 2), n).transpose(1, 2) for n in (1, -1))
        real = attention.masked_fill(absent, 0)
        beside = [(_shifted(real, n) * x).sum(dim=-1) for n in (1, -1) for x in (left, right)]
        more = [(attention * x).sum(dim=-1) for x in (returned, spelling, other[1][:, None])]
        more += [spelling.amax(dim=-1), *beside]
        inputs = [vectors, vectors - aligned, vectors * aligned, 4 * torch.stack(signs, -1)]
        hidden = self.first(torch.cat(inputs, -1)) + self.more_signs(4 * torch.stack(more, -1))
        hidden = gelu(hidden).masked_fill(absent, 0)
        around = self.context(torch.cat([_shifted(hidden, 1), _shifted(hidden, -1)], -1))
        judged = gelu(self.second(hidden) + around)
        per_word = self.per_word(judged).masked_fill(absent, _MASKED)
        weights = softplus(per_word[..., :1]) * (0.1 + rarities[..., None])
        total = weights.sum(dim=1)
        pooled = [
            (weights * torch.cat([best[..., None], judged], dim=-1)).sum(dim=1) / (total + 1e-6),
            judged.masked_fill(absent, -1).amax(dim=1),
            per_word[..., 1:].amax(dim=1).sigmoid(),
            torch.log(1 + total),
        ]
        return torch.cat(pooled, dim=-1), per_word[..., 1:]


def spread(run: Tensor, mask: Tensor) -> Tensor:
    """Lay a run of vectors out in padded rows."""
    return run.new_zeros((*mask.shape, run.shape[-1])).index_put((mask,), run)


def _shifted(rows: Tensor, step: int) -> Tensor:
    return pad(rows, (0, 0, 1, 0))[:, :-1] if step > 0 else pad(rows, (0, 0, 0, 1))[:, 1:]


def _means(states: Tensor, owners: Tensor) -> Tensor:
    counts = owners.bincount()
    return states.new_zeros((len(counts), HIDDEN)).index_add(0, owners, states) / counts[:, None]
