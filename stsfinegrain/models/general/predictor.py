# moved
from stsfinegrain.models.general.model import General  # noqa: F401
