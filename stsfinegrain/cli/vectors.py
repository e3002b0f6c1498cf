# moved
from stsfinegrain.cli.resources import vectors as command  # noqa: F401
