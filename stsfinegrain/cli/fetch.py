# moved
from stsfinegrain.cli.resources import fetch as command  # noqa: F401
