# moved
from stsfinegrain.data.corpus import (  # noqa: F401  # noqa: F401
    Corpus,
    corpus_name,
    fingerprint_of,
    kind_of,
    load_corpus,
    recognize,
    source_texts,
)
from stsfinegrain.data.tasks import CORPORA  # noqa: F401
