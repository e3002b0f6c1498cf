"""Step 1: turn the material into arrays, so that training needs nothing but torch.

A text is a run of token numbers, and the plain texts come first. Tables give each token's pieces
under each encoder, and its word as `general` sees it.
"""

import json
import random
import string
from collections import Counter
from itertools import chain
from pathlib import Path

import numpy as np
import wordfreq
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import AutoTokenizer

from scorers import material, overlap
from scorers.own_pairs import CONFLICTS, read_groups
from stsfinegrain.models.general.networks import (
    FIRST,
    LAST,
    MAX_PIECES,
    PREPROCESSOR,
    UNKNOWN,
    match_keys,
)
from stsfinegrain.models.neural import hub
from stsfinegrain.optimization.copies import text_hashes

_PADDING = 1
_VOCABULARY = 20_000
_ENGLISH_WORDS = 3000


def prepare(folder: Path) -> None:
    groups = material.untested(read_groups())
    found = material.gather(groups, random.Random(0))
    dev = [(n, p) for n, group in enumerate(groups) if group.part == "dev" for p in group.pairs]
    dev_rows = [(material.tokens(p.a), material.tokens(p.b), p.score, p.kind) for _, p in dev]

    labelled = list(chain(*found.bundles))
    plain = _numbered(chain(*found.plain.values()))
    texts = _numbered(chain(plain, (text for row in labelled + dev_rows for text in row[:2])))
    overlap.refuse_tested(" ".join(text) for text in texts)
    natural = (text for name, part in found.plain.items() if name != "words" for text in part)
    paired = (text for row in labelled for text in row[:2] if len(text) > 1)
    np.save(folder / "seen.npy", text_hashes(map(" ".join, {*natural, *paired})))
    tokens = _numbered(chain([""], *texts))
    arrays = {
        "tokens": np.array([tokens[token] for text in texts for token in text], np.int32),
        "lengths": np.array([len(text) for text in texts], np.int16),
        "n_plain": np.array(len(plain)),
        "bundle_sizes": np.array(list(map(len, found.bundles))),
        "dev_groups": np.array([n for n, _ in dev]),
        "dev_files": np.array([groups[n].file for n, _ in dev]),
        **{f"plain_{n}": np.array([texts[t] for t in part]) for n, part in found.plain.items()},
    }
    for name, part in (("labelled", labelled), ("dev", dev_rows)):
        arrays[name] = np.array([(texts[a], texts[b]) for a, b, _, _ in part], np.int32)
        arrays[f"{name}_targets"] = np.array([_targets(*row[2:]) for row in part], np.float32)
    counts = np.bincount(arrays["tokens"], minlength=len(tokens))
    arrays |= _word_tables(list(tokens), counts, folder)
    for name, encoder in (("minilm", hub.MINILM), ("labse", hub.LABSE)):
        arrays |= _piece_table(name, encoder, list(tokens))
    np.savez_compressed(folder / "prepared.npz", **arrays)
    print({name: array.shape for name, array in arrays.items()})


def _numbered(items):
    return {item: number for number, item in enumerate(dict.fromkeys(items))}


def _targets(score: float, kind: str) -> list[float]:
    return [score, *(np.nan if kind in ("x", "real") else kind == name for name in CONFLICTS)]


def _padded(rows: list[list[int]]) -> np.ndarray:
    return np.array([(row + [-1] * MAX_PIECES)[:MAX_PIECES] for row in rows], np.int32)


def _piece_table(name: str, encoder: str, tokens: list[str]) -> dict[str, np.ndarray]:
    tokenizer = AutoTokenizer.from_pretrained(
        encoder, revision=hub.REVISIONS[encoder], trust_remote_code=False
    )
    rows = tokenizer(tokens, add_special_tokens=False)["input_ids"]
    space = tokenizer.convert_tokens_to_ids("▁")
    for token, row in zip(tokens, rows, strict=True):
        if token in tuple(".,;:!?)") and row[0] == space:  # these follow a word with no space
            del row[0]
    ends = [tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.pad_token_id]
    return {f"{name}_pieces": _padded(rows), f"{name}_ends": np.array(ends)}


def _word_tables(tokens: list[str], counts: np.ndarray, folder: Path) -> dict[str, np.ndarray]:
    """Describe each token as a word, and write the student's tokenizer."""
    sentences = PREPROCESSOR.sentences(tokens)
    words = [sentence.words[0] if len(sentence) else "" for sentence in sentences]
    keys = [match_keys(sentence)[0] if len(sentence) else "" for sentence in sentences]
    uses = Counter(dict.fromkeys(wordfreq.top_n_list("en", _ENGLISH_WORDS), 50))
    uses.update(wordfreq.iter_wordlist("sh"))
    for word, count in zip(words, counts.tolist(), strict=True):
        uses[word] += count + 1
    tokenizer, kept = _pruned_tokenizer(uses)
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    word_numbers, key_numbers = _numbered(words), _numbered(keys)
    return {
        "student_pieces": _padded([found.ids for found in tokenizer.encode_batch(words)]),
        "student_ends": np.array([FIRST, LAST, _PADDING]),
        "student_rows": np.array(kept),
        "words": np.array([word_numbers[word] for word in words], np.int32),
        "keys": np.array([key_numbers[key] for key in keys], np.int32),
        "rarities": np.array([s.rarities[0] if len(s) else 0 for s in sentences], np.float16),
    }


def _pruned_tokenizer(uses: Counter[str]) -> tuple[Tokenizer, list[int]]:
    """Keep MiniLM's most used pieces, and single letters and symbols to split all else into."""
    whole = AutoTokenizer.from_pretrained(
        hub.MINILM, revision=hub.REVISIONS[hub.MINILM], trust_remote_code=False
    )
    vocabulary = json.loads(whole.backend_tokenizer.to_str())["model"]["vocab"]
    counts: Counter[int] = Counter()
    for row, count in zip(
        whole(list(uses), add_special_tokens=False)["input_ids"], uses.values(), strict=True
    ):
        counts.update(dict.fromkeys(row, count))
    letters = set(string.ascii_lowercase + string.digits + string.punctuation + "čćšžđ▁€£°−×")
    singles = [
        row
        for row, (piece, _) in enumerate(vocabulary)
        if (piece.removeprefix("▁") or piece) in letters or "\U0001f300" <= piece[0] < "\U0001fb00"
    ]
    kept = list(
        dict.fromkeys([FIRST, _PADDING, LAST, UNKNOWN, *singles, *dict(counts.most_common())])
    )[:_VOCABULARY]
    tokenizer = Tokenizer(models.Unigram([tuple(vocabulary[row]) for row in kept], unk_id=UNKNOWN))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    return tokenizer, kept
