# moved
from stsfinegrain.models.base import ModelTags  # noqa: F401
