# moved
from stsfinegrain.normalizers.tokenizers import NEGATIONS  # noqa: F401
