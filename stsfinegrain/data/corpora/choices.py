# moved
from stsfinegrain.data.pairs import numbered  # noqa: F401
