# moved
from stsfinegrain.io.files import check_version  # noqa: F401
