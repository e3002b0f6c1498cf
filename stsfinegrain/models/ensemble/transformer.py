# moved
from stsfinegrain.models.adapters import PairFeatures  # noqa: F401
