# moved
from stsfinegrain.data.tasks import CORPORA, KnownCorpus  # noqa: F401
