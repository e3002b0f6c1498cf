# moved
from stsfinegrain.data.layouts import columns_for  # noqa: F401
