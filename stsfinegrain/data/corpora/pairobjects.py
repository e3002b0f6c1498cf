# moved
from stsfinegrain.data.pairs import text_pairs  # noqa: F401
