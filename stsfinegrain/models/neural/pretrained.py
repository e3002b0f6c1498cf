"""Opening pretrained networks, and refusing those that would load wrong without a word."""

import json
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

from stsfinegrain._typing import PathLike
from stsfinegrain.errors import ResourceError, import_extra
from stsfinegrain.models.neural.hub import Snapshot, pin, pin_sentence_transformer

MAX_PIECES = 512
_T5_FAMILY = ("t5", "mt5", "umt5")


def load_sentence_transformer(encoder: PathLike | Snapshot) -> Any:
    """Return a sentence-transformers model in full precision, on a GPU if there is one."""
    _transformers()
    folder = pin_sentence_transformer(encoder).folder()
    kind = import_extra("sentence_transformers", "neural").SentenceTransformer
    model = _load(kind, folder, model_kwargs={"dtype": "float32"}).float()  # its other modules too
    if network := getattr(model[0], "auto_model", None):
        if (modules := folder / "modules.json").is_file():
            folder /= json.loads(modules.read_bytes())[0]["path"]
        _load_weights(type(network), folder)  # the library keeps the load report to itself
        _set_up(model.tokenizer, network, folder)
        model.max_seq_length = min(model.max_seq_length, _positions(network))
    return model


def load_network(encoder: PathLike | Snapshot, head: str | None = None) -> tuple[Any, Any]:
    """Return a network in full precision, on a GPU if there is one, and its tokenizer.

    The `head` is none, the network's `own` classifier, or a `new` one with a single output.
    """
    transformers, torch = _transformers(), import_extra("torch", "neural")
    folder = pin(encoder).folder()
    is_t5 = _load(transformers.AutoConfig.from_pretrained, folder).model_type in _T5_FAMILY
    if head == "new":
        if is_t5:
            raise ResourceError("A T5 encoder takes no linear head. Give `head=alignment`.")
        network = _with_new_head(transformers.AutoModelForSequenceClassification, folder)
    elif head == "own":
        network, absent = _load_weights(transformers.AutoModelForSequenceClassification, folder)
        _refuse_absent(absent, folder)
    else:
        kind = transformers.AutoModelForTextEncoding if is_t5 else transformers.AutoModel
        network, _ = _load_weights(kind, folder)
        network = network.get_encoder() if hasattr(network, "decoder") else network
    tokenizer = _load(transformers.AutoTokenizer.from_pretrained, folder)
    _set_up(tokenizer, network, folder)
    tokenizer.model_max_length = min(MAX_PIECES, _positions(network), tokenizer.model_max_length)
    return network.to("cuda" if torch.cuda.is_available() else "cpu").eval(), tokenizer


open_network = lru_cache(maxsize=4)(load_network)  # for those that are never trained


def _transformers() -> Any:
    import_extra("torch", "neural")
    transformers = import_extra("transformers", "neural")
    transformers.logging.set_verbosity_error()  # `_load_weights` reads the load report itself
    transformers.logging.disable_progress_bar()
    return transformers


def _load(loader: Callable[..., Any], folder: Path, **options: Any) -> Any:
    try:
        return loader(str(folder), local_files_only=True, trust_remote_code=False, **options)
    except MemoryError:
        raise
    except Exception as error:  # each file's parser has an error of its own
        reason = str(error).strip().split("\n")[0]
        raise ResourceError(
            f"{folder} holds no encoder that loads ({reason}). "
            "Give a folder that the save_pretrained of a model and of its tokenizer wrote."
        ) from error


def _load_weights(kind: Any, folder: Path, **options: Any) -> tuple[Any, set[str]]:
    """Return the network, and the weights that start at random: only a head's or a pooler's."""
    options |= {"ignore_mismatched_sizes": True, "output_loading_info": True}
    network, report = _load(kind.from_pretrained, folder, dtype="float32", **options)
    misshapen = (key if isinstance(key, str) else key[0] for key in report["mismatched_keys"])
    absent = {*report["missing_keys"], *misshapen}
    body = "" if network.base_model is network else f"{network.base_model_prefix}."
    _refuse_absent({key for key in absent if key.startswith(body) and "pooler" not in key}, folder)
    return network, absent


def _refuse_absent(keys: set[str], folder: Path) -> None:
    if keys:
        raise ResourceError(
            f"{folder} lacks {len(keys)} of its network's weights, such as {min(keys)}, or has "
            "them in another shape, so they would be random. Give a folder whose weights match "
            "its config.json."
        )


def _with_new_head(kind: Any, folder: Path) -> Any:
    network, absent = _load_weights(kind, folder, num_labels=1)
    name, output = [
        (name, module)
        for name, module in network.named_modules()
        if getattr(module, "out_features", None) == 1
    ][-1]
    if f"{name}.weight" not in absent:  # it came with a head of the same shape
        output.reset_parameters()
    return network


def _set_up(tokenizer: Any, network: Any, folder: Path) -> None:
    """Check that the tokenizer is the network's, and have it pad without moving any piece."""
    files = {"tokenizer.json", *tokenizer.vocab_files_names.values()}
    if tokenizer.vocab_files_names and not any((folder / name).is_file() for name in files):
        raise ResourceError(
            f"{folder} has weights but no tokenizer files. "
            "Write them there with the tokenizer's save_pretrained."
        )
    known = getattr(network.config, "vocab_size", tokenizer.vocab_size)
    if tokenizer.vocab_size > known:
        raise ResourceError(
            f"The tokenizer in {folder} has {tokenizer.vocab_size:,} pieces, and its network only "
            f"{known:,}. Give the tokenizer that the network was trained with."
        )
    tokenizer.padding_side = "right"
    if tokenizer.pad_token is None:  # padding is masked, so any piece will do
        tokenizer.pad_token = tokenizer.eos_token or tokenizer.convert_ids_to_tokens(0)
    if getattr(network.config, "pad_token_id", None) is None:
        network.config.pad_token_id = tokenizer.pad_token_id


def _positions(network: Any) -> int:
    """Return how many pieces a network can read. RoBERTa counts from after its padding's index."""
    table = getattr(getattr(network.base_model, "embeddings", None), "position_embeddings", None)
    padding = getattr(table, "padding_idx", None)
    positions = getattr(network.config, "max_position_embeddings", -1)
    if positions < 0:  # it has only relative positions
        return MAX_PIECES
    return positions if padding is None else positions - padding - 1
