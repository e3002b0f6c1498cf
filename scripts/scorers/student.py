"""The encoder as it starts: MiniLM with fewer layers, and with lower-case pieces for Serbian."""

import json
import string
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import torch
import wordfreq
from tokenizers import Tokenizer, models, pre_tokenizers
from torch import Tensor
from transformers import AutoModel, AutoTokenizer

from scorers.networks import HEADS, HIDDEN, Encoder
from stsfinegrain.models.general.networks import UNKNOWN, OnnxEncoder
from stsfinegrain.models.neural import hub

_PIECES, _PLACES = 24_000, 160
_ENGLISH_WORDS = 3000
_CHARACTERS = set(string.ascii_lowercase + string.digits + string.punctuation + "čćšžđ▁€£°−×")


@torch.no_grad()
def new_student(texts: Sequence[str], layers: Sequence[int]) -> tuple[OnnxEncoder, Encoder]:
    """Return what cuts words into pieces, which has no graph yet, and the encoder."""
    body = AutoModel.from_pretrained(hub.MINILM, revision=hub.REVISIONS[hub.MINILM])
    first = body.embeddings
    tokenizer, rows = _vocabulary(texts, first.word_embeddings.weight)
    encoder = Encoder(len(rows), _PLACES, len(layers))
    encoder.pieces.weight.copy_(rows)
    places = first.position_embeddings.weight[:_PLACES] + first.token_type_embeddings.weight[0]
    encoder.places.weight.copy_(places)
    parts = {encoder.norm: first.LayerNorm}
    for layer, old in zip(encoder.layers, (body.encoder.layer[n] for n in layers), strict=True):
        attention, scale = old.attention.self, (HIDDEN // HEADS) ** -0.5
        for name, joined in layer.projection.named_parameters():
            query, *rest = (getattr(getattr(attention, n), name) for n in ("query", "key", "value"))
            joined.copy_(torch.cat([scale * query, *rest]))
        parts |= {
            layer.mixed: old.attention.output.dense,
            layer.first_norm: old.attention.output.LayerNorm,
            layer.up: old.intermediate.dense,
            layer.down: old.output.dense,
            layer.last_norm: old.output.LayerNorm,
        }
    for part, old in parts.items():
        part.load_state_dict(old.state_dict())
    return OnnxEncoder(np.frombuffer(tokenizer.to_str().encode(), np.uint8), np.empty(0)), encoder


def _vocabulary(texts: Sequence[str], table: Tensor) -> tuple[Tokenizer, Tensor]:
    """Keep the most used pieces, and single characters to split all else into.

    The student reads lower case, so a piece stands for its capitalized forms too. Their vectors are
    averaged by use, which keeps what MiniLM knows of names.
    """
    whole = AutoTokenizer.from_pretrained(hub.MINILM, revision=hub.REVISIONS[hub.MINILM])
    pieces = json.loads(whole.backend_tokenizer.to_str())["model"]["vocab"]
    listed = [*wordfreq.iter_wordlist("sh"), *wordfreq.top_n_list("en", _ENGLISH_WORDS) * 5]
    uses = Counter(row for ids in whole([*texts, *listed])["input_ids"] for row in ids)
    needed = [*range(UNKNOWN + 1)]
    for row, (piece, _) in enumerate(pieces):
        if (piece.removeprefix("▁") or piece) in _CHARACTERS or "🌀" <= piece[0] < "\U0001fb00":
            needed.append(row)
    forms: dict[str, list[int]] = defaultdict(list)
    for row in dict.fromkeys([*needed, *dict(uses.most_common())]):
        forms[pieces[row][0].lower()].append(row)
    scored, vectors = [], []
    for piece, rows in list(forms.items())[:_PIECES]:
        scored.append((piece, float(np.logaddexp.reduce([pieces[row][1] for row in rows]))))
        weights = torch.tensor([uses[row] + 0.5 for row in rows])
        vectors.append(weights @ table[rows] / weights.sum())
    tokenizer = Tokenizer(models.Unigram(scored, unk_id=UNKNOWN))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    return tokenizer, torch.stack(vectors)
