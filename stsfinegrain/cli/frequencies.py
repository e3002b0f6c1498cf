# moved
from stsfinegrain.cli.resources import frequencies as command  # noqa: F401
