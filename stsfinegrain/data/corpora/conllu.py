# moved
from stsfinegrain.data.conllu import Token, read_conllu  # noqa: F401
