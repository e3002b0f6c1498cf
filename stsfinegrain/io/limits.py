# moved
from stsfinegrain.io.cells import MAX_TEXT_CHARACTERS, MAX_TOKEN_CHARACTERS, MAX_TOKENS, check_text  # noqa: F401
