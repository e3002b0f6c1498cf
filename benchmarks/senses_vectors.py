"""Write word vectors for the two sense benchmarks. Needs the `neural` extra.

python benchmarks/senses_vectors.py minilm.vec
"""

import argparse

from gensim.models import KeyedVectors
from sentence_transformers import SentenceTransformer

from stsfinegrain.data.atomic import replacing
from stsfinegrain.senses.benchmarks import DOWNLOADS, load_benchmark


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", help="the file to write, in word2vec's text format")
    parser.add_argument("--encoder", default="sentence-transformers/all-MiniLM-L6-v2")
    arguments = parser.parse_args()

    words = sorted(set().union(*(load_benchmark(name).words for name in DOWNLOADS)))
    phrases = [word.replace("_", " ") for word in words]
    matrix = SentenceTransformer(arguments.encoder).encode(phrases, batch_size=256)

    vectors = KeyedVectors(matrix.shape[1])
    vectors.add_vectors(words, matrix)
    with replacing(arguments.output) as path:
        vectors.save_word2vec_format(str(path))
    print(f"{len(words):,} words in {matrix.shape[1]} dimensions")


if __name__ == "__main__":
    main()
