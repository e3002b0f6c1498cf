"""The pretrained encoders that this package names, and the revisions that it was measured with."""

MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
LABSE = "sentence-transformers/LaBSE"
ENTAILMENT = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"
MULTILINGUAL_BERT = "google-bert/bert-base-multilingual-cased"

REVISIONS = {
    MINILM: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    LABSE: "836121a0533e5664b21c7aacc5d22951f2b8b25b",
    ENTAILMENT: "8adb042d524ecd5c26d3e3ba0e3fbcf7e2d0864c",
}

# Its sentence vector is its first piece through a dense layer, which is also its BERT's pooler.
POOLED = frozenset({LABSE})
