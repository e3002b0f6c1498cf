# moved
from stsfinegrain.data.stsanno import SKIPPED, UNSCORED, Entry, format_line, parse_line  # noqa: F401
