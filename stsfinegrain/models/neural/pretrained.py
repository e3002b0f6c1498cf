"""Opening pretrained encoders, with errors that say what to install or download."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from stsfinegrain.data.downloads import is_offline
from stsfinegrain.errors import InputError, ResourceError, import_extra

MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MULTILINGUAL_BERT = "google-bert/bert-base-multilingual-cased"
MAX_PIECES = 512
_VALUES_HASHED_PER_TENSOR = 4096


def load_sentence_transformer(encoder: str) -> Any:
    """Return a sentence-transformers model, on a GPU if there is one."""
    _transformers()
    return _load(import_extra("sentence_transformers", "neural").SentenceTransformer, encoder)


def load_network(encoder: str, kind: str = "AutoModel", **options: Any) -> tuple[Any, Any]:
    """Return a network in full precision, on a GPU if there is one, and its tokenizer."""
    transformers, torch = _transformers(), import_extra("torch", "neural")
    loader = getattr(transformers, kind).from_pretrained
    network = _load(loader, encoder, dtype=torch.float32, **options)
    tokenizer = _load(transformers.AutoTokenizer.from_pretrained, encoder)
    positions = getattr(network.config, "max_position_embeddings", MAX_PIECES)
    tokenizer.model_max_length = min(MAX_PIECES, positions, tokenizer.model_max_length)
    return network.to("cuda" if torch.cuda.is_available() else "cpu").eval(), tokenizer


def embedding_checksum(network: Any) -> str:
    """Tell encoders apart by their word embeddings, which no fine-tuning here changes."""
    values = network.get_input_embeddings().weight.detach().flatten()
    sample = values[:: max(1, len(values) // _VALUES_HASHED_PER_TENSOR)]
    return hashlib.sha256(sample.cpu().numpy().tobytes()).hexdigest()


def check_unchanged(checksum: str, when_trained: str, encoder: str) -> None:
    """Refuse an encoder other than the one that a model was trained with."""
    if checksum != when_trained:
        raise InputError(
            f"The encoder '{encoder}' has changed since this model was trained. "
            "Restore it, or train the model again."
        )


def _transformers() -> Any:
    import_extra("torch", "neural")
    transformers = import_extra("transformers", "neural")
    transformers.logging.set_verbosity_error()  # it warns of every head that starts untrained
    transformers.logging.disable_progress_bar()
    return transformers


def _load(loader: Callable[..., Any], encoder: str, **options: Any) -> Any:
    try:
        return loader(str(encoder), local_files_only=is_offline(), **options)
    except (OSError, ValueError) as error:
        reason = str(error).strip().split("\n")[0]
        if Path(str(encoder)).is_dir():
            raise ResourceError(
                f"{encoder} holds no encoder that loads ({reason}). "
                "Give a folder that was written by save_pretrained."
            ) from error
        if is_offline():
            reason = "it is not in the cache, and STSFINEGRAIN_OFFLINE forbids downloads"
        raise ResourceError(
            f"The encoder '{encoder}' cannot be had: {reason}. Check its name, or download it "
            f"with `hf download {encoder}`, or give its folder with --param encoder=FOLDER."
        ) from error
