# moved
from stsfinegrain.models.neural.features import EntailmentFeatures  # noqa: F401
