# moved
from stsfinegrain.data.published import STEMMER_TABLES, load_tables  # noqa: F401
