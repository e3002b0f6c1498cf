# moved
from stsfinegrain.models.paper.kernels import mix_table  # noqa: F401
