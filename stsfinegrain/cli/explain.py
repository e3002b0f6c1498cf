# moved
from stsfinegrain.cli.scorers import explain_command as command  # noqa: F401
