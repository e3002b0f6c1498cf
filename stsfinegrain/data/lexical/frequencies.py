# moved
from stsfinegrain.data.frequencies import Frequencies  # noqa: F401
