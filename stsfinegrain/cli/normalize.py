# moved
from stsfinegrain.cli.resources import normalize as command  # noqa: F401
