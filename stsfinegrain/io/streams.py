# moved
from stsfinegrain.io.files import HEAD_SIZE, can_reread, open_bytes, writing_text  # noqa: F401
