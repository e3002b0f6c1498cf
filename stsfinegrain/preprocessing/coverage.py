# moved
from stsfinegrain.preprocessing.pairs import coverage, open_resources  # noqa: F401
