# moved
from stsfinegrain.io.cells import parse_number  # noqa: F401
