# moved
from stsfinegrain.cli.evaluate import reproduce as command  # noqa: F401
