# moved
from stsfinegrain.normalizers.lemmatizers import SUFFIX_MODEL, SUFFIX_PREFIX_MODEL  # noqa: F401
