# moved
from stsfinegrain.models.general.model import Head  # noqa: F401
