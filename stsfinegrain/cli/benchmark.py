# moved
from stsfinegrain.cli.evaluate import benchmark as command  # noqa: F401
