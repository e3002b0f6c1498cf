# moved
from stsfinegrain.optimization.copies import text_hashes  # noqa: F401
