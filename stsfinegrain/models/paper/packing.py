# moved
from stsfinegrain.models.paper.cells import Pack  # noqa: F401
