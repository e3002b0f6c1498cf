"""Rebuild the bundled word vectors. Needs the `neural` extra and a few minutes.

Each word of wordfreq's Serbo-Croatian list is encoded alone. The encoder's raw vectors all point
much the same way, so they are centred and whitened before they are stored as int8.
"""

import numpy as np
import wordfreq
from sentence_transformers import SentenceTransformer
from sklearn.decomposition import PCA

from stsfinegrain.data.bundled_resources import VECTORS
from stsfinegrain.io.atomic import replacing
from stsfinegrain.normalizers.folding import fold

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
DIMENSIONS = 200
LARGEST_NUMBER = 2100


def main() -> None:
    listed = [fold(word) for word in wordfreq.iter_wordlist("sh")]
    numbers = [str(number) for number in range(LARGEST_NUMBER + 1)]
    words = [word for word in dict.fromkeys(listed + numbers) if any(map(str.isalnum, word))]

    encoder = SentenceTransformer(ENCODER, trust_remote_code=False)
    raw = encoder.encode(words, batch_size=256, normalize_embeddings=True, show_progress_bar=True)
    white = PCA(DIMENSIONS, whiten=True, svd_solver="full").fit_transform(raw)
    unit = white / np.linalg.norm(white, axis=1, keepdims=True)
    step = np.abs(unit).max() / 127

    with replacing(VECTORS) as path:
        np.savez_compressed(
            path,
            words=np.frombuffer("\n".join(words).encode(), np.uint8),
            matrix=np.round(unit / step).astype(np.int8),
            step=step,
        )
    print(f"{len(words):,} words, {VECTORS.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
