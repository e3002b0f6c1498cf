# moved
from stsfinegrain.cli.pages import annotate as command  # noqa: F401
