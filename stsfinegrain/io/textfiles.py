# moved
from stsfinegrain.io.cells import SAMPLE_SIZE  # noqa: F401
from stsfinegrain.io.files import Line, batched, decode_lines, look_ahead, read_lines  # noqa: F401
