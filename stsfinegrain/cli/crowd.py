# moved
from stsfinegrain.cli.pages import crowd as command  # noqa: F401
