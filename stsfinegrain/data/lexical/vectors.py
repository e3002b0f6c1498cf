# moved
from stsfinegrain.data.vectors import Vectors, load_on_disk  # noqa: F401
