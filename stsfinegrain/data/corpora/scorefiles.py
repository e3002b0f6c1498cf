# moved
from stsfinegrain.data.pairs import parse_score  # noqa: F401
