# moved
from stsfinegrain.cli.evaluate import compare as command  # noqa: F401
