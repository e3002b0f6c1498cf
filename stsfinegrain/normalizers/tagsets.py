# moved
from stsfinegrain.normalizers.taggers import MULTEXT_EAST, PENN  # noqa: F401
