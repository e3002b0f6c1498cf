# moved
from stsfinegrain.models.neural.features import ContextualFeatures  # noqa: F401
