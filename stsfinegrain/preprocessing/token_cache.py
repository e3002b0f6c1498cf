# moved
from stsfinegrain.preprocessing.analysis import count_tokens  # noqa: F401
