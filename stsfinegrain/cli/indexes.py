# moved
from stsfinegrain.cli.tables import load_index  # noqa: F401
