# moved
from stsfinegrain.normalizers.lemmatizers import CST_RULES  # noqa: F401
